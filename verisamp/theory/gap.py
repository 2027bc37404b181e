"""The spectral gap of the diffusion dX = -grad U dt + sqrt(2 / beta) dW, in one and two dimensions.

The diffusion is replaced by a reversible walk between the cells of a grid, which jumps from i to its
neighbour j at the rate sqrt(pi_j / pi_i) / (beta h^2). Its gap is right to second order in h.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verisamp.errors import Unsupported

LogDensity = Callable[[np.ndarray], np.ndarray]

# By dimension: how far the log density falls within the box, the cells on a side, and the accuracy sought.
_DEPTH = {1: 100.0, 2: 24.0}
_CELLS = {1: (256, 512, 1024, 2048, 4096, 16384, 65536), 2: (32, 48, 72, 108, 162)}
_ACCURACY = {1: 1e-6, 2: 1e-4}
_USABLE = 0.03  # the relative error past which a gap counts as unknown
_STEEPEST = 200.0  # caps the change in log density between neighbours, against overflow


class NoGap(Unsupported):
    """The diffusion is not geometrically ergodic."""


@dataclass(frozen=True, eq=False)
class Gap:
    """`rate` is the least nonzero eigenvalue of -Laplacian / beta + grad U . grad, give or take `error`.

    `values` holds its eigenfunction on the grid `axes`, with mean 0 and variance 1 under the target.
    The constant of the target's Poincare inequality is `beta * rate`.
    """

    rate: float
    error: float
    axes: tuple[np.ndarray, ...]
    values: np.ndarray

    def mode(self, x: np.ndarray) -> np.ndarray:
        """The eigenfunction at points of shape (..., d). Its mean under the diffusion decays as exp(-rate t)."""
        if len(self.axes) == 1:
            return np.interp(x[..., 0], self.axes[0], self.values)
        from scipy.ndimage import map_coordinates

        cells = [(x[..., k] - axis[0]) / (axis[1] - axis[0]) for k, axis in enumerate(self.axes)]
        return map_coordinates(self.values, cells, order=1, mode="nearest")


def diffusion_gap(log_density: LogDensity, box: Callable[[float], np.ndarray], beta: float = 1.0) -> Gap:
    """The gap for a target, as in `diffusion_gap(U.log_density, U.table.box, U.beta)`. Walls reflect.

    `log_density` takes points of shape (n, d). `box(depth)` gives the low and the high corner of the region
    where it is within `depth` of its greatest. Raises `Unsupported` if there is no gap, or it is unresolved.
    """
    depth = _DEPTH[box(1.0).shape[1]]
    wide, narrow = (_refined(log_density, box(level), beta) for level in (depth, depth / 2))
    # At the edge of a continuous spectrum the box adds a term in 1 / width^2: a third of this difference.
    truncation = abs(wide.rate - narrow.rate) / 2
    if not wide.error < _USABLE * wide.rate:
        raise Unsupported("a uniform grid does not resolve the diffusion's spectral gap")
    if not truncation < _USABLE * wide.rate:
        raise NoGap("the diffusion has no spectral gap to be found: it keeps shrinking as more of the tails is held")
    return Gap(wide.rate, wide.error + truncation, wide.axes, wide.values)


def _refined(log_density: LogDensity, box: np.ndarray, beta: float) -> Gap:
    """Richardson's extrapolation over finer and finer grids, until two of its values agree."""
    dim = box.shape[1]
    coarser, coarse_rate, limit = 0, np.nan, np.nan
    for cells in _CELLS[dim]:
        spacing = (box[1] - box[0]) / cells
        axes = tuple(low + h * (np.arange(cells) + 0.5) for low, h in zip(box[0], spacing, strict=True))
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        logs = log_density(points.reshape(-1, dim)).reshape(points.shape[:-1])
        rate, values = _on_line(logs, spacing[0]) if dim == 1 else _on_plane(logs, spacing)
        previous, limit = limit, rate + (rate - coarse_rate) * coarser**2 / (cells**2 - coarser**2)
        coarser, coarse_rate = cells, rate
        if abs(limit - previous) <= _ACCURACY[dim] * limit:
            break
    mass = np.exp(logs - logs.max())
    values = values - np.average(values, weights=mass)
    values /= np.sqrt(np.average(values**2, weights=mass)) or 1.0
    return Gap(float(limit / beta), float(abs(limit - previous) / beta), axes, values)


def _half_rises(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.clip(after - before, -_STEEPEST, _STEEPEST) / 2


def _on_line(logs: np.ndarray, h: float) -> tuple[float, np.ndarray]:
    """The generator is -B'B for a bidiagonal B, so even a tiny gap is found to full relative accuracy.

    Demmel and Kahan, "Accurate singular values of bidiagonal matrices".
    """
    from scipy.linalg import eigh_tridiagonal

    inside = np.flatnonzero(np.isfinite(logs))
    if len(inside) < 3 or np.any(np.diff(inside) > 1):
        raise Unsupported("the target's support is in pieces, between which the diffusion cannot move")
    left, right = logs[inside[:-1]], logs[inside[1:]]
    up, down = (np.exp(sign * _half_rises(left, right) / 2) / h for sign in (1, -1))
    n, bands = len(inside), np.column_stack([up, down]).ravel()
    (root,) = eigh_tridiagonal(np.zeros(2 * n - 1), bands, True, "i", (n, n), tol=1e-300)
    # The ground state of BB' is the eigenfunction's slope, times the root of the density.
    ground = np.abs(eigh_tridiagonal(up**2 + down**2, -down[:-1] * up[1:], False, "i", (0, 0))[1][:, 0])
    log_slopes = np.where(ground > 1e-12, np.log(ground + 1e-300) - (left + right) / 4, -np.inf)
    slopes = np.zeros(len(logs))
    slopes[inside[1:]] = np.exp(log_slopes - log_slopes.max())
    # Summed outwards from the mode, so that the huge values in the tails do not swamp those in the bulk.
    top = int(np.argmax(logs)) + 1
    values = np.concatenate([-np.cumsum(slopes[1:top][::-1])[::-1], [0.0], np.cumsum(slopes[top:])])
    return float(root**2), values


def _on_plane(logs: np.ndarray, spacing: np.ndarray) -> tuple[float, np.ndarray]:
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import ArpackError, eigsh

    inside = np.isfinite(logs)
    numbers, flat = np.cumsum(inside).reshape(logs.shape) - 1, logs[inside] - logs[inside].max()
    entries = []
    for axis, h in enumerate(spacing):
        cells, held = np.moveaxis(numbers, axis, 0), np.moveaxis(inside, axis, 0)
        i, j = (ends[held[:-1] & held[1:]] for ends in (cells[:-1], cells[1:]))
        up, across = np.exp(_half_rises(flat[i], flat[j])), np.full(len(i), -1.0)
        entries += [(up / h**2, i, i), (1 / up / h**2, j, j), (across / h**2, i, j), (across / h**2, j, i)]
    rates, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    generator = coo_array((rates, (rows, columns)), (len(flat),) * 2).tocsc()
    shift = -1e-6 / spacing.max() ** 2
    try:
        found, vectors = eigsh(generator, 2, sigma=shift, v0=np.random.default_rng(0).normal(size=len(flat)), tol=1e-9)
    except (ArpackError, RuntimeError):
        raise Unsupported("the diffusion's spectral gap was not found on a grid") from None
    values = np.zeros(logs.shape)
    values[inside] = vectors[:, np.argmax(found)] * np.exp(-np.maximum(flat, -40) / 2)
    return float(found.max()), values
