"""One-dimensional targets, their products in any dimension, and rotations of those.

`logcosh`, `double_well` and `logistic` are those of Li, Wang and Wang, "Ergodicity and error estimate of
laws for a random splitting Langevin Monte Carlo", section 6. The PDMP paper is Andrieu, Durmus, Nüsken and
Roussel, "Hypocoercivity of piecewise deterministic Markov process-Monte Carlo".
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import verisamp as vs

from .radial import require_convex_power
from .rotation import rotation


def product(u: Callable[[vs.Array], vs.Array], d: int, beta: float, rotated: bool, **fields: Any) -> vs.Potential:
    """U(x) = sum of u(y_i), where y is x, or x rotated. `u` and any flows in `fields` act elementwise."""
    factor = vs.potential(lambda x: np.sum(u(x)), beta=beta, **fields)
    if d == 1 and not rotated:
        return factor
    plain = replace(
        factor, dim=d, factor=factor, rotated=rotated, draws=lambda rng, n: factor.draw(rng, n * d).reshape(n, d)
    )
    if not rotated:
        return plain
    Q = rotation(d)
    flows: dict[str, Any] = {
        name: lambda x, t, flow=fields[name]: flow(Q @ x, t) @ Q for name in {"drift_map", "exact_flow"} & set(fields)
    }
    return replace(plain, function=lambda x: np.sum(u(Q @ x)), draws=lambda rng, n: plain.draw(rng, n) @ Q, **flows)


def logcosh(d: int = 1, beta: float = 1.0, rotated: bool = False) -> vs.Potential:
    """x^2/2 + 0.8 log(2 cosh x): strongly convex, with bounded derivatives."""
    return product(lambda x: x**2 / 2 + 0.8 * np.log(2 * np.cosh(x)), d, beta, rotated, curvature=(1.0, 1.8))


def double_well(d: int = 1, beta: float = 1.0, rotated: bool = False) -> vs.Potential:
    """(x^2 - 1)^2: two wells, and a gradient that is not Lipschitz."""

    def drift_map(x: vs.Array, t: float) -> vs.Array:
        """The paper's Strang splitting of dx/dt = 4x - 4x^3, with its three exact parts composed."""
        growth = math.exp(8 * min(t, 80))
        return math.sqrt(growth) * x / np.sqrt(1 + 4 * t * (1 + growth) * x**2)

    def exact_flow(x: vs.Array, t: float) -> vs.Array:
        return x / np.sqrt(math.exp(-8 * t) - math.expm1(-8 * t) * x**2)

    fields = {"drift_map": drift_map, "exact_flow": exact_flow, "curvature": (-4.0, math.inf)}
    return product(lambda x: (x**2 - 1) ** 2, d, beta, rotated, **fields)


def logistic(d: int = 1, beta: float = 1.0, rotated: bool = False) -> vs.Potential:
    """2 log(2 cosh(x/2)): the logistic law, convex but not strongly so."""

    def exact_flow(x: vs.Array, t: float) -> vs.Array:
        return 2 * np.arcsinh(math.exp(-t / 2) * np.sinh(x / 2))

    fields = {"exact_flow": exact_flow, "curvature": (0.0, 0.5)}
    return product(lambda x: 2 * np.log(2 * np.cosh(x / 2)), d, beta, rotated, **fields)


def skewed(d: int = 1, beta: float = 1.0, rotated: bool = False) -> vs.Potential:
    """x^2/2 + 6 log(1 + e^x): strongly convex, with no symmetry to hide an odd error."""
    return product(lambda x: x**2 / 2 + 6 * np.logaddexp(0, x), d, beta, rotated, curvature=(1.0, 2.5))


def truncated(d: int = 1, beta: float = 1.0) -> vs.Potential:
    """x^2/2 on [-1, 1.5]: much of the mass lies near a wall."""
    return product(lambda x: x**2 / 2, d, beta, False, support=(-1.0, 1.5))


def power(d: int = 1, beta: float = 1.0, p: float = 2.0, rotated: bool = False) -> vs.Potential:
    """(1 + x^2)^p / 2 in each coordinate: tails that are lighter than a Gaussian's. Lemma 40 of the PDMP paper."""
    require_convex_power(p)
    return product(lambda x: (1 + x**2) ** p / 2, d, beta, rotated, curvature=(p, math.inf if p > 1 else p))


def torus(d: int = 1, beta: float = 1.0) -> vs.Potential:
    """cos(2 pi x) + sin(4 pi x) / 2 in each coordinate, with period 1: smooth, and with no symmetry."""
    fields = {"support": (0.0, 1.0), "periodic": True, "curvature": (-12 * math.pi**2, 12 * math.pi**2)}
    return product(lambda x: np.cos(2 * math.pi * x) + np.sin(4 * math.pi * x) / 2, d, beta, False, **fields)
