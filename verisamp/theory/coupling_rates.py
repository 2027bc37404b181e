"""Rates that the reflection coupling guarantees for dX = -grad U dt + sqrt(2 / beta) dW and its splittings.

All rest on kappa(r), the least of (x - y) . (grad U(x) - grad U(y)) / r^2 over |x - y| = r, or on a lower bound.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verisamp.errors import Unsupported

Profile = Callable[[np.ndarray], np.ndarray]  # a function of distance, for many distances at once

_NODES = 8193
_LAGS = 512
_DRAWS = np.linspace(-8, 8, 161)


def secants(function: Profile, lines: Sequence[np.ndarray]) -> tuple[Profile, Profile]:
    """The least and the greatest of (f(x + r) - f(x)) / r over x, on evenly spaced `lines` of growing length.

    For the gradient of a one-dimensional U, the first is kappa. Past the longest line both stay constant.
    """
    tables = []
    for line in lines:
        lags = np.unique(np.r_[1, np.linspace(0, len(line) - 1, _LAGS + 1)[1:]].astype(int))
        with np.errstate(all="ignore"):
            values = function(line)
            rises = [values[lag:] - values[:-lag] for lag in lags]
        r = lags * (line[1] - line[0])
        least, most = (np.array([extreme.reduce(rise) for rise in rises]) / r for extreme in (np.fmin, np.fmax))
        known = np.isfinite(least) & np.isfinite(most)
        if known.any():
            tables.append((r[known], least[known], most[known]))
    if not tables:
        raise Unsupported("the drift is nowhere finite")

    def over_lines(extreme: np.ufunc, column: int) -> Profile:
        *short, longest = tables
        return lambda r: extreme.reduce(
            [np.interp(r, longest[0], longest[column]), *(np.interp(r, t[0], t[column], right=np.nan) for t in short)]
        )

    return over_lines(np.fmin, 1), over_lines(np.fmax, 2)


@dataclass(frozen=True, eq=False)
class Eberle:
    """Eberle, "Reflection couplings and contraction rates for diffusions"; his kappa is beta times ours.

    kappa is not negative beyond `r_a`, and is enough to pull pairs in beyond `r_b`. Under the coupling,
    E distance(r_t) <= exp(-rate t) distance(r_0), and so E r_t <= prefactor exp(-rate t) r_0.
    """

    beta: float
    r_a: float
    r_b: float
    weight: float  # w(r_a), where w(r) = exp(-(beta / 4) times the integral of s max(-kappa(s), 0) up to r)
    rate: float
    table: np.ndarray  # of `distance`, evenly from 0 to r_b

    @classmethod
    def of(cls, kappa: Profile, beta: float, reach: float) -> Eberle:
        """`reach` is a distance beyond which kappa falls no further."""
        r_a = _last_failure(lambda r: kappa(r) >= 0, reach)
        beyond = r_a + (reach - r_a) * np.linspace(0, 1, _NODES) ** 2
        floor = np.minimum.accumulate(kappa(beyond)[::-1])[::-1]

        def pulls_in(r: np.ndarray) -> np.ndarray:
            later = floor[np.minimum(np.searchsorted(beyond, r), _NODES - 1)]
            return (r > r_a) & (np.minimum(kappa(r), later) * r * (r - r_a) >= 8 / beta)

        r_b = _last_failure(pulls_in, reach)
        r = np.linspace(0, r_b, _NODES)
        with np.errstate(all="ignore"):
            w = np.exp(-beta / 4 * _integral(r * np.maximum(-kappa(r), 0), r))
            J = _integral(_integral(w, r) / w, r)
        if not np.isfinite(J[-1]):
            raise Unsupported("Eberle's rate is too small to be represented")
        return cls(beta, r_a, r_b, float(w[-1]), float(2 / (beta * J[-1])), _integral(w * (1 - J / (2 * J[-1])), r))

    @property
    def prefactor(self) -> float:
        return 2 / self.weight

    def distance(self, r: np.ndarray) -> np.ndarray:
        """Eberle's concave function."""
        return (
            np.interp(r, np.linspace(0, self.r_b, _NODES), self.table) + np.maximum(r - self.r_b, 0) * self.weight / 2
        )

    def guaranteed_rate(self, stretch: Profile, tau: float, drift_first: float) -> float:
        """The rate in `distance` of a splitting at the step size tau. It is negative if nothing is guaranteed.

        The step is a drift map S and the noise sqrt(2 tau / beta) z, with S first with probability `drift_first`.
        `stretch(r)` is the greatest |S(x) - S(y)| over |x - y| <= r.
        """
        kicks, weights = 2 * math.sqrt(2 * tau / self.beta) * _DRAWS, np.exp(-(_DRAWS**2) / 2)

        def after_noise(f: Profile, r: np.ndarray) -> np.ndarray:
            """The distance is a Brownian motion absorbed at 0, so by the method of images f is continued oddly."""
            ends = r[:, None] + kicks
            return np.sign(ends) * f(np.abs(ends)) @ weights / weights.sum()

        r = self.r_b * np.geomspace(1e-3, 10, 400)
        first = after_noise(self.distance, stretch(r))
        last = after_noise(lambda s: self.distance(stretch(s)), r)
        return -math.log(np.max((drift_first * first + (1 - drift_first) * last) / self.distance(r))) / tau


def paper_distance(r: np.ndarray, c_f: float, R: float) -> np.ndarray:
    """The concave f of Li, Wang and Wang, "Ergodicity and error estimate of laws for a random splitting Langevin
    Monte Carlo", section 3. Beyond the distance R, kappa stays above a positive constant."""
    return -np.expm1(-c_f * np.minimum(r, 3 * R)) / c_f + np.maximum(r - 3 * R, 0) * math.exp(-3 * c_f * R)


def paper_rate(kappa: Profile, beta: float, c_f: float, R: float) -> float:
    """The rate at which the diffusion contracts in `paper_distance`, if positive: the paper itself gives none."""
    r = 3 * R * np.r_[np.linspace(0, 1, 2001)[1:], np.geomspace(1, 100, 200)]
    slope = np.exp(-c_f * np.minimum(r, 3 * R))
    return float(np.min((4 * c_f / beta * (r < 3 * R) + r * kappa(r)) * slope / paper_distance(r, c_f, R)))


def _integral(values: np.ndarray, r: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(r))]


def _last_failure(holds: Callable[[np.ndarray], np.ndarray], reach: float) -> float:
    """The least distance from which a condition holds all the way to `reach`."""
    low, high = 0.0, reach
    for _ in range(3):
        r = np.linspace(low, high, _NODES)
        failures = np.flatnonzero(~holds(r))
        if not len(failures):
            return low
        if failures[-1] == _NODES - 1:
            raise Unsupported(
                "Eberle's rate needs a drift that pulls distant pairs together in proportion to their distance"
            )
        low, high = r[failures[-1] : failures[-1] + 2]
    return float(high)
