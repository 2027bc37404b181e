"""The law of the overdamped Langevin diffusion at a finite time: the Fokker-Planck equation on a grid."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg, ndimage

from verisamp.model.law import Law
from verisamp.model.potential import Potential

from .grid import Grid, Unresolved

_MAX_WORK = 4e9  # evaluations times nodes
_RELIABLE = 1e3  # times the noise


def diffuse(U: Potential, grid: Grid, start: Law, time: float, multiples: Sequence[int] = (1,)) -> list[Law]:
    """The laws at some `multiples` of a time.

    d rho / dt = div(rho grad U) + Laplacian(rho) / beta, with derivatives by Fourier transform.
    """
    forces = np.nan_to_num(U.grad(grid.nodes)).T.reshape(-1, *grid.counts)
    waves = np.moveaxis(grid.wavenumbers, -1, 0)
    decay = (waves**2).sum(axis=0) / U.beta

    def change(mass: np.ndarray) -> np.ndarray:
        drift = sum(1j * wave * grid.spectrum(mass * force) for wave, force in zip(waves, forces, strict=True))
        return grid.mass(drift - decay * grid.spectrum(mass))

    def by_series(mass: np.ndarray) -> np.ndarray:
        """A Taylor series of degree 20 is exact to rounding on the modes that matter, and stable up to 8."""
        radius = decay.max() + sum(np.abs(wave).max() * np.abs(f).max() for wave, f in zip(waves, forces, strict=True))
        if 20 * (steps := math.ceil(time * radius / 8)) * grid.size > _MAX_WORK:
            raise Unresolved("the Fokker-Planck equation would take too long to solve up to this time")
        for _ in range(steps):
            term = mass
            for k in range(1, 21):
                term = change(term) * (time / steps / k)
                mass = mass + term
        return mass

    matrix = linalg.expm(time * change(np.eye(grid.size))) if grid.dim == 1 else None
    masses, log_target = [start.mass], U.log_density(grid.nodes).reshape(grid.counts)
    for _ in range(max(multiples)):
        masses.append(by_series(masses[-1]) if matrix is None else masses[-1] @ matrix)
    return [Law(grid.axes, _with_tails(masses[k] / masses[k].sum(), log_target)) for k in multiples]


def _with_tails(mass: np.ndarray, log_target: np.ndarray) -> np.ndarray:
    """Replace the tails, which are rounding noise, by continuing the log of the ratio to the target linearly.

    They carry no mass, but KL needs their logarithm wherever a sampler's own tails are heavier.
    """
    floor = _RELIABLE * max(-mass.min(), 1e-16 * mass.max())
    unknown = ~ndimage.binary_opening(mass > floor)
    ratio = np.log(np.maximum(mass, floor)) - log_target
    nearest = ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
    top = np.reshape(mass.shape, (-1, *[1] * mass.ndim)) - 1
    mirrored = tuple(np.clip(2 * nearest - np.indices(mass.shape), 0, top))
    slope = np.where(unknown[mirrored], 0, ratio[tuple(nearest)] - ratio[mirrored])
    with np.errstate(all="ignore"):
        return np.where(unknown, np.fmin(np.exp(ratio[tuple(nearest)] + slope + log_target), floor), mass)
