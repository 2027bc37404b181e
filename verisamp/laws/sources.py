"""The points from which mass is pushed through a step.

Where a step pulls neighbouring nodes apart, as at a barrier, their images leave gaps that no finer grid
closes. There the density is interpolated to more points, crowded smoothly along each axis.
"""

import math

import numpy as np
from scipy import ndimage

from verisamp.model.law import nodes_of

from .grid import Grid

_MAX_CROWDING = 40
_SMOOTHING = 3  # cells


class Sources:
    """`ends` holds the images of the grid's nodes under each outcome, and `matters` says which nodes count."""

    def __init__(self, grid: Grid, ends: np.ndarray, matters: np.ndarray) -> None:
        inside = ((grid.box[0] < ends) & (ends < grid.box[1])).all(axis=-1)
        cells = np.where((inside & matters)[..., None], ends / grid.spacing, np.nan).reshape(-1, *grid.counts, grid.dim)
        axes, self._transfers = list(grid.axes), {}
        for k in range(grid.dim):
            stretch = np.nan_to_num(np.abs(np.moveaxis(np.gradient(cells, axis=k + 1), k + 1, 0)))
            # Each source must sample the splines' waves, stretched, and the density's own.
            wanted = np.clip(0.6 * stretch.reshape(grid.counts[k], -1).max(axis=1) + 0.3, 1, _MAX_CROWDING)
            if wanted.max() > 1:
                places, self._transfers[k] = _crowded(wanted)
                axes[k] = axes[k][0] + grid.spacing[k] * places
        self._dim = grid.dim
        self.nodes = nodes_of(tuple(axes))

    def masses(self, mass: np.ndarray) -> np.ndarray:
        """The masses at the sources, one column for each item of a batch."""
        for k, transfer in self._transfers.items():
            mass = mass @ transfer.T if k == self._dim - 1 else transfer @ mass
        return mass.reshape(-1, len(self.nodes)).T


def _crowded(wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points, in cells, whose density is smooth and about `wanted`, and the matrix that carries masses to them."""
    n = len(wanted)
    waves = 2 * np.pi * np.fft.rfftfreq(n)
    envelope = ndimage.maximum_filter1d(wanted, 2 * _SMOOTHING + 1, mode="wrap")
    mean, *rest = np.fft.rfft(envelope) * np.exp(-((_SMOOTHING * waves) ** 2) / 2) / n
    series, count = 2 * np.array(rest), math.ceil(mean.real * n)
    share = mean.real * n / count

    def accumulated(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        phases = np.exp(1j * np.outer(places, waves[1:]))
        return mean.real * places + ((phases - 1) @ (series / (1j * waves[1:]))).real, mean.real + (
            phases @ series
        ).real

    goals, cells = share * np.arange(count), np.arange(n + 1.0)
    places = np.interp(goals, accumulated(cells)[0], cells)
    for _ in range(4):
        reached, density = accumulated(places)
        places = places - (reached - goals) / density
    return places, np.fft.irfft(np.exp(-1j * np.outer(places, waves)), n) * (share / density)[:, None]
