"""A law on a uniform grid in one or two dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Law:
    """`mass[i]` or `mass[i, j]` is the density at a node times the volume of a cell.

    The density is smooth and negligible at the edges, so sums over nodes are spectrally accurate.
    """

    axes: tuple[np.ndarray, ...]
    mass: np.ndarray

    @property
    def dim(self) -> int:
        return len(self.axes)

    @property
    def spacing(self) -> np.ndarray:
        return np.array([(axis[-1] - axis[0]) / (len(axis) - 1) for axis in self.axes])

    @property
    def density(self) -> np.ndarray:
        return self.mass / math.prod(self.spacing)

    @cached_property
    def points(self) -> np.ndarray:
        """The nodes, with shape (nodes, dim), in the order of `mass.ravel()`."""
        return nodes_of(self.axes)

    def expect(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The mean of a function that takes all `points` at once."""
        return self.mass.ravel() @ function(self.points)

    def mean(self) -> np.ndarray:
        return self.expect(lambda x: x)

    def variance(self) -> np.ndarray:
        """The variance of each coordinate."""
        return self.expect(lambda x: (x - self.mean()) ** 2)

    def marginal(self, axis: int) -> Law:
        others = tuple(k for k in range(self.dim) if k != axis)
        return Law((self.axes[axis],), self.mass.sum(axis=others))


def nodes_of(axes: tuple[np.ndarray, ...]) -> np.ndarray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
