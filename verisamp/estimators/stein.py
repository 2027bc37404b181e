"""Stein's residuals f dV/dy_i - df/dy_i, which have mean 0 under exp(-V) and need only the gradient."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import Legendre

from verisamp.model.potential import Potential
from verisamp.stats.batches import winsorised

from .features import DEGREE, Features
from .unconstrained import Unconstrained

_MAX_PAIRS = 2048  # every pair of coordinates is tested up to d = 45, and the nearer ones above
_LEAST_SPREAD = 0.5  # under the target, no residual's standard deviation is far below this
_PATHS = _PATH_STEPS = 128


@dataclass(frozen=True, eq=False)
class Residuals:
    """`batch` gives an array (draws, families, d), in which each residual has a variance of about 1.

    y is x, freed of its walls and whitened. f is a Legendre polynomial of tanh y_i, or is tanh y_j.
    """

    U: Potential
    frame: Features
    spreads: np.ndarray | float = 1.0

    @classmethod
    def of(cls, U: Potential, pilot: np.ndarray) -> Residuals:
        raw = cls(U, Features.of(Unconstrained(U).free(pilot)))
        # Winsorised, so that a few wild draws widen the error and cannot shrink the unit.
        return replace(raw, spreads=np.maximum(winsorised(raw.batch(pilot[:2048])).std(axis=0), _LEAST_SPREAD))

    def batch(self, x: np.ndarray) -> np.ndarray:
        U, frame, target = self.U, self.frame, Unconstrained(self.U)
        z, slopes = target.free(x), np.nan_to_num(target.grad(x), posinf=0, neginf=0)
        slopes = slopes @ np.linalg.inv(frame.whitening) if frame.whitening.ndim == 2 else slopes / frame.whitening
        t = np.tanh(frame.whiten((z - frame.centre).T).T)
        own = [f(t) * slopes - f.deriv()(t) * (1 - t * t) for f in map(Legendre.basis, range(DEGREE))]
        offsets = range(1, min(U.dim, 1 + max(_MAX_PAIRS // U.dim, 1)))
        return np.stack([*own, *(np.roll(t, -offset, axis=1) * slopes for offset in offsets)], axis=1) / self.spreads

    def name(self, family: int, k: int) -> str:
        """What a residual speaks of. Column d stands for all coordinates together."""
        if family < DEGREE:
            return self.frame.name(family, k)
        offset, dim = family - DEGREE + 1, self.U.dim
        pair = f"x_i with x_(i+{offset})" if k == dim else f"x{k + 1} with x{(k + offset) % dim + 1}"
        return f"the correlation of {pair}"

    def deviation(self, family: int, k: int, mean: float) -> str:
        side = "high" if mean > 0 else "low"
        return f"{self.name(family, k)} is too {side}: its Stein residual is {abs(mean):.2g} standard deviations from 0"


def has_cliff(U: Potential, x: np.ndarray) -> bool:
    """Whether U jumps, or ends, inside its declared support and near these draws. Stein's identity then fails.

    Along lines through pairs of draws, each small step must change U by what the gradient says.
    """
    first, second = x[np.random.default_rng(0).integers(len(x), size=(2, _PATHS))]
    second[:2] = x.min(axis=0), x.max(axis=0)
    points = first + np.linspace(-0.5, 1.5, _PATH_STEPS)[:, None, None] * (second - first)
    inside = np.all((U.bounds[0] < points) & (points < U.bounds[1]), axis=-1)
    with np.errstate(all="ignore"):
        rises = U.beta * np.diff(U.value(points), axis=0)
        slopes = U.beta * np.nan_to_num(U.grad(points) * (points[1] - points[0])).sum(axis=-1)
        mean, bend = (slopes[1:] + slopes[:-1]) / 2, np.abs(np.diff(slopes, axis=0))
        agrees = np.abs(rises - mean) <= 0.01 + 0.01 * np.abs(mean) + bend
    return bool(np.any(inside[1:] & inside[:-1] & ~agrees))
