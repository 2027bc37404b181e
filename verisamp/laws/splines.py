"""Spreads point masses over a grid's nodes by B-splines, which keeps their moments to high order."""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Polynomial
from scipy import sparse

from .grid import Grid

_PIECE = 1 << 20  # numbers in a temporary array


@cache
def _pieces(order: int) -> np.ndarray:
    """Row m, column k: the coefficient of (fraction - 1/2)^m in the k-th of the splines alive in a cell."""
    t, zero = Polynomial([0.5, 1]), Polynomial([0])
    alive = [Polynomial([1])]
    for p in range(1, order):  # the recurrence of Cox and de Boor
        padded = [zero, *alive, zero]
        alive = [((t + p - k) * padded[k] + (k + 1 - t) * padded[k + 1]) / p for k in range(p + 1)]
    return np.array([np.pad(spline.coef, (0, order - len(spline.coef))) for spline in alive]).T


def _stencils(positions: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """For positions in cells from node 0: the first node that each reaches, and its weights from there on."""
    cells = np.floor(positions)
    powers = np.vander((positions - cells - 0.5).ravel(), order, increasing=True)
    return cells.astype(np.intp) - order // 2 + 1, (powers @ _pieces(order)).reshape(*positions.shape, order)


def sharpening(grid: Grid) -> np.ndarray:
    """The factor on the spectrum that undoes `spread` for masses that sit on the nodes."""
    first, weights = _stencils(np.zeros(1), grid.accuracy.order)
    offsets = first + np.arange(grid.accuracy.order)
    return 1 / (np.cos((grid.wavenumbers * grid.spacing)[..., None] * offsets) @ weights[0]).prod(axis=-1)


def spread(grid: Grid, images: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """Row j is the mass that node j puts on each node, if it goes to `images[j, q]` with weight `weights[q]`.

    Images outside the box are dropped: that mass has escaped.
    """
    rows = max(1, _PIECE // (len(weights) * 4 * grid.accuracy.order))
    pieces = [_spread(grid, images[k : k + rows], weights) for k in range(0, len(images), rows)]
    return sparse.vstack(pieces, format="csr")


def _spread(grid: Grid, images: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    order, counts = grid.accuracy.order, np.array(grid.counts)
    positions = (images - grid.box[0]) / grid.spacing - 0.5
    weights = weights * ((positions > -0.5) & (positions < counts - 0.5)).all(axis=-1)
    positions = np.clip(np.nan_to_num(positions), -0.5, counts - 0.5)

    # Along each axis, a row's images reach a window of nodes. The row is a sum of products over those windows.
    factors, columns = [], np.zeros((len(images), 1), np.int32)
    for axis, count in enumerate(grid.counts):
        first, values = _stencils(positions[..., axis], order)
        corner = first.min(axis=1, keepdims=True)
        if (width := int((first - corner).max()) + order) > order:
            window = np.zeros((*first.shape, width))
            np.put_along_axis(window, (first - corner)[..., None] + np.arange(order), values, axis=2)
            values = window
        factors.append(values)
        along = ((corner + np.arange(width)) % count).astype(np.int32)
        columns = (columns[:, :, None] * count + along[:, None, :]).reshape(len(images), -1)
    left = weights[..., None] * (factors[0] if grid.dim == 2 else 1)
    entries = left.transpose(0, 2, 1) @ factors[-1]
    starts = np.arange(len(images) + 1, dtype=np.int32) * math.prod(entries.shape[1:])
    return sparse.csr_array((entries.ravel(), columns.ravel(), starts), shape=(len(images), grid.size))
