"""Nested states (dicts, tuples, dataclasses, namespaces) as flat lists of arrays, and back."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .array import is_traced, lift


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same structure with `function` applied to each array or number, in a fixed order."""
    if tree is None or isinstance(tree, str) or (isinstance(tree, np.ndarray) and tree.size == 0):
        return tree
    if isinstance(tree, dict):
        return {key: map_leaves(function, tree[key]) for key in sorted(tree, key=str)}
    if isinstance(tree, tuple | list):
        items = [map_leaves(function, item) for item in tree]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    if isinstance(tree, SimpleNamespace):
        return SimpleNamespace(**map_leaves(function, vars(tree)))
    if dataclasses.is_dataclass(tree):
        mapped = copy.copy(tree)
        for field in dataclasses.fields(tree):
            object.__setattr__(mapped, field.name, map_leaves(function, getattr(tree, field.name)))
        return mapped
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


class Layout:
    """The structure of a value, with the shape and type of each array in it."""

    def __init__(self, example: Any) -> None:
        self._blank = map_leaves(_blank, example)
        self.blanks: list[np.ndarray] = leaves(self._blank)
        self.sizes = [math.prod(blank.shape) for blank in self.blanks]

    @property
    def example(self) -> Any:
        return self.build(blank.copy() for blank in self.blanks)

    def build(self, arrays: Iterable[Any]) -> Any:
        remaining = iter(arrays)
        return map_leaves(lambda _: next(remaining), self._blank)


def _blank(leaf: Any) -> np.ndarray:
    array = lift(leaf) if is_traced(leaf) else np.asarray(leaf)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"expected numbers or arrays, but got a {type(leaf).__name__}")
    return np.zeros(array.shape, bool if array.dtype == bool else float)
