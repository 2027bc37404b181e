"""`mixes`: a PDMP or a kinetic sampler forgets its start, and does so at the rates of the process that it declares.

Chains start in stationarity. What is known exactly is tested two-sided, and the hypocoercivity bound one-sided.
Whatever a look leaves unsettled is measured again on fresh chains: for twice as long, or more of them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from verisamp.engine import GROUPS
from verisamp.errors import Unsupported
from verisamp.estimators.autocorrelation import FIRST_TICKS, Correlator
from verisamp.estimators.clocks import Clocks
from verisamp.estimators.paths import Paths
from verisamp.model.result import Finding, Verdict
from verisamp.stats.stages import share
from verisamp.theory.process import Process

from .case import Case
from .exact_mixing import exact_bounce_rate, exact_curves
from .hypocoercivity import friction_is_assumed, hypocoercivity_constants, process_of
from .mixing_evidence import Evidence, Measurement, Theory

# On a round Gaussian much is known exactly, and a missing refreshment shows. The other has no symmetry at all.
TARGETS = ("gaussian:d=2", "skewed:d=2,rotated=true")
MARGIN = 0.1

_METHOD = "paths"
_FIRST_CHAINS, _MOST_CHAINS, _MOST_TICKS = 2048, 1 << 23, 1 << 22
_GROWTH = 2, 12  # the least and the most, in chains from one look to the next
_FINER = 1, 4, 16, 64, 256  # cuts of an inexact step
_PERSISTS = 0.3  # an error of first order in the step falls to a quarter with each cut


def check_mixing(case: Case) -> Finding:
    process = process_of(case.sampler, case.U)
    paths, theory = Paths.of(case.sampler, process, case.population), _theory(case, process)
    if not _starts_stationary(paths, theory):
        reason = f"the init of {case.sampler.name} must draw v from its stationary law, and does not"
        return Finding(verdict=Verdict.INCONCLUSIVE, reason=reason, method=_METHOD)
    finding = _judge(case, theory, paths)
    if finding.verdict == Verdict.FAIL and friction_is_assumed(case.sampler):
        reason = f"{finding.reason}, if its friction is 1; to have another checked, give it a field `friction`"
        return replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason)
    return finding


def _theory(case: Case, process: Process | None) -> Theory:
    exact = process is None or process.exact
    margins = case.settings.margin or MARGIN, 0.5 if not exact else 0.01 if case.U.has_draws else 0.1
    theory = Theory(process, exact, *margins)
    if process is not None:
        theory = replace(theory, curves=exact_curves(process, case.U), bounce_rate=exact_bounce_rate(process, case.U))
    try:
        return replace(theory, bound=hypocoercivity_constants(case.sampler, case.U))
    except Unsupported as reason:
        return replace(theory, caveat=f"no bound applies: {reason}")


def _starts_stationary(paths: Paths, theory: Theory) -> bool:
    """A coarse test of the first velocities: their mean is 0, and for a kinetic step their variance is 1 / beta."""
    v = paths.phase(paths.begin(np.resize(paths.U.probes, (1024, paths.U.dim)), 0))[1]
    square = np.mean(v**2)
    return bool(np.max(v.mean(axis=0) ** 2) < square / 16 and (theory.exact or 0.7 < square / paths.m2 < 1.4))


def _judge(case: Case, theory: Theory, paths: Paths) -> Finding:
    """An inexact step is at fault only if cutting it does not cut the defect."""
    looks, suspects = itertools.count(1), dict[str, float]()
    for finer in _FINER:
        if finer > 1:
            paths = Paths.of(case.sampler, theory.process, case.population, finer)
        evidence, obstacle = _gather(case, theory, paths, looks)
        if name := evidence.conserved(case.U.dim):
            over = f"along each of {evidence.seen.chains} paths of length {evidence.seen.horizon:g}"
            return _finding(Verdict.FAIL, f"{name} is conserved {over}, so the process cannot mix", evidence, paths)
        if case.U.has_walls and not (evidence.finite or theory.exact):
            raise Unsupported(f"{case.sampler.name} passes through the walls of {case.U.name}")
        if obstacle:
            return _finding(Verdict.INCONCLUSIVE, f"{evidence.doubt}; {obstacle}", evidence, paths)
        if evidence.settled:
            return _passed(case, evidence, paths)
        for m in evidence.refuted:
            if theory.exact or m.defect - m.radius > _PERSISTS * suspects.get(m.label, np.inf):
                at = "" if theory.exact else f"; that did not shrink as tau fell to {paths.chain.tau:.2g}"
                return _finding(Verdict.FAIL, f"{m}{at}", evidence, paths, m)
        suspects = {m.label: m.defect + m.radius for m in evidence.refuted}
        if theory.exact or not case.can_afford():
            break
    return _finding(Verdict.INCONCLUSIVE, f"{evidence.doubt}, at tau = {paths.chain.tau:.2g}", evidence, paths)


def _gather(case: Case, theory: Theory, paths: Paths, looks: Iterator[int]) -> tuple[Evidence, str | None]:
    """Look until the evidence speaks one way or the other, or else say what stands in the way."""
    correlator, clocks = Correlator(paths), theory.process and Clocks(paths, theory.process)
    chains, ticks, clocked, seen, rates = _FIRST_CHAINS, FIRST_TICKS, _FIRST_CHAINS, None, None
    while True:
        began, look = case.seconds, next(looks)
        seen = seen or correlator.measure(chains, ticks, case.seed("correlations", look))
        rates = rates or (clocks.rates(clocked, case.seed("clocks", look)) if clocks else None)
        evidence = Evidence(theory, seen, rates, share(case.settings.alpha, look))
        if evidence.settled or evidence.refuted or not evidence.finite or evidence.conserved(case.U.dim):
            return evidence, None
        growth, clock_growth = np.clip(evidence.shortfalls, *_GROWTH)
        if not evidence.timed:
            clocked, rates = _grown(clocked, clock_growth), None
        if not evidence.decorrelated:
            chains, ticks = (chains, 2 * ticks) if evidence.cut_short else (_grown(chains, growth), ticks)
            seen = None
        if max(chains, clocked) > _MOST_CHAINS or ticks > _MOST_TICKS:
            return evidence, "try a wider margin, or an easier target"
        # The first look is mostly compilation, and says little of what the next will take.
        if not case.can_afford(cost := (2 if evidence.cut_short else growth) * (case.seconds - began) * (look > 1)):
            return evidence, f"the next stage needs a budget of about {np.ceil(case.seconds + cost):g} s"


def _grown(chains: int, growth: float) -> int:
    return GROUPS * math.ceil(chains * growth / GROUPS)


def _passed(case: Case, evidence: Evidence, paths: Paths) -> Finding:
    theory = evidence.theory
    reason = f"the autocorrelations are below {theory.margin:g} by t = {evidence.seen.horizon / 2:g}"
    if theory.process is None and hasattr(case.sampler.code, "refresh_rate"):
        mend = "to have its refresh_rate checked, give it a method process(U) that returns a vs.Process"
        return _finding(Verdict.INCONCLUSIVE, f"{reason}; {mend}", evidence, paths)
    if exact := sum(m.exact is not None for m in evidence.measurements):
        reason += f", and {exact} measurements match their exact values"
    if bound := theory.bound:
        reason += f"; {bound['theorem']} bounds the IACT by {bound['iact_bound']:.0f}, a slack of {evidence.slack:.0f}x"
    return _finding(Verdict.PASS, reason + case.population.basis, evidence, paths)


def _finding(
    verdict: Verdict, reason: str, evidence: Evidence, paths: Paths, witness: Measurement | None = None
) -> Finding:
    """The estimate is the witness, or else the IACT of the energy, which shows a slowdown most surely."""
    theory, seen = evidence.theory, evidence.seen
    shown = witness or [m for m in evidence.measurements if m.quantity == "IACT"][-1]
    details: dict[str, Any] = {"estimate_of": shown.label, "chains": seen.chains, "horizon": seen.horizon}
    details |= {} if theory.exact else {"tau": paths.chain.tau}
    details |= {"bound": theory.bound, "slack": evidence.slack} if theory.bound else {"caveat": theory.caveat}
    return Finding(
        verdict=verdict,
        reason=reason,
        method=_METHOD,
        expected=shown.exact,
        estimate=shown.value,
        interval=shown.interval,
        margin=theory.margin,
        points=[m.row() for m in evidence.measurements if m.t is not None],
        details=details | {"measurements": [m.row() for m in evidence.measurements if m.t is None]},
    )
