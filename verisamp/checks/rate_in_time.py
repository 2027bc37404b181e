"""Whether the W1 error keeps its order uniformly in time, as contraction implies.

This is Theorem 5.2 of Li, Wang and Wang, "Ergodicity and error estimate of laws for a random splitting Langevin
Monte Carlo". The order is the one that the sampler shows within one relaxation time.
"""

from __future__ import annotations

import math

import numpy as np

from verisamp.errors import Unsupported
from verisamp.laws.grid import Unresolved
from verisamp.laws.resolve import Problem
from verisamp.model.result import Finding, Verdict
from verisamp.stats.rates import RUNG_RATIO

from .exact_rates import ErrorInTime
from .rate_study import Study

_TIMES, _EARLY = (0.25, 1, 4, 16), 2  # in relaxation times; the first two give the order at a finite time
_RUNGS = 6
_SLACK = 0.25  # in an order, and the least that counts as convergence
_FLAT = 0.02  # an order this near 0, twice running, is an error that stays


def error_in_time(study: Study) -> Finding | None:
    """None where quadrature does not give the laws, which it is asked for in one dimension only."""
    case = study.case
    if study.gap is None or case.U.dim != 1 or study.exact_rate(study.tau) is None:
        return None
    first = study.tau * math.ceil(_TIMES[0] / study.gap.rate / study.tau)
    times = [first * t / _TIMES[0] for t in _TIMES]
    curve = ErrorInTime(Problem(case.sampler, case.U, times[-1], case.settings.start), times)
    errors: dict[float, np.ndarray] = {}
    orders: list[float] = []
    early = math.nan

    def finding(verdict: Verdict, reason: str) -> Finding:
        rows = [{"tau": tau, "t": t, "w1": w1} for tau, row in errors.items() for t, w1 in zip(times, row, strict=True)]
        details = {"uniform_in_time": {"order": orders[-1] if orders else None, "early_order": early, "errors": rows}}
        return Finding(verdict=verdict, reason=reason, method="exact law", details=details)

    for tau in (study.tau / RUNG_RATIO**k for k in range(_RUNGS)):
        try:
            fine = errors[tau] = curve.at(tau)
        except (Unsupported, Unresolved):
            break
        if curve.nil(fine):
            return finding(Verdict.PASS, "the W1 error is at rounding level at all times")
        if (coarse := errors.get(tau * RUNG_RATIO)) is not None:
            early = math.log(coarse[:_EARLY].max() / fine[:_EARLY].max(), RUNG_RATIO)
            orders.append(math.log(coarse.max() / fine.max(), RUNG_RATIO))
            if orders[-1] > max(early - _SLACK, _SLACK):
                return finding(Verdict.PASS, f"the W1 error has order {orders[-1]:.1f} uniformly in time")
            if len(orders) >= 3 and max(map(abs, orders[-2:])) < _FLAT:
                where = f"{fine.max():.2g} of the target's spread at t = {times[int(fine.argmax())]:.3g}"
                verdict = Verdict.FAIL if fine.max() > study.margin else Verdict.PASS
                return finding(verdict, f"the W1 error from the diffusion's law stays at {where} as tau falls")
    if len(orders) < 2:
        return None
    reason = f"the W1 error has order {early:.1f} at first but {orders[-1]:.1f} over all times; try --claim w1=1"
    return finding(Verdict.INCONCLUSIVE, reason)
