"""The `invariant` claim: chains that start from the target keep its law.

Each feature's paired change D, from start to end, must have mean 0. The bias that a mean implies for the
stationary law is E[D] / (E[D^2] / 2), in standard deviations of the feature.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.engine import GROUPS, Tally
from verisamp.estimators.features import Features
from verisamp.estimators.motion import Motion, NotFinite
from verisamp.model.result import Finding, Verdict
from verisamp.stats.estimates import Estimates
from verisamp.trace import Array

from .case import Case
from .staging import stages

# Skewed and not Gaussian; correlated and ill-scaled; bounded.
TARGETS = ("skewed", "gaussian:d=3,condition=9,correlation=0.6", "truncated")

MARGIN = 0.05
FORGOTTEN = 0.6  # a run bounds the bias only once every feature's autocorrelation is below this
_FIRST_CHAINS = 4096
_MIN_UNITS = 32
_SHORT_RUNS = 1, 5  # some faults fade in a long run, and a reused draw shows only after the first step


@dataclass
class _Run:
    """Chains of some length at one step size. One that is `bounding` must come inside the margin."""

    tau: float
    steps: int
    bounding: bool
    point: dict[str, Any] | None = None


def check_invariance(case: Case) -> Finding:
    try:
        return _check(case)
    except NotFinite as fault:
        return _finding(case, Verdict.FAIL, str(fault), [])


def _check(case: Case) -> Finding:
    motion, margin = case.motion, case.settings.margin or MARGIN
    taus = sorted(case.settings.taus, reverse=True) or _steps(motion)
    if all(np.array_equal(*motion.trial(tau, _SHORT_RUNS[-1])) for tau in taus):
        reason = f"the chain is frozen: no chain moved at tau = {taus[-1]:.3g}, so invariance says nothing"
        return _finding(case, Verdict.INCONCLUSIVE, reason, [])
    if case.sampler.black_box and _shares_stream(case, taus[0]):
        return _finding(case, Verdict.FAIL, "its chains share one random stream: from equal starts they move alike", [])

    runs, unsettled, alpha = [], None, case.settings.alpha / (3 * len(taus))
    worst: tuple[float, float, tuple[float, float]] = (0, 0, (0, 0))
    for run in _runs(case, taus):
        runs.append(run)
        if run.steps == 0:
            unsettled = unsettled or f"the chain does not forget its start at tau = {run.tau:.3g} in the time allowed"
            continue
        verdict, estimates, place, level = _test(case, run, alpha, margin)
        bias, interval = float(estimates.mean[place]), estimates.interval(level, place)
        if verdict == Verdict.FAIL:
            reason = f"{motion.features.deviation(*place, bias)} at tau = {run.tau:.3g} (in runs of length {run.steps})"
            return _finding(case, verdict, reason, runs, bias, interval)
        if run.bounding and verdict == Verdict.INCONCLUSIVE:
            unsettled = unsettled or (
                f"at tau = {run.tau:.3g} the bias of {motion.features.name(*place)} lies in "
                f"[{interval[0]:.2g}, {interval[1]:.2g}], neither clear of 0 nor inside the margin {margin:g}"
            )
        if run.bounding:
            worst = max(worst, (float(estimates.bounds(level)[place]), bias, interval))
    if unsettled:
        return _finding(
            case, Verdict.INCONCLUSIVE, f"{unsettled}; raise --budget or --margin, or give another --tau", runs
        )
    steps = " and ".join(f"{run.tau:.3g}" for run in runs if run.bounding)
    reason = f"no feature's bias exceeds {worst[0]:.2g} standard deviations, at tau = {steps}"
    return _finding(case, Verdict.PASS, reason, runs, *worst[1:])


def _steps(motion: Motion) -> list[float]:
    """The step that moves chains furthest, a quarter of it, and a far smaller one: faults grow with tau, or fade."""

    def mobility(tau: float) -> float:
        return float(motion.mobility(*motion.trial(tau))[:2].mean())

    rate = motion.population.fastest
    tau = 2.0 ** round(math.log2(0.5 * min(1 / rate, rate**-0.5)))
    here, above = mobility(tau), mobility(2 * tau)
    if here == above > 0:  # tau plays no part
        return [tau]
    factor = 2 if above > 1.1 * here else 0.5
    for _ in range(30):
        if factor > 1 and here > 0.6:
            break
        there = mobility(factor * tau)
        if there <= 1.1 * here and here > 0:
            break
        tau, here = factor * tau, there
    # Where even a small step moves far, as for NUTS, a smaller one only costs more.
    return [tau, tau / 4] + [tau / 32] * (mobility(tau / 4) < 0.7 * here)


def _runs(case: Case, taus: list[float]) -> Iterator[_Run]:
    """The short runs come first, being quickest to show a fault. A run of no steps stands for one that is too long."""
    for tau in taus:
        yield from (_Run(tau, steps, False) for steps in _SHORT_RUNS)
    for tau in taus if case.settings.taus else taus[:2]:
        lag = case.motion.lag(tau, FORGOTTEN, 1024, case.can_afford, signed=True)
        yield _Run(tau, 0 if lag is None else max(lag, 2), True)


def paired_changes(features: Features, before: Array, after: Array) -> Array:
    change = features(after) - features(before)
    return np.stack([change, change * change / 2])


def implied_biases(changes: Tally) -> np.ndarray:
    """Replicates, from the sums of `paired_changes`."""
    return changes.replicates[:, 0] / np.maximum(changes.mean[1], 1e-12)


def _test(case: Case, run: _Run, alpha: float, margin: float) -> tuple[Verdict, Estimates, tuple[int, int], float]:
    features, walk = case.motion.features, case.motion.walk(run.tau)
    for stage in stages(case, alpha, max(_FIRST_CHAINS // walk.walkers, _MIN_UNITS)):
        seed = case.seed("invariance", run.tau, run.steps, run.bounding, stage.number)
        starts = case.population.starts(stage.size * walk.walkers, seed)
        changes = walk.tally(lambda x, end: paired_changes(features, x, end), starts, stage.size, run.steps, seed)
        if not np.isfinite(changes.sums).all():
            raise NotFinite(f"{case.sampler.name} returns NaN for some chains at tau = {run.tau:.3g}")
        estimates = Estimates.of(case.motion.pooled(implied_biases(changes), run.tau))
        # Where few chains move at all, the groups' means are far from normal, and prove nothing.
        trusted = np.count_nonzero(changes.sums[:, 1].any(axis=(1, 2))) >= min(stage.size, GROUPS) * 0.99
        witness = estimates.witness(stage.alpha) if trusted else None
        place = witness or estimates.worst(stage.alpha)
        run.point = {
            "chains": stage.size * walk.walkers,
            "bias": estimates.mean[place],
            "error": estimates.error[place],
        }
        if witness is not None:
            return Verdict.FAIL, estimates, place, stage.alpha
        suspicious = trusted and estimates.is_suspicious(stage.alpha)
        if not suspicious and (not run.bounding or (trusted and estimates.bounds(stage.alpha).max() <= margin)):
            return Verdict.PASS, estimates, place, stage.alpha
        stage.growth = max(4 if suspicious else 1.5, estimates.shortfall(stage.alpha, margin) * run.bounding)
    return Verdict.INCONCLUSIVE, estimates, place, stage.alpha


def _shares_stream(case: Case, tau: float) -> bool:
    """From one start, chains coincide by chance as often across two calls as within one, unless they share noise."""
    walk, count = case.motion.walk(tau), 64
    starts = np.tile(case.population.pilot[: walk.walkers], (count, 1))
    within = across = 0.0
    for attempt in range(8):
        first, second = (
            walk.positions(starts, len(starts), 3, case.seed("streams", attempt, call)).reshape(count, -1)
            for call in (0, 1)
        )
        others = ~np.eye(count, dtype=bool)
        within += ((first[:, None] == first).all(axis=2) & others).any(axis=1).mean() / 8
        across += ((first[:, None] == second).all(axis=2) & others).any(axis=1).mean() / 8
        if within == 0 and attempt:
            break
    return within - across > 0.5


def _finding(
    case: Case,
    verdict: Verdict,
    reason: str,
    runs: list[_Run],
    bias: float | None = None,
    interval: tuple[float, float] | None = None,
) -> Finding:
    return Finding(
        verdict=verdict,
        reason=reason + case.population.basis,
        method="sampled: paired changes",
        expected=0.0,
        estimate=bias,
        interval=interval,
        margin=case.settings.margin or MARGIN,
        points=[{"tau": run.tau, "steps": run.steps} | run.point for run in runs if run.point],
    )
