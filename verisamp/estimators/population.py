"""The target as estimators meet it: a source of draws, and its scales of length and time."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from verisamp.engine import Engine, Seed, Starts, generator
from verisamp.model.potential import Potential

from .reference import Reference

_PILOT_FLOATS = 1 << 20
_MAX_DENSE = 300

_known: weakref.WeakKeyDictionary[Potential, tuple[np.ndarray, float, float]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Population:
    """`pilot` is a fixed sample, which sets features and steps but is never itself evidence.

    The diffusion's stiffest direction relaxes at about the rate `fastest`, so a step tau is small if
    tau * fastest is. Its widest direction relaxes at no more than the rate `slowest`.
    """

    U: Potential
    engine: Engine
    pilot: np.ndarray
    fastest: float
    slowest: float

    @classmethod
    def of(cls, U: Potential, engine: Engine) -> Population:
        if U not in _known:
            count = int(np.clip(_PILOT_FLOATS // U.dim, 256, 1 << 14))
            if U.has_draws:
                pilot = U.draw(generator("pilot"), count)
            else:
                pilot = Reference.of(U, engine).draw(min(count, 4096), "pilot", engine)
            _known[U] = pilot, *_rates(U, pilot)
        return cls(U, engine, *_known[U])

    @property
    def basis(self) -> str:
        """What a verdict rests on, as a clause; empty if the draws are exact."""
        return "" if self.U.has_draws else "; it rests on HMC draws, which may miss a distant mode"

    def starts(self, count: int, seed: Seed) -> Starts:
        """Independent draws for `count` chains."""
        return self.U.draw if self.U.has_draws else Reference.of(self.U, self.engine).draw(count, seed, self.engine)


def _rates(U: Potential, pilot: np.ndarray) -> tuple[float, float]:
    """beta E[grad U grad U'] is the mean Hessian. The inverse covariance stands in for it between walls."""
    centred = pilot - np.median(pilot, axis=0)
    limit = 10 * np.median(np.abs(centred), axis=0)  # a heavy tail has no variance
    lengths = _principal(np.clip(centred, -limit, limit))
    slopes = np.nan_to_num(U.grad(pilot), posinf=0, neginf=0)
    curvature = U.beta * _principal(slopes).max()
    return float(max(curvature, 1 / (U.beta * lengths.min()))), float(1 / (U.beta * lengths.max()))


def _principal(rows: np.ndarray) -> np.ndarray:
    """Mean squares along the principal axes, or along the coordinates where there are too many to estimate."""
    if rows.shape[1] > _MAX_DENSE:
        return (rows**2).mean(axis=0)
    return np.linalg.eigvalsh(rows.T @ rows / len(rows))
