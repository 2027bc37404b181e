"""Decides an order from laws computed by quadrature, on a ladder of steps that descends until it can."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from verisamp.laws.profile import profile
from verisamp.laws.resolve import Problem, Resolution
from verisamp.model.claim import MAX_ORDER
from verisamp.model.metric import Metric
from verisamp.model.result import Finding, Verdict
from verisamp.stats.richardson import slopes

from .case import Case
from .remainder import Remainders
from .wording import term

MARGIN = 1e-4
_MAX_RUNGS = 18
_CANCELLED = 3
_SETTLED = 0.04  # the change in a metric's slope, from one halving to the next, at which it is reported


def problem_of(case: Case) -> Problem:
    horizon = case.claim.horizon
    return case.shared(("laws", horizon), lambda: Problem(case.sampler, case.U, horizon, case.settings.start))


def ladder(case: Case) -> list[float]:
    """The user's steps, or halvings from one at which the stiffest direction is well inside its stable range."""
    if case.settings.taus:
        return sorted(case.settings.taus, reverse=True)
    unit = case.claim.horizon or 1.0
    first = min(math.floor(math.log2(0.25 / (case.population.fastest * unit))), -1 if case.claim.horizon else 64)
    return [unit * 2.0 ** (first - k) for k in range(_MAX_RUNGS)]


def check_exactly(case: Case, metric: Metric, patience: int = 7) -> Finding:
    """After `patience` steps, two unresolved laws in a row end the ladder."""
    judge = _Judge(case, metric, problem_of(case))
    for rung in _rungs(case, metric, judge.problem):
        judge.rungs.append(rung)
        if (finding := judge.decide()) is not None:
            return finding
        if len(judge.rungs) >= patience and all(rung.fine is None for rung in judge.rungs[-2:]):
            break
    return judge.give_up()


def _rungs(case: Case, metric: Metric, problem: Problem) -> Iterator[Resolution]:
    taus, together = ladder(case), min(problem.workers or case.engine.workers, _CANCELLED + 3)
    for first in range(0, len(taus), together):
        if first and not case.can_afford():
            return
        yield from case.engine.map(partial(problem.resolve, metrics=[metric]), taus[first:][:together], problem.workers)


@dataclass
class _Judge:
    case: Case
    metric: Metric
    problem: Problem

    def __post_init__(self) -> None:
        self.rungs: list[Resolution] = []
        self.claimed = self.case.claim.value or 0.0
        self.order = self.claimed / self.metric.power  # of the bias
        self.margin = self.case.settings.margin or MARGIN
        self.rate = self.case.population.fastest
        self.cancelled = int(np.clip(len(ladder(self.case)) - 3, 1, _CANCELLED))
        self.bound = math.inf

    def decide(self) -> Finding | None:
        """The verdict, if the rungs so far settle it."""
        usable = self._last_run()
        if len(usable) >= min(3, len(ladder(self.case))) and all(self._value(rung) == 0 for rung in usable):
            what = "bias" if all(rung.exact for rung in usable) else self.metric.name
            return self._finding(Verdict.PASS, f"exact: the {what} is at rounding level at every step", exact=True)
        if len(usable) <= self.cancelled + 1:
            return None
        remainders = Remainders.of(usable, self.order, self.cancelled, self.rate)
        if (power := remainders.leading_power(self.order)) is not None:
            return self._forbidden_term(remainders, power) if self._is_asymptotic() else None
        self.bound = remainders.bound(max(self.order - 1, 0), self.rate)
        if not (self.bound <= self.margin and remainders.dies_faster_than(self.order)):
            return None
        return self._by_slope(usable) or self._by_size(usable)

    def give_up(self) -> Finding:
        broken = [rung for rung in self.rungs if rung.not_a_number]
        if broken and self.rungs[-1] is broken[-1] and (len(broken) >= 3 or len(broken) == len(self.rungs)):
            return self._finding(Verdict.FAIL, f"{broken[-1].problem}, at steps down to {broken[-1].tau:.3g}")
        # A kink in the step leaves each law too rough to show a term's shape, but its distance may still be resolved.
        if (found := self._by_slope(self._last_run())) is not None and found.verdict == Verdict.FAIL:
            return found
        last = self.rungs[-1]
        if not self.case.can_afford():
            reason = "the budget ran out before the ladder of steps settled; raise --budget"
        elif last.fine is None:
            reason = f"the law is unresolved at tau = {last.tau:.3g}: {last.problem}; try --method sampled"
        elif self._value(last) is None:
            reason = (
                f"finer and wider grids do not agree on {self.metric.name}, which may be infinite; try another metric"
            )
        elif self.case.settings.taus:
            reason = "these steps are too few or too large to settle it; add smaller ones, or leave --tau out"
        else:
            reason = f"the order does not settle by tau = {last.tau:.3g}; try another target"
        return self._finding(Verdict.INCONCLUSIVE, reason)

    def _last_run(self) -> list[Resolution]:
        """The resolved rungs since the last one that was not."""
        return self.rungs[max((k + 1 for k, rung in enumerate(self.rungs) if rung.fine is None), default=0) :]

    def _value(self, rung: Resolution) -> float | None:
        return rung.distances.get(self.metric.name)

    def _is_asymptotic(self) -> bool:
        """Until a step is shorter than the target's finest detail, that detail can mimic a term of low order."""
        return math.sqrt(2 * self.rungs[-1].tau / self.case.U.beta) <= 0.75 * self.problem.grid.spacing.min()

    def _forbidden_term(self, remainders: Remainders, power: float) -> Finding | None:
        if (constant := remainders.constant(self.metric, power)) is None:
            return None
        order, doubt = power * self.metric.power, abs(remainders.slopes[-1] - power) * self.metric.power
        reason = (
            f"the bias has {term(power, remainders.coefficient(power))} in total variation{remainders.symptom(power)}; "
            f"so {self.case.claim.kind} has order {max(order, 0):g}, not {self.claimed:g}"
        )
        return self._finding(Verdict.FAIL, reason, order, 2 * doubt, constant=constant)

    def _by_slope(self, usable: list[Resolution]) -> Finding | None:
        """Even if the bias has no forbidden term, the metric must bear that out: it may also weigh the far tails."""
        known = [(rung.tau, value) for rung in usable if (value := self._value(rung))][-3:]
        if len(known) < 3:
            return None
        (before, order), power, (tau, value) = slopes(*zip(*known, strict=True)), self.metric.power, known[-1]
        change, name = abs(order - before), self.case.claim.kind
        exhausted = self._value(usable[-1]) is None or usable[-1].exact or len(self.rungs) == len(ladder(self.case))
        if order >= self.claimed - _SETTLED - change and change <= (0.1 * power if exhausted else _SETTLED):
            nominal = power * round(2 * order / power) / 2
            reason = (
                f"{name} falls as {value / tau**nominal:.3g} tau^{nominal:g} (slope {order:.2f}), and any term of "
                f"order {max(self.order - 1, 0):g} in the bias is below {self.bound:.0e}"
            )
            return self._finding(Verdict.PASS, reason, order, 2 * change, constant=value / tau**nominal)
        if order < self.claimed - 0.25 * power and change <= 0.005 * power and self._is_asymptotic():
            return self._finding(
                Verdict.FAIL, f"{name} settles at order {max(order, 0):.2f}, not {self.claimed:g}", order, 2 * change
            )
        return None

    def _by_size(self, usable: list[Resolution]) -> Finding | None:
        """Where two allowed terms cancel, the metric may sink into rounding before its slope settles."""
        known = [(rung.tau, value) for rung in usable if (value := self._value(rung))]
        if len(known) < 3 or self._value(usable[-1]) is not None:
            return None
        (top, first), (tau, last) = known[0], known[-1]
        allowed = (self.margin * (self.rate * tau) ** max(self.order - 1, 0)) ** self.metric.power
        if last > min(allowed, first * (tau / top) ** self.claimed):
            return None
        reason = f"{self.case.claim.kind} falls faster than tau^{self.claimed:g}, to {last:.1g} at tau = {tau:.2g}"
        return replace(
            self._finding(Verdict.PASS, reason, self.claimed, at_least=True), interval=(self.claimed, MAX_ORDER)
        )

    def _finding(
        self, verdict: Verdict, reason: str, order: float | None = None, doubt: float = 0.0, **details: Any
    ) -> Finding:
        doubt += 0.005 * self.metric.power
        if laws := [(rung.tau, rung.fine.law, rung.fine.truth) for rung in self.rungs if rung.fine]:
            details["law"] = profile(*laws[0])
        return Finding(
            verdict=verdict,
            reason=reason,
            method="exact",
            expected=self.claimed,
            estimate=order,
            interval=None if order is None else (order - doubt, order + doubt),
            margin=self.margin,
            points=[
                {
                    "tau": rung.tau,
                    "resolved": rung.fine is not None,
                    "value": self._value(rung),
                    "escaped": rung.escaped,
                }
                | {self.case.claim.kind: self._value(rung)}
                | ({"note": rung.problem} if rung.problem else {})
                for rung in self.rungs
            ],
            details=details,
        )
