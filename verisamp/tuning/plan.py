"""A step with its bound, its burn-in and the cost of that."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from verisamp.checks.case import Case
from verisamp.errors import Unsupported
from verisamp.registry import registry

from .cost import Cost
from .gauge import Gauge, Trial
from .quadrature import Quadrature
from .sampling import Sampling
from .search import largest_step

_BIAS_SHARE = 0.98  # of the tolerance; a bias that took it all would leave no end to the burn-in


@dataclass(frozen=True, kw_only=True)
class Plan:
    """At the step `tau`, the stationary distance is about `estimate` and at most `bound`.

    After `burn_in` steps from the start it is within `tolerance`, and one chain has then taken so many
    `gradients`, `values` of U and `seconds`. What could not be found is None, and `note` says why.
    """

    tolerance: float | None
    tau: float | None = None
    estimate: float | None = None
    bound: float | None = None
    burn_in: int | None = None
    gradients: float | None = None
    values: float | None = None
    seconds: float | None = None
    note: str = ""


def gauge_for(case: Case) -> Gauge:
    """The case's claim names the metric. Quadrature is taken where it reaches."""
    metric, method = registry().metrics[case.claim.kind], case.settings.method
    if method != "auto":
        return (Quadrature if method == "exact" else Sampling)(case, metric)
    try:
        return Quadrature(case, metric)
    except Unsupported as obstacle:
        try:
            return Sampling(case, metric)
        except Unsupported as other:
            raise Unsupported("; and ".join(dict.fromkeys(map(str, (obstacle, other))))) from None


def by_sampling(case: Case) -> Case:
    return replace(case, settings=replace(case.settings, method="sampled"))


def plan_for(gauge: Gauge, tolerance: float, trying: Callable[[float], None] = lambda tau: None) -> Plan:
    """At the largest step that is shown to meet the tolerance."""
    trial = largest_step(gauge, _BIAS_SHARE * tolerance, trying)
    if trial is None:
        return Plan(tolerance=tolerance, note=_why_none(gauge))
    plan = _costed(gauge, trial, tolerance)
    return replace(plan, note="; ".join(filter(None, [_why_no_larger(gauge, trial, tolerance), plan.note])))


def plan_at(gauge: Gauge, tau: float) -> Plan:
    """At a given step, with a tolerance a little above its bound."""
    trial = gauge.measure(tau)
    if trial.note:
        return Plan(tolerance=None, tau=tau, note=trial.note)
    return _costed(gauge, trial, trial.bound / _BIAS_SHARE)


def _costed(gauge: Gauge, trial: Trial, tolerance: float) -> Plan:
    plan, case = Plan(tolerance=tolerance, tau=trial.tau, estimate=trial.estimate, bound=trial.bound), gauge.case
    try:
        steps, note = _burn_in(gauge, trial, tolerance)
    except Unsupported as obstacle:
        return replace(plan, note=f"no burn-in was found: {obstacle}")
    key = "cost", trial.tau if case.sampler.black_box or case.sampler.dynamics == "pdmp" else None
    gradients, values, seconds = case.shared(key, lambda: Cost.of(case.motion, trial.tau)).times(steps).values()
    return replace(plan, burn_in=steps, gradients=gradients, values=values, seconds=seconds, note=note)


def _burn_in(gauge: Gauge, trial: Trial, tolerance: float) -> tuple[int, str]:
    """Chains can start where no grid holds the start: at a point, far away, or by a wall."""
    try:
        return gauge.burn_in(trial, tolerance), ""
    except Unsupported as obstacle:
        if isinstance(gauge, Sampling) or gauge.metric.name != "w1":
            raise
        steps = Sampling(gauge.case, gauge.metric).burn_in(trial, tolerance)
        return steps, f"the burn-in is an estimate from chains, because {obstacle}"


def _why_none(gauge: Gauge) -> str:
    best = min(gauge.trials, key=lambda trial: (trial.bound, trial.tau), default=None)
    if best is None:
        return "the budget ran out before any step was tried; raise --budget"
    if best.note:
        return f"nothing was shown at steps down to {best.tau:g}: {best.note}"
    found = f"the least bound was {best.bound:.3g}, at tau = {best.tau:g}"
    if best.noise > best.bound / 2:
        advice = "; or check the claim invariant, which this sampler should meet" * gauge.unbiased
        return f"{found}, and is mostly noise; raise --budget, or loosen the tolerance{advice}"
    if best.estimate == 0:
        return f"{found}, and is the rounding level; loosen the tolerance"
    if not gauge.affords(best.tau / 2, best.effort):
        return f"{found}, and the budget allows no smaller step; raise --budget"
    below = max((trial for trial in gauge.trials if trial.tau < best.tau), key=lambda trial: trial.tau, default=None)
    if below and below.note:
        return f"{found}; at tau = {below.tau:g} nothing is shown: {below.note}"
    return f"{found}; the bias does not seem to vanish with the step"


def _why_no_larger(gauge: Gauge, trial: Trial, tolerance: float) -> str:
    """Nothing, if it is the bias that limits the step."""
    if trial.tau >= gauge.ceiling:
        return "no bias limits the step; a longer one would move the chain little further"
    if trial.noise > tolerance / 2:
        return "noise takes up most of the bound, so a larger step may do; raise --budget"
    above = min((t for t in gauge.trials if t.tau > trial.tau), key=lambda t: t.tau, default=None)
    if trial.bound > (1 - 2 * gauge.precision) * _BIAS_SHARE * tolerance:
        return ""
    if above is None or above.tau > trial.tau * (1 + 2 * gauge.precision):
        return "the search was cut short, so a larger step may do; raise --budget"
    return above.note and f"at tau = {above.tau:g} nothing is shown: {above.note}"
