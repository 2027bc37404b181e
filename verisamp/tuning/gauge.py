"""What the search for a step asks of a method."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from verisamp.checks.case import Case
from verisamp.checks.hypocoercivity import process_of
from verisamp.errors import Unsupported
from verisamp.estimators.motion import NotFinite, Pace
from verisamp.model.metric import Metric

_LONGEST = 1024  # units of the sampler's pace; even a step without bias gains nothing beyond


@dataclass(frozen=True)
class Trial:
    """At the step `tau` the stationary distance is at most `bound`. Where nothing is shown, `note` says why.

    `noise` is the part of the bound that more `effort` would remove.
    """

    tau: float
    estimate: float = math.nan
    bound: float = math.inf
    noise: float = 0.0
    effort: int = 1
    note: str = ""


class Gauge(ABC):
    """Measures one sampler on one target. The bounds of all its `trials` hold together."""

    method: str
    precision: float  # a bound or a step this close to the best, relatively, ends the search

    def __init__(self, case: Case, metric: Metric) -> None:
        self.case, self.metric = case, metric
        self.trials: list[Trial] = []
        try:
            self.pace: Pace = case.motion.pace()
        except NotFinite as fault:
            raise Unsupported(str(fault)) from None

    def measure(self, tau: float, effort: int = 1) -> Trial:
        self.trials.append(self._measure(tau, effort))
        return self.trials[-1]

    @abstractmethod
    def _measure(self, tau: float, effort: int) -> Trial: ...

    @abstractmethod
    def affords(self, tau: float, effort: int) -> bool:
        """Whether such a trial fits the budget."""

    @abstractmethod
    def burn_in(self, trial: Trial, goal: float) -> int:
        """Steps from the start after which the distance stays within a `goal` above the trial's bound.

        Raises `Unsupported` if that cannot be told.
        """

    @abstractmethod
    def tolerances(self) -> list[float]:
        """A few that are typically within reach, loosest first."""

    @property
    @abstractmethod
    def distance(self) -> str:
        """Exactly what is bounded, in words."""

    @property
    @abstractmethod
    def basis(self) -> str:
        """What the bounds rest on, in words."""

    @property
    def overdue(self) -> bool:
        """A search may use up the budget, so the burn-in gets half as much again."""
        return self.case.seconds > 1.5 * self.case.settings.budget

    @cached_property
    def unbiased(self) -> bool:
        """Whether the sampler is of a kind that should have no bias at any step. That is still measured."""
        if self.case.sampler.dynamics != "pdmp":
            return self.pace.rejects
        process = process_of(self.case.sampler, self.case.U)
        return process is None or process.exact

    @cached_property
    def ceiling(self) -> float:
        """The largest step worth trying. For an unbiased sampler, it is where longer steps stop moving further."""
        if not self.unbiased:
            return rounded(_LONGEST * self.pace.unit)
        motion, moved = self.case.motion, dict[float, float]()
        for k in range(-12, 2 * int(math.log2(_LONGEST))):
            tau = rounded(self.pace.unit * 2 ** (k / 2))
            try:
                moved[tau] = float(motion.mobility(*motion.trial(tau, chains=4096)).min())
            except NotFinite:
                break
            if moved[tau] > 0.7 or moved[tau] < 0.5 * max(moved.values()):
                break
        # The step that moves furthest in the bulk is apt to stick in the tails.
        return min((tau for tau in moved if moved[tau] >= 0.8 * max(moved.values())), default=tau)


def rounded(value: float, digits: int = 3) -> float:
    """Steps are tried as they will be printed, so that a bound holds for the number that a user copies."""
    return float(f"{value:.{digits}g}")
