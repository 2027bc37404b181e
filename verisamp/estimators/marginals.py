"""Distribution functions of single coordinates, in a size that does not grow with the sample."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MAX_COORDINATES = 1024
_CELLS, _REACH = 256, 6.0  # evenly spaced in asinh, so they are 0.05 spreads wide in the bulk and reach 200


@dataclass(frozen=True, eq=False)
class Marginals:
    """W1 on a line is the area between two distribution functions. Here that area is summed cell by cell.

    The outermost cells have no end. Only a change of sign within a cell is lost.
    """

    watched: np.ndarray  # which coordinates: all, or an even selection of very many
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, pilot: np.ndarray) -> Marginals:
        watched = np.unique(np.linspace(0, pilot.shape[1] - 1, MAX_COORDINATES).round().astype(int))
        low, centre, high = np.quantile(pilot[:, watched], [0.16, 0.5, 0.84], axis=0)
        return cls(watched, centre, (high - low) / 2)

    def areas(self, x: np.ndarray) -> np.ndarray:
        """The integral of P(X > t) over each cell, as (coordinates, cells), from points (count, watched).

        The difference of two samples' areas, summed in absolute value, is the W1 distance between them.
        """
        (count, dim), edges = x.shape, np.sinh(np.linspace(-_REACH, _REACH, _CELLS + 1))
        y = (x - self.centre) / self.spread
        cell = np.clip((np.arcsinh(y) + _REACH) * (_CELLS / 2 / _REACH), 0, _CELLS - 1).astype(int)
        flat = (cell + _CELLS * np.arange(dim)).ravel()
        counts, within = (
            np.bincount(flat, weights, dim * _CELLS).reshape(dim, _CELLS)
            for weights in (None, np.ravel(y - edges[cell]))
        )
        beyond = count - counts.cumsum(axis=1)
        return (beyond * np.diff(edges) + within) * self.spread[:, None] / count
