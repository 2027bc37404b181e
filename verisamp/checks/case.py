"""What a check is given."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from verisamp.engine import Engine, Seed, checked_count
from verisamp.errors import InputError
from verisamp.estimators.features import Features
from verisamp.estimators.motion import Motion
from verisamp.estimators.population import Population
from verisamp.model.claim import Claim
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.model.start import Start

T = TypeVar("T")

METHODS = ("auto", "exact", "sampled")


@dataclass(frozen=True)
class Settings:
    """The user's choices. In a `Case`, `alpha` is that one check's share of the run's."""

    alpha: float = 1e-3
    margin: float | None = None
    budget: float = 60.0
    method: str = "auto"
    taus: tuple[float, ...] = ()
    start: Start = field(default_factory=Start)
    seed: int = 0

    def __post_init__(self) -> None:
        checked_count("the seed", self.seed, 0, 2**64 - 1)
        if self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        limits = {"alpha": (self.alpha, 1), "budget": (self.budget, math.inf)}
        for name, (value, top) in (limits | ({} if self.margin is None else {"margin": (self.margin, 1)})).items():
            if not (isinstance(value, numbers.Real) and 0 < value < top):
                raise InputError(f"{name} must be above 0 and below {top}, not {value!r}")


@dataclass(frozen=True, eq=False)
class Case:
    """One claim about one sampler on one target. Cases that differ only in their claims share a `memo`."""

    sampler: Sampler
    U: Potential
    claim: Claim
    settings: Settings
    engine: Engine
    memo: dict[Hashable, Any] = field(default_factory=dict)
    began: float = field(default_factory=time.perf_counter)

    @property
    def population(self) -> Population:
        return Population.of(self.U, self.engine)

    @property
    def motion(self) -> Motion:
        return self.shared(
            "motion", lambda: Motion(self.sampler, self.population, Features.of(self.population.pilot), self.seed())
        )

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def can_afford(self, seconds: float = 0.0) -> bool:
        """Whether a further stage of about this length fits the budget. Ask only between stages."""
        return self.seconds + seconds <= self.settings.budget

    def seed(self, *purpose: Any) -> Seed:
        """It does not depend on what else the run checks, so a replay gives the same numbers."""
        return (int(self.settings.seed), *purpose)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]
