"""Whether an overdamped sampler's rate tends to the diffusion's as its step falls.

A step that advances time by the wrong amount has the right law, contracts, and matches its own kernel. Only this
exposes it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from verisamp.estimators.coupled_decay import Decay, Diverged, OutOfTime
from verisamp.estimators.coupling import Pairs
from verisamp.estimators.yardsticks import yardstick
from verisamp.model.result import Finding, Verdict
from verisamp.stats.rates import RUNG_RATIO, Limit, Rung, ratio, settles_outside, standard_error
from verisamp.stats.stages import critical, looks

from .assumptions import shape_of
from .rate_study import MAX_STEPS, MAX_UNITS, Study

_RUNGS = 8
_HORIZON = 0.6  # relaxation times; near this the rate is best measured for the work


def rate_limit(study: Study) -> Finding | None:
    """None where there is nothing to compare with: no gap is known, and walls rule out simulating the diffusion."""
    case = study.case
    if study.gap is None and not shape_of(case.U).whole_space:
        return None
    slowest = study.gap.rate if study.gap else case.population.slowest
    time = study.tau * math.ceil(_HORIZON / slowest / study.tau)
    # The margin is narrowed for a PASS, and widened for a FAIL, by the error in the gap itself.
    ladder = _Ladder(study, time, study.gap.error / study.gap.rate if study.gap else 0.0)
    if study.gap is not None and (found := ladder.exact(study.gap.rate)) is not None:
        return found
    if case.settings.method == "exact":
        return Finding(verdict=Verdict.INCONCLUSIVE, reason="quadrature does not settle the limit; try --method auto")
    return ladder.sampled()


@dataclass(frozen=True)
class _Ladder:
    study: Study
    time: float
    doubt: float
    _decays: dict[int, list[Decay]] = field(default_factory=dict)

    def tau(self, k: int) -> float:
        return self.study.tau / RUNG_RATIO**k

    def exact(self, gap: float) -> Finding | None:
        rungs: list[Rung] = []
        for k in range(_RUNGS):
            if (found := self.study.exact_rate(self.tau(k))) is None:
                if rungs or k >= 1:
                    break
                continue
            remains = math.exp(-found[0] * self.time)
            noise = remains * (found[1] + 1e-6 * gap) * self.time
            rungs.append(Rung(self.tau(k), self.time, remains, math.exp(-gap * self.time), noise))
            if (verdict := self._verdict(rungs)) is not None:
                return self._finding(verdict, rungs, "kernel gap")
        return None

    def sampled(self) -> Finding:
        """Descends while the step's effect shows above the noise, and otherwise adds pairs."""
        rungs: list[Rung] = []
        study, top, finest, obstacle = self.study, 0, 1, "the limits on pairs and steps were reached"
        try:
            for units, level in looks(study.case.settings.alpha, study.pairs(study.tau).fewest, MAX_UNITS):
                while finest < _RUNGS and self.time / self.tau(finest) <= MAX_STEPS:
                    try:
                        rungs = [self._rung(k, units, level) for k in range(max(top, finest - 2), finest + 1)]
                    except Diverged as lost:
                        top, finest, obstacle = finest, finest + 1, str(lost)
                        continue
                    if (verdict := self._verdict(rungs)) is not None:
                        return self._finding(verdict, rungs, "relaxation")
                    limit = Limit(*rungs[-2:])
                    if not (abs(limit.drift) > limit.noise or (limit.outside(study.margin) and len(rungs) < 3)):
                        break
                    finest += 1
        except OutOfTime:
            obstacle = "a larger --budget may settle it"
        if len(rungs) < 2:
            reason = f"the rate's limit as tau falls was not measured: {obstacle}"
            return Finding(verdict=Verdict.INCONCLUSIVE, reason=reason)
        found = self._finding(Verdict.INCONCLUSIVE, rungs, "relaxation")
        return replace(found, reason=f"{found.reason}: {obstacle}")

    def _rung(self, k: int, units: int, level: float) -> Rung:
        study, tau = self.study, self.tau(k)
        if k not in self._decays:
            pairs = [study.pairs(tau)]
            if study.gap is None:
                pairs.append(Pairs.of(replace(pairs[0].walk, sampler=yardstick(study.case.sampler))))
            self._decays[k] = [study.decay(p, [study.slow], [0, round(self.time / tau)], "limit") for p in pairs]
        replicates = [decay.grow(units).replicates[..., 0] for decay in self._decays[k]]
        (remains, effects), *simulated = (ratio(means[:, 0], means[:, 1]) for means in replicates)
        expected, error = math.exp(-study.gap.rate * self.time) if study.gap else math.nan, standard_error(effects)
        if simulated:
            expected, error = float(np.clip(simulated[0][0], 1e-3, 1 - 1e-9)), standard_error(effects - simulated[0][1])
        # Each rung enters two limits, and each of those has two ends.
        return Rung(tau, self.time, float(remains), expected, critical(level, len(effects), 2 * _RUNGS) * float(error))

    def _verdict(self, rungs: list[Rung]) -> Verdict | None:
        if len(rungs) >= 2 and Limit(*rungs[-2:]).inside(self.study.margin - self.doubt):
            return Verdict.PASS
        return Verdict.FAIL if settles_outside(rungs, self.study.margin + self.doubt) else None

    def _finding(self, verdict: Verdict, rungs: list[Rung], method: str) -> Finding:
        last, margin = rungs[-1], self.study.margin
        low, high = map(last.rate, Limit(*rungs[-2:]).interval)
        rate, expected = last.rate(last.excess), last.rate(0)
        name = f"the diffusion's {'gap' if self.study.gap else 'simulated rate'} {expected:.4g}"
        speed = f"{rate / expected:.3g} times" if rate < math.inf else "far above"
        reasons = {
            Verdict.PASS: f"as tau falls it tends to {name}, to within {100 * margin:g}%",
            Verdict.FAIL: f"as tau falls the rate settles at {speed} {name}, so a step does not follow the diffusion "
            "for a time tau; if it is not meant to, declare dynamics=None",
            Verdict.INCONCLUSIVE: f"as tau falls the rate tends to between {low:.4g} and {high:.4g}, against {name}",
        }
        rows = [{"tau": rung.tau, "rate": rung.rate(rung.excess), "diffusion": rung.rate(0)} for rung in rungs]
        return Finding(
            verdict=verdict,
            reason=reasons[verdict],
            method=method,
            expected=expected,
            estimate=rate,
            interval=(low, high),
            margin=margin,
            details={"limit": {"method": method, "interval": (low, high), "rungs": rows}},
        )
