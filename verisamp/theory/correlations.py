"""Exact autocorrelations of x and x^2 along one axis of a Gaussian, and exact rates of bounces.

Each curve is that of a small linear system: the generator maps a few polynomials in (x, v) into their own span.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

_HERMITE = 80  # polynomials in x for Zig-Zag; 60 give five digits


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean, over the matrices B in `generators`, of the top left entry of exp(t B)."""

    generators: np.ndarray

    @classmethod
    def decay(cls, rate: float) -> Curve:
        return cls(np.full((1, 1, 1), -rate))

    @classmethod
    def mean(cls, curves: list[Curve]) -> Curve:
        return cls(np.concatenate([curve.generators for curve in curves]))

    def on_grid(self, spacing: float, count: int) -> np.ndarray:
        """The values at 0, spacing, ..., count * spacing."""
        from scipy.linalg import expm

        step, values = expm(spacing * self.generators), np.zeros(count + 1)
        column = np.eye(step.shape[-1])[None, :, :1]
        for k in range(count + 1):
            values[k], column = column[:, 0, 0].mean(), step @ column
            if np.abs(column).max() < 1e-12:
                break
        return values

    @cached_property
    def iact(self) -> float:
        """Twice the integral of the curve, or infinity if that does not converge."""
        if np.linalg.eigvals(self.generators).real.max() > -1e-12:
            return math.inf
        return float(-2 * np.linalg.inv(self.generators)[:, 0, 0].mean())


def hamiltonian(frequency: float, damping: float, quadratic_damping: float) -> tuple[Curve, Curve]:
    """For RHMC, whose two dampings are equal, and kinetic Langevin, whose second is twice its first."""
    w, r = frequency, math.sqrt(2) * frequency
    linear, quadratic = [[0, -w], [w, -damping]], [[0, -r, 0], [r, -damping, -r], [0, r, -quadratic_damping]]
    return Curve(np.array([linear])), Curve(np.array([quadratic]))


def zigzag(frequency: float, damping: float) -> tuple[Curve, Curve]:
    """For one speed and canonical rates, where `frequency` is the speed over the standard deviation.

    The generator takes a(x) + v b(x) to (b' - x b) + v (a' - (|x| + damping) b). In Hermite polynomials, a and b
    of opposite parity make two systems, which hold x and x^2.
    """

    def system(first: int) -> Curve:
        degrees = np.arange(first, _HERMITE + 1, 2)
        shift, turns = np.diag(np.sqrt(degrees)), _turn_rates()[np.ix_(degrees - 1, degrees - 1)]
        rows = [[0 * shift, -shift], [shift, -turns - damping / frequency * np.eye(len(degrees))]]
        return Curve(frequency * np.block(rows)[None])

    return system(1), system(2)


@cache
def _turn_rates() -> np.ndarray:
    """E |x| h_i h_j, for orthonormal Hermite polynomials of equal parity, by quadrature on the half-line."""
    from scipy.special import roots_legendre

    nodes, weights = roots_legendre(4 * _HERMITE)
    half = math.sqrt(_HERMITE) + 4
    x = half * (nodes + 1)
    h = [0 * x, np.exp(-(x**2) / 4) / (2 * math.pi) ** 0.25]
    for n in range(_HERMITE - 1):
        h.append((x * h[-1] - math.sqrt(n) * h[-2]) / math.sqrt(n + 1))
    return 2 * half * weights * x * np.array(h[1:]) @ np.transpose(h[1:])


def bounce_rate(forces: str, velocity: str, frequency: float, d: int) -> float:
    """In stationarity on an isotropic Gaussian, with canonical rates: half the sum of E |v . F_k|."""

    def mean_norm(n: int) -> float:
        return math.sqrt(2) * math.exp(math.lgamma((n + 1) / 2) - math.lgamma(n / 2))

    if forces == "gradient":
        speed = mean_norm(d) if velocity == "gaussian" else math.sqrt(d)
    else:
        on_sphere = math.sqrt(d) * mean_norm(1) / mean_norm(d)
        speed = d * {"gaussian": mean_norm(1), "sphere": on_sphere, "rademacher": 1}[velocity]
    return frequency * speed / math.sqrt(2 * math.pi)
