"""The test functions whose means show a bias."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verisamp.trace import Array, Function, trace

DEGREE = 4
MAX_DENSE = 300  # above this dimension, coordinates are scaled but not decorrelated
_SQUASH = 3.0  # standard deviations
_MOMENTS = "mean", "variance", "skewness", "kurtosis"


@dataclass(frozen=True, eq=False)
class Features:
    """Orthonormal polynomials in each coordinate, and products of those of neighbouring coordinates.

    Coordinates are whitened, then squashed by tanh: the features are bounded, even under heavy tails.
    Calling gives an array (families, d), in which each feature has a variance of about 1.
    """

    centre: np.ndarray
    whitening: np.ndarray  # a matrix, or its diagonal
    recurrence: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, pilot: np.ndarray) -> Features:
        count, dim = pilot.shape
        centre = np.median(pilot, axis=0)
        limit = 6 * np.median(np.abs(pilot - centre), axis=0) + np.finfo(float).tiny
        clipped = np.clip((pilot - centre) / limit, -1, 1)
        whitening = 1 / (limit * clipped.std(axis=0))
        if 1 < dim <= MAX_DENSE:
            values, axes = np.linalg.eigh(np.corrcoef(clipped.T))
            # Independent coordinates are left alone: their sample correlations stay within Marchenko and Pastur's band.
            if np.abs(np.sqrt(np.abs(values)) - 1).max() > 2 * np.sqrt(dim / count) + 0.05:
                whitening = (axes / np.sqrt(np.maximum(values, 1e-14))) @ axes.T * whitening
        t = _SQUASH * np.tanh(cls(centre, whitening, []).whiten((pilot - centre).T).T / _SQUASH)
        recurrence, before, current, norm = [], 0 * t, 0 * t + 1, np.zeros(dim)
        for _ in range(DEGREE):
            shift = (t * current**2).mean(axis=0)
            following = (t - shift) * current - norm * before
            norm = following.std(axis=0)
            recurrence.append((shift, norm))
            before, current = current, following / norm
        return cls(centre, whitening, recurrence)

    @property
    def dim(self) -> int:
        return len(self.centre)

    @property
    def products(self) -> list[tuple[int, int, int]]:
        """For each family of products: the two degrees, and how far on the second coordinate is."""
        linear = [(1, 1, offset) for offset in range(1, min(self.dim // 2, 3) + 1)]
        return [*linear, (2, 1, 1), (1, 2, 1), (2, 2, 1)] if self.dim > 1 else []

    def whiten(self, shifts: Array) -> Array:
        """For one shift, or for several as columns."""
        return self.whitening @ shifts if self.whitening.ndim == 2 else (shifts.T * self.whitening).T

    def __call__(self, x: Array) -> Array:
        t = _SQUASH * np.tanh(self.whiten(x - self.centre) / _SQUASH)
        polynomials: list[Array] = [0, 1]
        for (shift, norm), (_, earlier) in zip(self.recurrence, [(0, 0), *self.recurrence], strict=False):
            polynomials.append(((t - shift) * polynomials[-1] - earlier * polynomials[-2]) / norm)
        by_degree = polynomials[1:]
        products = [by_degree[a] * np.roll(by_degree[b], -offset) for a, b, offset in self.products]
        return np.stack([*by_degree[1:], *products])

    @cached_property
    def function(self) -> Function:
        return trace(self, self.centre)

    def name(self, family: int, k: int) -> str:
        """Such as "the variance of x3". Column d stands for all coordinates together."""
        if family < DEGREE:
            subject = "x" if self.dim == 1 else "the coordinates" if k == self.dim else f"x{k + 1}"
            return f"the {_MOMENTS[family]} of {subject}" + " (decorrelated)" * (self.whitening.ndim == 2)
        a, b, offset = self.products[family - DEGREE]
        first, second = (
            ("x_i", f"x_(i+{offset})") if k == self.dim else (f"x{k + 1}", f"x{(k + offset) % self.dim + 1}")
        )
        return f"the correlation of {first}{'^2' * (a - 1)} with {second}{'^2' * (b - 1)}"

    def deviation(self, family: int, k: int, bias: float) -> str:
        """Such as "the variance of x1 is about 23% low", for a bias in standard deviations of the feature."""
        side = "high" if bias > 0 else "low"
        if family != 1:
            return f"{self.name(family, k)} is {abs(bias):.2g} standard deviations too {side}"
        # Scaling the variance by 1 + e moves the second polynomial by about e times this, for a Gaussian.
        relative = abs(bias) / 0.69
        return f"{self.name(family, k)} is " + (
            f"about {100 * relative:.2g}% {side}" if relative < 0.7 else f"far too {side}"
        )
