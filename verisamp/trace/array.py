"""`Traced`, the stand-in for one chain's NumPy array that records what is done to it."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import graph
from .branches import current_path
from .graph import Node, TraceError

Array = Any  # one chain's values: a NumPy array, or a `Traced` while the code is traced

# NumPy's names for the operations that can be traced. `ufuncs` and `routines` fill them.
UFUNCS: dict[str, Callable[..., Any]] = {}
ROUTINES: dict[str, Callable[..., Any]] = {}


class Traced(NDArrayOperatorsMixin):
    """A view, by an array of positions, of a node. Views share a cell, so assignment acts as in NumPy."""

    def __init__(self, node: Node, shape: Sequence[int] = ()) -> None:
        self._cell = [node]
        self._index = np.arange(node.size).reshape(shape)
        self._whole = True

    @property
    def node(self) -> Node:
        return self._cell[0] if self._whole else graph.gather(self._cell, self._index)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._index.shape

    @property
    def ndim(self) -> int:
        return self._index.ndim

    @property
    def size(self) -> int:
        return self._index.size

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self._cell[0].kind)

    @property
    def T(self) -> Any:
        return self.view_by(np.transpose)

    def view_by(self, rearrange: Callable[[np.ndarray], Any]) -> Any:
        """Rearrange the elements as `rearrange` does an array's: into a view if NumPy makes one."""
        index = rearrange(self._index)
        if np.size(index) == 0:
            return np.zeros(index.shape, self.dtype)
        if not np.may_share_memory(index, self._index):
            return Traced(graph.gather(self._cell, index), np.shape(index))
        view = Traced(self._cell[0], [-1])
        view._cell, view._index, view._whole = self._cell, index, False
        return view

    def reshape(self, *shape: Any) -> Any:
        return self.view_by(lambda index: index.reshape(*shape))

    def flatten(self) -> Traced:
        return Traced(self.node, [-1])

    def copy(self) -> Traced:
        return Traced(self.node, self.shape)

    __copy__ = copy

    def item(self) -> Traced:
        return Traced(self.node)

    def astype(self, dtype: Any) -> Any:
        kind = np.dtype(dtype)
        if kind.kind == "b":
            return self != 0
        if kind.kind == "i":
            return np.trunc(self)
        if kind != np.float64:
            raise TraceError(f"it converts to {kind}, and only float64 is traced")
        return Traced(graph.as_float(self.node), self.shape)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Traced):
            return np.sum(np.where(self._picked_by(key), self, 0), axis=0)
        return self.view_by(lambda index: index[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, Traced):
            if key.dtype == bool and np.ndim(value) == 0:
                key, value = ..., np.where(key, value, self)
            else:
                key, value = ..., np.where(self._picked_by(key), value, self)
        whole, value, places = self._cell[0], lift(value), self._index[key]
        if np.size(places):
            index = np.arange(whole.size)
            index[places] = whole.size + np.broadcast_to(np.arange(value.size).reshape(value.shape), places.shape)
            cast = graph.as_bool if whole.kind == "bool" else graph.as_float
            self._cell[0] = graph.gather([whole, cast(value.node)], index)

    def _picked_by(self, position: Traced) -> Any:
        if position.dtype == bool or position.ndim:
            raise TraceError("it selects by a mask, whose size differs between chains; use np.where")
        rows = np.arange(len(self)).reshape(-1, *[1] * (self.ndim - 1))
        return (position == rows) | (position == rows - len(self))

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ValueError("the truth value of an array with more than one element is ambiguous")
        return current_path().decide(graph.as_bool(self.node))

    def __float__(self) -> float:
        raise TraceError(
            "it needs a chain's value as a Python number; use np.exp for math.exp, and so on, "
            "and np.zeros_like(x) for an array to fill"
        )

    __int__ = __index__ = __float__

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """NumPy does not dispatch `np.array` and `np.asarray`; they get an array of traced scalars."""
        if dtype not in (None, object):
            raise TraceError("it converts a chain's values with np.array or np.asarray; drop the dtype")
        elements, node = np.empty(self.size, object), self.node
        for k in range(self.size):
            elements[k] = Traced(node[k])
        return elements.reshape(self.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, out: Any = None, **options: Any) -> Any:
        if method == "__call__" and not options:
            result = _supported(UFUNCS, ufunc.__name__)(*args)
        else:
            result = _supported(ROUTINES, f"{ufunc.__name__}.{method}")(*args, **options)
        # NumPy's scalars are immutable, and a plain array cannot hold traced values: `+=` rebinds both.
        if out is None or not isinstance(out[0], Traced) or out[0].ndim == 0:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, options: Any) -> Any:
        return _supported(ROUTINES, function.__name__)(*args, **options)

    def __getattr__(self, name: str) -> Any:
        """`x.sum()` is `np.sum(x)`. NumPy also looks for `x.exp()` on the elements of an object array."""
        if name not in ROUTINES and name not in UFUNCS:
            raise AttributeError(f"a traced array has no attribute {name!r}")
        return lambda *args, **options: getattr(np, name)(self, *args, **options)


def _supported(table: dict[str, Callable[..., Any]], name: str) -> Callable[..., Any]:
    if name not in table:
        raise TraceError(f"it calls {name}, which has no traced form")
    return table[name]


def is_traced(value: Any) -> bool:
    """Whether a number, an array or a nested list holds anything traced."""
    if isinstance(value, list | tuple):
        return any(map(is_traced, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return any(map(is_traced, value.flat))
    return isinstance(value, Traced)


def lift(value: Any) -> Traced:
    """A number, an array or a nested list as a `Traced`. Integers are compiled in; floats are not."""
    if isinstance(value, Traced):
        return value
    if isinstance(value, bool | np.bool_):
        return Traced(graph.literal(bool(value), "bool"))
    if isinstance(value, numbers.Integral):
        return Traced(graph.literal(int(value)))
    if is_traced(value):
        return lift(value.item()) if getattr(value, "ndim", 1) == 0 else ROUTINES["stack"](list(value))
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TraceError(f"it computes with a {type(value).__name__}")
    node = graph.constant(array)
    return Traced(graph.as_bool(node) if array.dtype == bool else node, array.shape)


def elementwise(operation: Callable[..., Node], *values: Any) -> Any:
    """Apply an operation on nodes to values, broadcast against each other."""
    shape = np.broadcast_shapes(*(lift(value).shape if is_traced(value) else np.shape(value) for value in values))
    if 0 in shape:
        return np.zeros(shape)
    size, nodes = int(np.prod(shape)), []
    for value in map(lift, values):
        if value.size not in (1, size):
            value = value.view_by(lambda index: np.broadcast_to(index, shape))
        nodes.append(value.node)
    return Traced(graph.broadcast(operation(*nodes), size), shape)
