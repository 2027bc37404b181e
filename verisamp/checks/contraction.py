"""`contracts`: chains forget where they began, at an exponential rate that theory can be held against."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verisamp.errors import Unsupported
from verisamp.estimators.coupled_decay import Diverged, OutOfTime
from verisamp.model.result import Finding, Verdict
from verisamp.stats.rates import Rate

from .case import Case
from .known_rates import guaranteed_rate
from .measured_rate import Measurement, Remembers, measurements
from .rate_in_time import error_in_time
from .rate_limit import rate_limit
from .rate_study import Broken, Study
from .stated_rate import StatedRate

# A skewed target, one with a barrier, and a rotated one that no grid holds.
TARGETS = ("skewed", "double-well", "logcosh:d=3,rotated=true")

_METHODS = {"reflection": "reflection coupling", "synchronous": "synchronous coupling", "none": "relaxation"}
_MAX_WORK = 1e7  # of a pair over one relaxation time; past this a known kernel gap is not also simulated
_MIN_STEPS = 4  # in a window; over fewer, the diffusion's mode is too unlike the kernel's to show the kernel's gap
_PRECISION_WORK, _PRECISION_UNITS = 1e10, 1 << 14
_STATED_EFFORT = 16


def check_contraction(case: Case) -> Finding:
    if case.sampler.dynamics == "pdmp":
        raise Unsupported(f"{case.sampler.name} is a PDMP, whose rate is not one of contraction; try --claim mixes")
    if case.U.periodic:
        raise Unsupported(f"{case.U.name} lives on a torus, and the couplings and gaps are those of flat space")
    study = Study(case)
    if study.overdamped and study.known.has_no_gap:
        raise Unsupported(study.known.missing["gap"])
    try:
        if case.settings.method == "exact" and (case.claim.value or study.exact_rate(study.tau) is None):
            raise Unsupported("quadrature gives neither this kernel's gap nor a worst start; try --method auto")
        own = (study.tau,)
    except Broken as witness:
        return Finding(verdict=Verdict.FAIL, reason=str(witness), method="relaxation", expected=case.claim.value)
    taus = case.settings.taus or own
    findings = [_at_step(study, tau, case.settings.alpha / len(taus)) for tau in taus]
    if case.claim.value is None and study.overdamped:
        findings += _against_diffusion(study)
    return _combined(findings)


def _against_diffusion(study: Study) -> Iterator[Finding]:
    limit = rate_limit(study)
    if limit is not None:
        yield limit
    if (limit is None or limit.verdict != Verdict.FAIL) and (in_time := error_in_time(study)) is not None:
        yield in_time


def _combined(findings: list[Finding]) -> Finding:
    """The worst verdict, with its reasons. The numbers are those measured first, unless others witness a FAIL."""
    verdict = next(verdict for verdict in Verdict if any(found.verdict == verdict for found in findings))
    deciding = [found for found in findings if found.verdict == verdict]
    lead = deciding[0] if verdict == Verdict.FAIL and deciding[0].estimate is not None else findings[0]
    return replace(
        lead,
        verdict=verdict,
        reason="; ".join(found.reason for found in deciding),
        points=[point for found in findings for point in found.points],
        details={key: value for found in reversed(findings) for key, value in found.details.items()},
    )


def _at_step(study: Study, tau: float, alpha: float) -> Finding:
    case, at = study.case, f"at tau = {tau:.3g}"
    exact = study.exact_rate(tau)
    if exact is not None and (found := _from_kernel(study, tau, *exact)) is not None:
        return found
    try:
        if case.claim.value is None:
            return _forgets(study, tau, alpha)
        return _stated(study, tau, case.claim.value, alpha)
    except Diverged as reason:
        # At a step of our own choosing, that says nothing against smaller ones.
        verdict, advice = (Verdict.FAIL, "") if case.settings.taus else (Verdict.INCONCLUSIVE, "; try a smaller --tau")
        return Finding(verdict=verdict, reason=f"{at}, {reason}{advice}")
    except Remembers as reason:
        return Finding(verdict=Verdict.INCONCLUSIVE, reason=f"{at}, {reason}; try another --tau, or an easier target")
    except OutOfTime:
        return Finding(verdict=Verdict.INCONCLUSIVE, reason=f"{at}, the rate needs a larger --budget or --margin")


def _from_kernel(study: Study, tau: float, rate: float, error: float) -> Finding | None:
    """The finding, if the kernel's gap is enough for one: it refutes a stated rate, or chains would not show it."""
    stated, reason = study.case.claim.value, f"at tau = {tau:.3g} the kernel's spectral gap is {rate:.4g}"
    unseen = study.hidden_gap is not None or study.pairs(tau).cost > _MAX_WORK * rate * tau
    if stated is not None and rate + error < stated * (1 - study.margin):
        verdict, reason = Verdict.FAIL, f"{reason}, so no pair that differs in its slowest mode contracts at {stated:g}"
    elif stated is None and (study.case.settings.method == "exact" or unseen):
        verdict = Verdict.PASS
    else:
        return None
    theory = _theory(study, tau, rate)
    return Finding(
        verdict=verdict,
        reason=reason,
        method="kernel gap",
        expected=stated or theory["gap"],
        estimate=rate,
        interval=(rate - error, rate + error),
        margin=study.margin,
        details=theory,
    )


def _forgets(study: Study, tau: float, alpha: float) -> Finding:
    def enough(measured: Measurement) -> bool:
        value, low, high = measured.sustained(measured.slowest, caution=1)
        narrow = high - low <= 4 * study.margin * value
        return measured.forgotten and (narrow or not _worth_more(measured))

    measured = next(filter(enough, measurements(study, tau, alpha)))
    found, rate = _described(study, tau, measured), measured.rate
    exact, bound, slack = (found.details[key] for key in ("exact_rate", "lower_bound", "slack"))
    reason = f"at tau = {tau:.3g}, {measured.name} is forgotten at the rate {_in_words(rate)}"
    reason += f", the exact rate is {exact:.4g}" if exact else ""
    reason += f", and the lower bound {bound:.3g} has a slack of {slack:.3g} times" if bound else ""
    steps = measured.decay.steps[measured.window[-1]] - measured.decay.steps[measured.window[0]]
    comparable = exact and study.gap and measured.slowest == 0 and steps >= _MIN_STEPS
    if comparable and not rate.low / (1 + study.margin) <= exact <= rate.high / (1 - study.margin):
        # Both come from the sampler's own step, so their quarrel is no witness against it.
        reason += ": simulation and quadrature disagree; try another --seed or a smaller --tau"
        return replace(found, verdict=Verdict.INCONCLUSIVE, reason=reason)
    return replace(found, reason=reason, expected=exact or found.details["gap"])


def _stated(study: Study, tau: float, stated: float, alpha: float) -> Finding:
    claim, stages = StatedRate(study, tau, stated * (1 - study.margin)), measurements(study, tau, alpha / 2)
    measured = next(stages)
    elsewhere = list(claim.from_elsewhere(measured.decay.steps[measured.window[1]], alpha / 2))
    while (bulk := claim.from_bulk(measured)).verdict == Verdict.INCONCLUSIVE and _worth_more(measured, _STATED_EFFORT):
        if any(origin.verdict == Verdict.FAIL for origin in elsewhere):
            break
        measured = next(stages)
    worst = min([bulk, *elsewhere], key=lambda origin: (list(Verdict).index(origin.verdict), origin.rate.value))
    value, low, high = worst.rate
    what = "reach infinity or NaN" if high == -math.inf else f"close at the rate {_in_words(worst.rate)}"
    outcome = {
        Verdict.PASS: f"; none slower were found, against the stated {stated:g}",
        Verdict.FAIL: f", against the stated rate {stated:g}",
        Verdict.INCONCLUSIVE: f", and are not shown to keep up {stated:g}; try a lower rate, or another --tau",
    }
    found = _described(study, tau, measured)
    rows = [{"from": origin.where, "verdict": origin.verdict, **origin.rate._asdict()} for origin in (bulk, *elsewhere)]
    return replace(
        found,
        verdict=worst.verdict,
        reason=f"at tau = {tau:.3g}, chains from {worst.where} {what}{outcome[worst.verdict]}",
        expected=stated,
        estimate=value,
        interval=(low, high),
        details=found.details | {"starts": rows},
    )


def _worth_more(measured: Measurement, effort: int = 1) -> bool:
    """Whether a further stage is cheap enough to take for precision alone."""
    decay = measured.decay
    return decay.units * decay.work < effort * _PRECISION_WORK and decay.units < effort * _PRECISION_UNITS


def _in_words(rate: Rate) -> str:
    return "{:.4g} ({:.4g} to {:.4g})".format(*(round(number, 12) + 0.0 for number in rate))


def _described(study: Study, tau: float, measured: Measurement) -> Finding:
    """The measured rate and its curve, beside what theory says of them."""
    rate, coupling = measured.rate, measured.decay.pairs.coupling
    theory = _theory(study, tau, rate.value)
    bounds = {name: (1.0, theory[key]) for name, key in (("exact", "exact_rate"), ("gap", "gap")) if theory[key]}
    if coupling == "reflection" and theory["lower_bound"] and study.known.eberle:
        bounds["eberle"] = study.known.eberle.prefactor, theory["lower_bound"]
    return Finding(
        verdict=Verdict.PASS,
        reason="",
        method=_METHODS[coupling],
        estimate=rate.value,
        interval=(rate.low, rate.high),
        margin=study.margin,
        points=measured.points(bounds),
        details=theory | {"observable": measured.name, "pairs": measured.decay.units},
    )


def _theory(study: Study, tau: float, rate: float) -> dict[str, Any]:
    """The lower bound is the rate guaranteed at this step size where that is known, and else the diffusion's."""
    exact, eberle = study.exact_rate(tau), study.known.eberle if study.overdamped else None
    c = eberle.rate if eberle else None
    c_tau = guaranteed_rate(study.pairs(tau).walk.chain, eberle) if eberle and exact else None
    bound = c if c_tau is None else c_tau if c_tau > 0 else None
    return {
        "tau": tau,
        "exact_rate": exact and exact[0],
        "gap": study.gap and study.gap.rate,
        "eberle_c": c,
        "guaranteed_rate": c_tau,
        "lower_bound": bound,
        "slack": bound and rate / bound,
    }
