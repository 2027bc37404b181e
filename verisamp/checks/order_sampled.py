"""Decides an order from simulated chains, in any dimension, by the cheapest estimator that is valid."""

from dataclasses import replace
from typing import Any

import numpy as np

from verisamp.engine import generator
from verisamp.errors import Unsupported
from verisamp.estimators.motion import NotFinite, Pace
from verisamp.model.claim import MAX_ORDER
from verisamp.model.metric import Metric
from verisamp.model.result import Finding, Verdict
from verisamp.stats.estimates import Estimates

from .case import Case
from .flow_order import FlowSeries, has_inexact_flow
from .invariance import check_invariance
from .local_error import local_error
from .series import HorizonSeries, LocalSeries, Series, SlowMixing, StationarySeries, Terms
from .staging import stages
from .wording import term

MARGIN = 0.015
_MAX_HALVINGS = 6
_SPARE = 1.25  # a stage that just falls short is wasted, so each is sized with this to spare


def check_by_sampling(case: Case, metric: Metric) -> Finding:
    if not metric.sampled:
        raise Unsupported(f"the order of {metric.name} cannot be told from the means of features")
    order, margin = (case.claim.value or 0) / metric.power, case.settings.margin or MARGIN
    if case.sampler.dynamics == "pdmp" and not has_inexact_flow(case):
        return _as_exact(case)
    try:
        pace = case.shared("pace", case.motion.pace)
        if pace.rejects and case.claim.horizon is None:
            finding = _as_exact(case)
            if finding.verdict != Verdict.FAIL or pace.power is None:
                return finding
        # kl=4 and w1=2 ask the same of the features. Sharing the answer only lowers the chance of a false FAIL.
        outcome = case.shared((order, case.claim.horizon), lambda: _decide(case, _series(case, pace, order, margin)))
    except NotFinite as fault:
        return Finding(verdict=Verdict.FAIL, reason=str(fault), method="sampled", expected=case.claim.value)
    except SlowMixing as obstacle:
        reason = f"{obstacle}; raise --budget, or try an easier target"
        return Finding(verdict=Verdict.INCONCLUSIVE, reason=reason, method="sampled", expected=case.claim.value)
    return _in_terms_of(metric, case, pace, outcome)


def _series(case: Case, pace: Pace, order: float, margin: float) -> Series:
    if case.claim.horizon is not None:
        return HorizonSeries(case, pace, order, margin)
    if case.sampler.dynamics == "pdmp":
        return FlowSeries(case, pace, order, margin)
    memoryless = not pace.persistent if case.sampler.black_box else case.motion.walk(pace.unit).chain.memoryless
    local = memoryless and not pace.rejects and not _meets_wall(case) and _noise_is_shared(case, pace)
    return (LocalSeries if local else StationarySeries)(case, pace, order, margin)


def _meets_wall(case: Case) -> bool:
    """A defect's series in tau misses the rare chains that hit a wall."""
    pilot = case.population.pilot
    nudged = pilot + 0.3 * pilot.std(axis=0) * generator("walls").standard_normal(pilot.shape)
    return case.U.support is not None or not np.isfinite(case.U.value(nudged)).all()


def _noise_is_shared(case: Case, pace: Pace) -> bool:
    """Whether one seed gives the same noise at different steps, as it does unless a black box ignores it."""
    (starts, first), (_, second) = (case.motion.trial(pace.unit * share) for share in (1e-3, 2e-3))
    return bool(np.corrcoef((first - starts).ravel(), (second - starts).ravel())[0, 1] > 0.9)


def _as_exact(case: Case) -> Finding:
    """A sampler that rejects, or follows its process exactly, has every order if it is invariant."""
    if case.claim.horizon is not None:
        raise Unsupported(f"no reference scheme follows the dynamics of {case.sampler.name}")
    settings = replace(case.settings, alpha=case.settings.alpha / 2, margin=case.settings.margin or 2 * MARGIN)
    finding = case.shared("as exact", lambda: check_invariance(replace(case, settings=settings)))
    if finding.verdict == Verdict.PASS and case.claim.kind != "weak":
        raise Unsupported(
            f"no bias shows at all, but sampling cannot bound {case.claim.kind} here; check invariant or weak"
        )
    if (
        finding.verdict == Verdict.FAIL
        and case.sampler.dynamics != "pdmp"
        and case.shared("pace", case.motion.pace).power is None
    ):
        reason = f"{finding.reason}; but its steps do not shrink with tau, so no order can be measured. Check invariant"
        finding = replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason)
    details = {"exact": finding.verdict == Verdict.PASS}
    return replace(finding, expected=case.claim.value, estimate=None, interval=None, details=details)


def _decide(case: Case, series: Series) -> Finding:
    """The verdict on the features' biases, with `estimate` as the order of the bias."""
    halvings, terms = 0, None
    for stage in stages(case, case.settings.alpha / (2 if series.pace.rejects else 1), series.first_size):
        try:
            terms = series.terms(series.top / 2**halvings, stage.size, case.seed("order", stage.number))
        except NotFinite:
            if (halvings := halvings + 1) > _MAX_HALVINGS:
                raise
            stage.growth = 1
            continue
        alpha, floor = stage.alpha / len(terms.estimates), terms.floor
        margins = {j: series.margin * (1 if j.is_integer() else series.half_power_slack) for j in terms.estimates}
        if (found := _leading_term(terms, alpha)) is not None:
            return _finding(Verdict.FAIL, series, terms, alpha, *found)
        power = max(terms.estimates, key=lambda j: terms.estimates[j].bounds(stage.alpha).max() / margins[j])
        worst = terms.estimates[power].worst(stage.alpha)
        inside = (
            terms.estimates[power].bounds(stage.alpha)[worst] + floor * (floor > series.margin / 2) <= margins[power]
        )
        if inside and not any(estimates.is_suspicious(alpha, floor) for estimates in terms.estimates.values()):
            return _finding(Verdict.PASS, series, terms, alpha, power, worst)
        if halvings < _MAX_HALVINGS and any(e.is_unsteady(margins[j]) for j, e in terms.estimates.items()):
            halvings, stage.growth = halvings + 1, 1
        else:
            # Where the steps had to be halved, the fit's own error still takes a part of the margin.
            spare = _SPARE ** (2 if halvings else 1)
            stage.growth = max(2, *(spare * e.shortfall(stage.alpha, margins[j]) for j, e in terms.estimates.items()))
    if terms is None:
        raise SlowMixing("the budget ran out before a stable step was found")
    return _finding(Verdict.INCONCLUSIVE, series, terms, alpha, power, worst)


def _leading_term(terms: Terms, alpha: float) -> tuple[float, tuple[int, int]] | None:
    """A term also leaks into the fits for its neighbours, where it drifts with the steps. The steadiest is named."""
    found = {j: place for j, e in terms.estimates.items() if (place := e.witness(alpha, terms.floor)) is not None}

    def unsteadiness(j: float) -> tuple[bool, float]:
        estimates: Estimates = terms.estimates[j]
        doubt = max(estimates.drift[found[j]] - 3 * estimates.drift_error[found[j]], 0)
        return doubt > 0.1 * abs(estimates.mean[found[j]]), j + 100 * (not j.is_integer())

    return next(((j, found[j]) for j in sorted(found, key=unsteadiness)), None)


def _finding(
    verdict: Verdict, series: Series, terms: Terms, alpha: float, power: float, place: tuple[int, int]
) -> Finding:
    estimates, unit = terms.estimates[power], series.pace.unit
    coefficient, (low, high) = float(estimates.mean[place]), estimates.interval(alpha, place)
    feature, order = series.features.name(*place), max(power, 0) if verdict == Verdict.FAIL else series.order
    margin = f"the margin {series.margin:g}"
    if verdict == Verdict.FAIL:
        reason = f"the bias of {feature} has {term(power, coefficient / unit**order)}, in standard deviations"
    elif verdict == Verdict.PASS:
        reason = f"no feature's bias has a term of order below {series.order:g} that exceeds {margin}"
    else:
        reason = f"the term of order {max(power, 0):g} in {feature} lies in [{low:.2g}, {high:.2g}], which is neither "
        reason += f"clear of 0 nor inside {margin}; raise --budget or --margin"
    details: dict[str, Any] = {"feature": feature, "power": power, "coefficient": coefficient, "unit": unit}
    return Finding(
        verdict=verdict,
        reason=reason + series.case.population.basis,
        method=series.method,
        estimate=None if verdict == Verdict.INCONCLUSIVE else order,
        margin=series.margin,
        points=terms.points,
        details=details | {"coefficient_interval": (low - terms.floor, high + terms.floor)},
    )


def _in_terms_of(metric: Metric, case: Case, pace: Pace, finding: Finding) -> Finding:
    """Restate a finding on the features as one on the claim's metric."""
    claimed, name = case.claim.value or 0, case.claim.kind
    finding, order = replace(finding, expected=claimed), (finding.estimate or 0) * metric.power
    if finding.verdict == Verdict.FAIL:
        reason = f"{finding.reason}; so {name} has order {order:g}, not {claimed:g}"
        return replace(
            finding, reason=reason, estimate=order, interval=(order - metric.power / 2, order + metric.power / 2)
        )
    if finding.verdict == Verdict.INCONCLUSIVE:
        return finding
    doubt = f"sampling cannot confirm an order above {order:g} here" if order < claimed else None
    if doubt is None and name != "weak":
        doubt = case.shared(
            ("local error", order / metric.power, case.claim.horizon), lambda: _doubt(case, pace, finding)
        )
    if doubt is not None:
        reason = f"{finding.reason}, but {doubt}; try a target with d <= 2, or the claim weak={order / metric.power:g}"
        return replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason, estimate=None)
    return replace(finding, estimate=order, interval=(order, MAX_ORDER), details=finding.details | {"at_least": True})


def _doubt(case: Case, pace: Pace, finding: Finding) -> str | None:
    try:
        error = local_error(case, pace, finding.estimate or 0)
    except Unsupported as obstacle:
        return f"features alone do not bound a distance, and the local error cannot be measured: {obstacle}"
    if error <= (finding.margin or MARGIN):
        return None
    return f"the local error at single points has a lower order (size {error:.2g}), which features can miss"
