"""What the parts of the check of `contracts` share: a step size, slow observables, and pairs to follow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from verisamp.engine import generator
from verisamp.errors import Unsupported
from verisamp.estimators.coupled_decay import (
    Decay,
    Observable,
    Pace,
    PairStarts,
    along,
    bulk,
    common_observables,
    opposed,
    widest_axis,
)
from verisamp.estimators.coupling import Pairs
from verisamp.estimators.walk import Walk
from verisamp.laws.grid import Unresolved
from verisamp.laws.resolve import Problem
from verisamp.stats.rates import RUNG_RATIO
from verisamp.theory.gap import Gap

from .case import Case
from .exact_rates import is_cheap, kernel_gap
from .known_rates import KnownRates, known_rates

MARGIN = 0.05
MAX_STEPS = 1 << 20
MAX_UNITS = 1 << 23
_TRIALS, _TRIAL_STEPS = 10, 32
_VISIBLE = 0.03  # the share of the slowest mode's variance that the bulk must hold


class Broken(Exception):
    """The chains are frozen or not finite at every step size. The message is the witness."""


@dataclass(frozen=True, eq=False)
class Study:
    case: Case
    _pairs: dict[tuple[float, bool], Pairs] = field(default_factory=dict)
    _exact: dict[float, tuple[float, float] | None] = field(default_factory=dict)

    @property
    def margin(self) -> float:
        return self.case.settings.margin or MARGIN

    @property
    def overdamped(self) -> bool:
        return self.case.sampler.dynamics == "overdamped"

    @property
    def known(self) -> KnownRates:
        return known_rates(self.case.U)

    @cached_property
    def pace(self) -> Pace:
        return Pace(self.case.can_afford)

    @cached_property
    def gap(self) -> Gap | None:
        """The diffusion's, unless its mode lives in a well that next to no chain visits."""
        gap = self.known.gap if self.overdamped else None
        return gap if gap and gap.mode(bulk(self.case.population, gap.mode)).var() > _VISIBLE else None

    @property
    def hidden_gap(self) -> Gap | None:
        """The diffusion's, if it is known but chains will not show it."""
        return self.known.gap if self.overdamped and self.gap is None else None

    @cached_property
    def axis(self) -> np.ndarray:
        return widest_axis(self.case.population)

    @cached_property
    def slow(self) -> Observable:
        """The diffusion's slowest mode, or the best guess at it."""
        return self.gap.mode if self.gap else along(self.axis)

    @cached_property
    def observables(self) -> dict[str, Observable]:
        name = "the diffusion's slowest mode" if self.gap else "the widest axis" if self.case.U.dim > 1 else "x1"
        return {name: self.slow} | common_observables(self.case.population)

    @cached_property
    def points(self) -> np.ndarray:
        return bulk(self.case.population, self.slow)

    def pairs(self, tau: float, reflected: bool = False) -> Pairs:
        if (tau, reflected) not in self._pairs:
            walk = Walk(self.case.sampler, self.case.U, tau, self.case.engine)
            self._pairs[tau, reflected] = Pairs.of(walk, reflected)
        return self._pairs[tau, reflected]

    def decay(
        self,
        pairs: Pairs,
        observables: Sequence[Observable],
        steps: Sequence[int],
        purpose: str,
        starts: PairStarts | None = None,
    ) -> Decay:
        seed = self.case.seed("contracts", purpose, pairs.walk.tau, steps[-1])
        return Decay(pairs, starts or opposed(self.points), observables, steps, seed, self.pace)

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.case.sampler, self.case.U)

    def exact_rate(self, tau: float) -> tuple[float, float] | None:
        """The gap of the sampler's own kernel and its error, where quadrature reaches it."""
        if self.case.settings.method == "sampled" or self.case.sampler.black_box:
            return None
        if tau not in self._exact:
            try:
                cheap = self.case.settings.method == "exact" or is_cheap(self.problem, tau)
                self._exact[tau] = kernel_gap(self.problem, tau, precise=False) if cheap else None
            except (Unsupported, Unresolved):
                self._exact[tau] = None
        return self._exact[tau]

    @cached_property
    def tau(self) -> float:
        """A step that is small for this target, and at which the sampler is stable and seldom rejects.

        At a larger one a Metropolised sampler may all but stand still over several rungs, as if it had converged.
        """
        fastest = self.case.population.fastest
        natural = {"overdamped": [0.1 / fastest], "kinetic": [0.25 / math.sqrt(fastest)]}
        largest = max(natural.get(str(self.case.sampler.dynamics), [0.1 / fastest, 0.25 / math.sqrt(fastest)]))
        taus = [float(f"{largest:.1g}") / RUNG_RATIO**k for k in range(_TRIALS)]
        tolerated = 0.1 if self.overdamped else 0.5
        trials = [self._trial(taus[0])]
        if trials[0] is not None and trials[0][0] <= tolerated and trials[0][1].all():
            return taus[0]
        # A lazy sampler stays put as often at any step size, so only the excess over the least is rejection.
        trials += map(self._trial, taus[1:])
        stable = {tau: trial for tau, trial in zip(taus, trials, strict=True) if trial is not None}
        sizes = f"at every step size from {taus[0]:.2g} down to {taus[-1]:.2g}"
        if not stable:
            raise Broken(f"chains that start in the bulk reach infinity or NaN {sizes}")
        if not (moves := np.any([trial[1] for trial in stable.values()], axis=0)).all():
            frozen = f"x{np.argmin(moves) + 1} is" if moves.any() else "the chains are"
            raise Broken(f"{frozen} frozen {sizes}, so two starts never come closer")
        least = min(trial[0] for trial in stable.values())
        return next(tau for tau, trial in stable.items() if trial[0] <= least + tolerated)

    def _trial(self, tau: float) -> tuple[float, np.ndarray] | None:
        """The share of chains that one step leaves in place, and which coordinates ever move. None if unstable."""
        pairs, d = self.pairs(tau), self.case.U.dim
        starts = opposed(self.points)(generator(("trial",)), pairs.fewest // 2 * pairs.walk.walkers)
        # A sampler that updates one coordinate at a time needs about d steps to try them all.
        ends = pairs.follow(starts, [1, max(_TRIAL_STEPS, d)], ("trial", tau))
        if not np.isfinite(ends).all():
            return None
        moved = np.abs(ends - starts[:, None]) > 2e-7 * np.abs(starts[:, None])  # more than a cast to float32
        return float(1 - moved[:, 0].any(axis=-1).mean()), moved.any(axis=(0, 1, 2))
