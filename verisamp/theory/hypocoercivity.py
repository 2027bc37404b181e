"""The bound ||P_t f|| <= A exp(-alpha t) ||f|| in L2, for every f with mean zero.

Andrieu, Durmus, Nüsken and Roussel, "Hypocoercivity of piecewise deterministic Markov process-Monte Carlo",
whose numbering is used. Two constants are more cautious than the preprint's: kappa_2 has C_P and not its
square, which is valid only for C_P below about 2, and m_bar has a term for laws with m22 above m2^2.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .process import Regularity

_ROOT_2 = math.sqrt(2)


@dataclass(frozen=True, kw_only=True)
class Hypotheses:
    """The numbers in H1 to H6.

    m2, m4, m22          E v1^2, E v1^4 / 3 and E v1^2 v2^2
    K, sum_a             the number of forces that bounce, and the sum of a_k with |F_k| <= a_k (1 + |grad U|)
    refresh, c_lambda    refresh <= lambda(x) <= refresh (1 + c_lambda |grad U|); the clock runs at sqrt(m2) lambda(x)
    C_phi, c_phi         phi(s) + phi(-s) <= c_phi sqrt(m2) + C_phi |s|
    """

    target: Regularity
    d: int
    m2: float
    m4: float
    m22: float
    K: int
    sum_a: float
    refresh: float
    c_lambda: float = 0.0
    C_phi: float = 1.0
    c_phi: float = 0.0

    @property
    def kappa_1(self) -> float:
        return math.sqrt(1 + self.target.c1 / 2)

    @property
    def kappa_2(self) -> float:
        return (16 + (1 + 4 * self.target.c2 * self.d ** (1 + self.target.varpi)) / self.target.C_P) ** -0.5

    @property
    def lambda_x(self) -> float:
        return self.target.C_P / (1 + self.target.C_P)


class Bound(NamedTuple):
    kappa_1: float
    kappa_2: float
    R_bar: float
    R_0: float
    lambda_v: float
    lambda_x: float
    eps_0: float
    Lambda: float
    alpha: float
    A: float
    iact_bound: float


def velocity_moments(velocity: str, d: int, m2: float) -> dict[str, float]:
    on_sphere = d / (d + 2)
    m4, m22 = {"gaussian": (1, 1), "sphere": (on_sphere, on_sphere), "rademacher": (1 / 3, 1)}[velocity]
    return {"m2": m2, "m4": m4 * m2**2, "m22": (m22 if d > 1 else 1) * m2**2}


def theorem_1(h: Hypotheses) -> Bound:
    """For any member of the family."""
    m_bar = math.sqrt(2 * h.m22 + 3 * max(h.m4 - h.m22, 0) + h.d * max(h.m22 - h.m2**2, 0)) / h.m2
    ratio = h.kappa_1 / h.kappa_2
    # Past 4, the odd and the even part of the error no longer fit under m_bar without this factor.
    C_phi = h.C_phi * (math.sqrt(1.5) if h.C_phi > 4 else 1)
    bounces = m_bar * (_ROOT_2 * (1 + C_phi) * ratio * h.sum_a + h.kappa_1) + h.c_phi * h.K / _ROOT_2
    R_bar = bounces + h.refresh / _ROOT_2 * (1 + 2 * h.c_lambda * ratio)
    return theorem_4(h, R_bar, max(R_bar, 4 + 2 * math.sqrt(3), h.refresh / _ROOT_2))


def theorem_17(h: Hypotheses) -> Bound:
    """For Zig-Zag with a constant refreshment rate and a finite c3. Nothing in it depends on d."""
    bounces = math.sqrt(6 * h.m4) / h.m2 * (2 + h.C_phi) * (h.kappa_1 + 1 + math.sqrt(h.target.c3 / 2))
    R_0 = bounces + (h.refresh + h.c_phi) / _ROOT_2
    return theorem_4(h, R_0, R_0)


def theorem_4(h: Hypotheses, R_bar: float, R_0: float) -> Bound:
    """The rate from the abstract theorem, at the eps_0 that makes Lambda greatest."""
    lambda_x = h.lambda_x
    eps = (1 + lambda_x - (1 - lambda_x) * R_0 / math.sqrt(R_0**2 + 4 * lambda_x)) / ((1 + lambda_x) ** 2 + R_0**2)
    b, q = 1 - eps * (1 - lambda_x), eps * (4 * lambda_x * (1 - eps) - eps * R_0**2)
    Lambda = q / (2 * (b + math.sqrt(b**2 - q)))  # (b - sqrt(b^2 - q)) / 2 would cancel
    skew = _ROOT_2 * h.refresh * eps
    alpha, A = h.refresh * math.sqrt(h.m2) * Lambda / (1 + skew), math.sqrt((1 + skew) / (1 - skew))
    return Bound(h.kappa_1, h.kappa_2, R_bar, R_0, h.refresh, lambda_x, eps, Lambda, alpha, A, 2 * A / alpha)


def lemma_6(h: Hypotheses, R_0: float) -> tuple[float, float]:
    """Limits on alpha in plain terms, for R_0 >= max(4 + 2 sqrt 3, lambda_v / sqrt 2). A is then at most sqrt 3."""
    scale = h.refresh * h.lambda_x * math.sqrt(h.m2)
    return scale / 6 * h.lambda_x / (1 + R_0**2), scale * 2 / (4 + R_0**2)


def corollary_2(h: Hypotheses) -> float:
    """The order of Theorem 1's alpha as d grows: it is at least this, times a constant that is not specified."""
    root = h.d ** ((1 + h.target.varpi) / 2)
    worst = max(h.c_phi * h.K, (1 + h.C_phi) * h.K * root + 1, h.refresh * (1 + h.c_lambda * root))
    return h.refresh * math.sqrt(h.m2) / worst**2


def proposition_21(slopes: ArrayLike, flip_rates: ArrayLike) -> float:
    """lambda_v for Zig-Zag with coordinate flips, from dU/dx_k and lambda_k at the points where their sum is least.

    It is twice the paper's, since the hypercube's Poincare inequality has a factor 2 to spare.
    """
    return float(np.min(np.abs(slopes) + 2 * np.asarray(flip_rates)))


def best_refresh(h: Hypotheses, theorem: Callable[[Hypotheses], Bound]) -> Bound:
    """The bound at the refreshment rate, its `lambda_v`, that makes alpha greatest."""
    from scipy.optimize import minimize_scalar

    def bound(log_rate: float) -> Bound:
        return theorem(replace(h, refresh=math.exp(log_rate)))

    return bound(minimize_scalar(lambda log_rate: -math.log(bound(log_rate).alpha), bounds=(-10, 40)).x)
