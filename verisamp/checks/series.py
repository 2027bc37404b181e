"""Sampled estimates of the terms that an order claim forbids in the bias, from a ladder of steps.

Each kind of `Series` suits one kind of sampler. All give coefficients of powers of tau / unit, in standard
deviations of the features.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.engine import GROUPS, Seed
from verisamp.errors import Unsupported
from verisamp.estimators.defect import Coins, Defect
from verisamp.estimators.features import Features
from verisamp.estimators.levels import Levels
from verisamp.estimators.motion import NotFinite, Pace
from verisamp.estimators.walk import Walk
from verisamp.estimators.yardsticks import Increment, yardstick
from verisamp.laws.outcomes import NotANumber, Probe
from verisamp.model.chain import Chain
from verisamp.stats.estimates import Estimates
from verisamp.stats.richardson import allowed_powers, extractor

from .case import Case

_RUNGS = 4
_MAX_COINS = 8  # outcomes worth enumerating


@dataclass(frozen=True, eq=False)
class Terms:
    """The forbidden powers with their estimates. A coefficient below `floor` may be the method's own error."""

    estimates: dict[float, Estimates]
    floor: float
    points: list[dict[str, Any]]


class Series(ABC):
    method: str
    first_size: int
    reach: float = math.inf  # the highest order that it can confirm
    # Margins for a half-integer power. Where only two terms are fitted, it needs none: it shows in its neighbours.
    half_power_slack: float = math.inf
    top: float  # the largest step, until that proves too large

    def __init__(self, case: Case, pace: Pace, order: float, margin: float) -> None:
        self.case, self.pace, self.margin = case, pace, margin
        self.order, self.features = min(order, self.reach), case.motion.features

    @abstractmethod
    def terms(self, top: float, size: int, seed: Seed) -> Terms: ...

    def _ladder(self, top: float, count: int) -> list[float]:
        return [top / 2**k for k in range(count)]

    def _dyadic(self, share: float, unit: float = 1.0) -> float:
        """The user's largest step, or else about this share of the sampler's unit of time."""
        chosen = self.case.settings.taus
        return max(chosen) if chosen else unit * 2.0 ** round(math.log2(share * self.pace.unit / unit))

    def _fit(
        self, taus: Sequence[float], rungs: np.ndarray, powers: Sequence[float], errors: Any = None
    ) -> list[Estimates]:
        """Each power's coefficient on all rungs but the coarsest, and its drift from all but the finest."""
        if not np.isfinite(rungs).all():
            raise NotFinite(f"{self.case.sampler.name} returns NaN at steps up to {taus[0]:.3g}")
        scaled, rungs = np.array(taus) / self.pace.unit, self.case.motion.pooled(rungs, taus[0])
        fine, coarse = (
            np.tensordot(
                extractor(scaled[span].tolist(), powers, None if errors is None else errors[span]), rungs[span], 1
            )
            for span in (slice(1, None), slice(None, -1))
        )
        return [Estimates.of(a, a - b) for a, b in zip(fine, coarse, strict=True)]

    def _fit_each(self, taus: Sequence[float], rungs: np.ndarray, forbidden: Sequence[float]) -> dict[float, Estimates]:
        """For independent rungs, whose noise allows only two terms at a time: a forbidden one and the leading one."""
        errors = np.sqrt(rungs.var(axis=1).mean(axis=(1, 2))) + 1e-12
        return {j: self._fit(taus, rungs, [j, *allowed_powers(self.order, 1)], errors)[0] for j in forbidden}

    def _forbidden(self) -> list[float]:
        return np.arange(0, self.order - 0.05, 0.5).tolist() or [0.0]


def _points(taus: Sequence[float], rungs: np.ndarray) -> list[dict[str, Any]]:
    """The measured values of the feature, pooled over coordinates, that is furthest from zero at the top."""
    pooled = rungs.mean(axis=-1)
    values = pooled[..., np.abs(pooled[0].mean(axis=0)).argmax()]
    errors = values.std(axis=1, ddof=1) / math.sqrt(values.shape[1])
    return [
        {"tau": tau, "bias": bias, "error": error}
        for tau, bias, error in zip(taus, values.mean(axis=1).tolist(), errors.tolist(), strict=True)
    ]


class LocalSeries(Series):
    """From one step's defect. For a sampler whose position is its whole state, and which never rejects."""

    method, first_size, reach, half_power_slack = "sampled: one-step defect", 2048, 3, 6

    def __init__(self, case: Case, pace: Pace, order: float, margin: float) -> None:
        super().__init__(case, pace, order, margin)
        self.power = pace.power or 1
        comparable = case.sampler.dynamics == "overdamped" and self.power == 1 and self.order <= 2
        comparable = (
            comparable and not case.sampler.black_box and case.motion.walk(pace.unit).chain.step.normals >= case.U.dim
        )
        self.defect = Defect(
            case.motion, Increment.of(case.sampler, case.U, pace.unit) if comparable else None, self._coins
        )
        self.top = self._dyadic((1 / 16 if pace.single_precision else 1 / 64) ** (1 / self.power))
        small = pace.unit * 1e-3 ** (1 / self.power)
        self.mobility = np.maximum(case.motion.mobility(*case.motion.trial(small, chains=1 << 13)) / 1e-3, 1e-9)

    def _coins(self, chain: Chain) -> Coins | None:
        try:
            probe = Probe.around(chain, self.case.population.pilot)
            outcomes = probe.uniform_rule(smooth_nodes=1)
        except Unsupported:
            return None
        except NotANumber as fault:
            raise NotFinite(str(fault)) from None
        return outcomes if len(outcomes) <= _MAX_COINS and not any(isinstance(use, str) for use in probe.uses) else None

    def terms(self, top: float, size: int, seed: Seed) -> Terms:
        # A chain's defect is a series in the length of its step, which is tau^(power / 2).
        powers = self.power / 2 * np.arange(-1, math.ceil(2 * self.order / self.power) + 3)
        taus, starts = self._ladder(top, len(powers) + 1), self.case.population.starts(size, seed)
        rungs = np.array(
            [self.defect.replicates(tau, starts, size, seed) / (tau / self.pace.unit) ** self.power for tau in taus]
        )
        rungs /= self.mobility
        fitted = dict(zip(powers.tolist(), self._fit(taus, rungs, powers.tolist()), strict=True))
        forbidden = {j: estimates for j, estimates in fitted.items() if j < self.order - 0.05 or j <= 0}
        gain = (
            np.abs(extractor([tau / self.pace.unit for tau in taus[1:]], powers.tolist())[: len(forbidden)])
            .sum(axis=1)
            .max()
        )
        rounding = 2 * gain * float(np.finfo(np.float32 if self.pace.single_precision else float).eps)
        return Terms(forbidden, self.margin / 50 + rounding, _points(taus, rungs))


class StationarySeries(Series):
    """From long runs. Where noise can be supplied, neighbouring steps are run on one Brownian path."""

    first_size = 512

    def __init__(self, case: Case, pace: Pace, order: float, margin: float) -> None:
        super().__init__(case, pace, order, margin)
        self.coupled = not (case.sampler.black_box or pace.rejects)
        self.method = "sampled: coupled time averages" if self.coupled else "sampled: long runs"
        self.top = self._dyadic(1 / 4)
        self._share = 1.0  # of a stage's size, for the differences between levels

    def terms(self, top: float, size: int, seed: Seed) -> Terms:
        taus, forbidden = self._ladder(top, _RUNGS), self._forbidden()
        if not self.coupled:
            rungs = np.array([self._bias(tau, 8 * size, seed) for tau in taus])
            return Terms(self._fit_each(taus, rungs, forbidden), self.margin / 2, _points(taus, rungs))
        # Differences between levels are precise, but blind to an error that all levels share.
        differences = np.array([self._difference(tau, self._share * size, seed) for tau in taus])
        biases = self._bias(top, 16 * size, seed) - np.cumsum(differences, axis=0) + differences
        estimates = self._fit_each(taus, biases, [0.0])
        for j in forbidden[1:]:
            estimates |= self._fit_each(taus, differences / (1 - 2**-j), [j])
        # The differences cost the most. Where they are the more precise part, the next stage takes fewer.
        noise = {j: e.shortfall(self.case.settings.alpha, self.margin) for j, e in estimates.items() if j.is_integer()}
        spent = max(self._share, self.first_size / size)
        self._share = min(1.0, max(1 / 64, 2 * spent * max(noise[j] * (j > 0) for j in noise) / noise[0.0]))
        return Terms(estimates, self.margin / 2, _points(taus, biases))

    def _lag(self, tau: float) -> int:
        """Steps over which every feature's autocorrelation falls to a quarter. Four of these forget the start."""
        motion = self.case.motion
        lag = self.case.shared(("lag", tau), lambda: motion.lag(tau, 0.25, 4096, self.case.can_afford))
        if lag is None:
            raise SlowMixing(f"the chain does not forget its start at tau = {tau:.3g} in the time allowed")
        return lag

    def _bias(self, tau: float, chains: int, seed: Seed) -> np.ndarray:
        features, seed = self.features, (seed, "bias", tau)
        starts, walk = self.case.population.starts(chains, seed), self.case.motion.walk(tau)
        return walk.tally(
            lambda x, end: features(end) - features(x), starts, chains // walk.walkers, 4 * self._lag(tau), seed
        ).replicates

    def _difference(self, tau: float, size: float, seed: Seed) -> np.ndarray:
        """A large sample is taken as fewer and longer runs, which lose less to their burn-in."""
        case, features, lag, seed = self.case, self.features, self._lag(tau), (seed, "levels", tau)
        levels = Levels(Chain(case.sampler, case.U, tau), Chain(case.sampler, case.U, tau / 2))
        program = levels.summed(features, burn_in=4 * lag)
        stretch = int(np.clip(size // 2048, 1, 4))
        chains, averaged = max(GROUPS * math.ceil(size / stretch / GROUPS), self.first_size), 8 * stretch * lag
        sums = case.engine.tally(program, case.population.starts(chains, seed), chains, 4 * lag + averaged, seed)
        return sums.replicates / averaged


class HorizonSeries(Series):
    """From the law at a finite time, against the yardstick's at half the step."""

    first_size, reach = 8192, 2

    def __init__(self, case: Case, pace: Pace, order: float, margin: float) -> None:
        super().__init__(case, pace, order, margin)
        self.horizon, self.yardstick = case.claim.horizon or 1.0, yardstick(case.sampler)
        self.starts = case.settings.start.draws(case.U)
        self.top = self.horizon / max(2, round(self.horizon / self._dyadic(1 / 8, self.horizon)))
        self.coupled = not case.sampler.black_box and Chain(case.sampler, case.U, self.top).step.normals >= case.U.dim
        self.increment = Increment.of(case.sampler, case.U, pace.unit) if self.coupled else None
        self.method = f"sampled: {'coupled with' if self.coupled else 'against'} a reference scheme"
        # The features must fit the law at the horizon, which may be far from the target.
        tau = self.top / 4
        ends = Walk(self.yardstick, case.U, tau, case.engine).positions(self.starts, 4096, self.steps(tau), "pilot")
        if not np.isfinite(ends).all():
            raise Unsupported("the reference scheme is unstable from this start; give a --start nearer the target")
        self.features = Features.of(ends)

    def steps(self, tau: float) -> int:
        return round(self.horizon / tau)

    def levels(self, tau: float) -> Levels:
        assert self.increment is not None
        return Levels(
            Chain(self.case.sampler, self.case.U, tau), Chain(self.yardstick, self.case.U, tau / 2), self.increment
        )

    def terms(self, top: float, size: int, seed: Seed) -> Terms:
        taus = self._ladder(top, _RUNGS)
        rungs = np.array([self._bias(tau, size, (seed, tau)) for tau in taus])
        # The yardstick's own error is of second order, and so stands beside the sampler's leading one.
        return Terms(self._fit_each(taus, rungs, self._forbidden()), self.margin / 4, _points(taus, rungs))

    def _bias(self, tau: float, chains: int, seed: Seed) -> np.ndarray:
        case, features, wrap = self.case, self.features, self.case.U.wrap
        if self.coupled:
            program = self.levels(tau).at_end(lambda ours, theirs: features(wrap(ours)) - features(wrap(theirs)))
            return case.engine.tally(program, self.starts, chains, self.steps(tau) - 1, seed).replicates
        ours, theirs = (
            Walk(sampler, case.U, tau, case.engine).tally(
                lambda _, end: features(end), self.starts, chains, self.steps(tau), seed
            )
            for sampler in (case.sampler, self.yardstick)
        )
        return ours.replicates - theirs.replicates


class SlowMixing(Exception):
    """The chain cannot be run to stationarity."""
