"""Upper confidence bounds on the W1 distance of each coordinate's law from the target's, in any dimension.

Distances are convex, so noise raises the expected distance between two samples and never lowers it. That holds
however the samples depend on each other, and makes the estimate plus some standard errors a valid bound.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from verisamp.checks.case import Case
from verisamp.engine import Seed, generator
from verisamp.errors import Unsupported
from verisamp.estimators.coupled_decay import widest_axis
from verisamp.estimators.escort import escorted
from verisamp.estimators.features import Features
from verisamp.estimators.marginals import Marginals
from verisamp.estimators.motion import MAX_LAG, Motion, NotFinite
from verisamp.estimators.yardsticks import Increment, yardstick
from verisamp.model.metric import Metric
from verisamp.stats.jackknife import jackknife
from verisamp.stats.stages import share

from .gauge import Gauge, Trial, rounded

_GROUPS = 32  # of independent chains
_BATCH_FLOATS = 1 << 22
_FIRST_WORK = 2e9

# A lag is the steps in which a pilot sees every autocorrelation fall to a quarter; at worst, to _MEMORY.
_MEMORY, _PILOT_CHAINS = 0.4, 512
_SETTLING, _WINDOW, _LOOKS = 4, 8, 256  # in lags, in lags, and looks at a chain within the window
# Chains begin at the target, so _MEMORY ** _SETTLING of their bias may be still to come.
_INFLATION = 1.05
_ESCORT_STEP = 0.5  # of the target's quickest time; at longer steps the yardstick's error is not yet a power
_BURN_INS = 1, 2, 3, 5, 8, 13, 21, 34, 55, 89  # lags
_REMEMBERS = f"the chain does not forget its start within the budget or {MAX_LAG} steps"


class Sampling(Gauge):
    method, precision = "sampled", 0.1

    def __init__(self, case: Case, metric: Metric) -> None:
        if metric.name != "w1":
            raise Unsupported(f"sampling gives no upper bound on {metric.name}; ask for w1")
        super().__init__(case, metric)
        self.marginals = Marginals.of(case.population.pilot)
        self._seconds, self._escorts = 0.0, False

    @property
    def distance(self) -> str:
        dim, watched = self.case.U.dim, len(self.marginals.watched)
        if dim == 1:
            return "w1 of the whole law from the target."
        which = f"any of the {dim} coordinates" if watched == dim else f"any of {watched} evenly spaced coordinates"
        return f"w1 of the law of {which} from the target's marginal. The joint law is not bounded."

    @property
    def basis(self) -> str:
        escort = "; it takes the error of a second-order reference scheme to at least halve with its step"
        confidence = f"The bound is too low with probability at most {self.case.settings.alpha:g}"
        return f"{confidence}{escort * self._escorts}{self.case.population.basis}. The burn-in is an estimate."

    def tolerances(self) -> list[float]:
        return [rounded(size * float(self.marginals.spread.max()), 1) for size in (0.1, 0.03, 0.01)]

    def affords(self, tau: float, effort: int) -> bool:
        if not self.trials:
            return True
        last = self.trials[-1]
        return self.case.can_afford(self._seconds * effort / last.effort * max(1, last.tau / tau))

    def _measure(self, tau: float, effort: int) -> Trial:
        look, began = len(self.trials) + 1, self.case.seconds
        try:
            if (lag := self._lag(tau)) is None:
                return Trial(tau, note=_REMEMBERS)
            began, seed = self.case.seconds, self.case.seed("tune", look)
            areas = self._escorted(tau, lag, effort, seed) if self._increment else None
            areas = self._alone(tau, lag, effort, seed) if areas is None else areas
        except NotFinite as fault:
            return Trial(tau, note=str(fault))
        finally:
            self._seconds = self.case.seconds - began
        return _bounded(tau, effort, areas, share(self.case.settings.alpha, look))

    def _lag(self, tau: float) -> int | None:
        def longest() -> int | None:
            lags = [motion.lag(tau, 0.25, _PILOT_CHAINS, self.case.can_afford) for motion in self._motions]
            return None if None in lags else max(filter(None, lags))

        return self.case.shared(("lag", tau), longest)

    @cached_property
    def _motions(self) -> list[Motion]:
        """Whitening spreads a slow direction so thinly over the usual features that none of them shows it."""
        motion, axis = self.case.motion, widest_axis(self.case.population)
        along = Features.of(self.case.population.pilot @ axis[:, None])
        features = Features(along.centre * axis, along.whitening * axis[None], along.recurrence)
        return [motion, replace(motion, features=features)] if len(axis) > 1 else [motion]

    @cached_property
    def _increment(self) -> Increment | None:
        """The sampler's Brownian increment, if the yardstick can follow it."""
        sampler, U = self.case.sampler, self.case.U
        if not self.pace.rejects and U.support is None:
            with suppress(Unsupported):
                yardstick(sampler)
                return Increment.of(sampler, U, self.pace.unit)
        return None

    def _alone(self, tau: float, lag: int, effort: int, seed: Seed) -> np.ndarray:
        """Against the draws from the target at which the chains began."""
        walk, marginals = self.case.motion.walk(tau), self.marginals

        def differences(starts: np.ndarray, seed: Seed) -> np.ndarray:
            ends = _finite(walk.positions(starts, len(starts), _SETTLING * lag, seed))
            return _by_group(marginals, ends[:, marginals.watched]) - _by_group(marginals, starts[:, marginals.watched])

        units = effort * max(_GROUPS, 4096 // walk.walkers // _GROUPS * _GROUPS)
        return self._in_batches(differences, units, walk.walkers, walk.walkers * walk.U.dim, seed)[:, None]

    def _escorted(self, tau: float, lag: int, effort: int, seed: Seed) -> np.ndarray | None:
        """Against the escort, extrapolated to a step of 0, and beside that the escort's own doubt. None if it fails."""
        case, marginals, rate = self.case, self.marginals, self.case.population.fastest
        if case.sampler.dynamics == "kinetic":
            rate = max(math.sqrt(rate), case.sampler.code.friction)
        substeps = math.ceil(tau * rate / _ESCORT_STEP)
        assert self._increment is not None
        kernel = escorted(case.motion.walk(tau).chain, self._increment, substeps, marginals.watched).trace(case.U.dim)
        looks = np.unique(np.linspace(_SETTLING * lag, (_SETTLING + _WINDOW) * lag, _LOOKS).astype(int)) * substeps

        def differences(starts: np.ndarray, seed: Seed) -> np.ndarray:
            seen = case.engine.run(kernel, starts, len(starts), looks.tolist(), seed)
            _finite(seen[:, :, 0])
            if not np.all(np.abs(seen[:, :, 1:] - marginals.centre) < 1e6 * marginals.spread):
                raise FloatingPointError
            own, coarse, fine = (_by_group(marginals, seen[:, :, k]) for k in range(3))
            # An error of second order is a third of the difference. One that only halves is two thirds more.
            return np.stack([own - fine + (coarse - fine) / 3, 2 / 3 * (coarse - fine)], axis=1)

        floats = 3 * len(looks) * len(marginals.watched)
        work = kernel.cost * int(looks[-1]) + 500 * floats
        units = effort * _GROUPS * max(1, int(_FIRST_WORK / work / _GROUPS))
        try:
            areas = self._in_batches(differences, units, 1, floats, seed)
        except FloatingPointError:
            return None
        self._escorts = True
        return areas

    def _in_batches(
        self, differences: Callable[[np.ndarray, Seed], np.ndarray], units: int, walkers: int, floats: int, seed: Seed
    ) -> np.ndarray:
        """The mean of `differences` over independent units, each of which takes so many `floats`."""
        most, total = _GROUPS * max(1, _BATCH_FLOATS // (_GROUPS * floats)), np.zeros(())
        for first in range(0, units, most):
            count, key = min(most, units - first), (seed, first)
            starts = self.case.population.starts(count * walkers, key)
            starts = starts(generator(key), count * walkers) if callable(starts) else starts
            total = total + differences(starts, key) * count / units
        return total

    def burn_in(self, trial: Trial, goal: float) -> int:
        """Chains are followed into the bulk. From there on, their error is taken to fade as memory does."""
        case, marginals = self.case, self.marginals
        if (lag := self._lag(trial.tau)) is None:
            raise Unsupported(_REMEMBERS)
        walk, levels = case.motion.walk(trial.tau), (np.arange(32) + 0.5) / 32
        wanted = np.quantile(case.population.pilot[:, marginals.watched], levels, axis=0)
        chains = walk.walkers * max(1, _PILOT_CHAINS // walk.walkers)
        starts, earlier = case.settings.start.draws(case.U), None
        # Each run begins afresh, since a position alone need not be the state.
        for lags in _BURN_INS:
            x = walk.positions(starts, chains, lags * lag, case.seed("burn-in", lags))
            if not np.isfinite(x).all():
                raise Unsupported("chains from this start reach NaN or infinity; give a --start nearer the target")
            gaps = np.abs(np.quantile(x[:, marginals.watched], levels, axis=0) - wanted).mean(axis=0)
            near = np.all(gaps < marginals.spread / 4 + trial.bound)
            if near and earlier is not None:  # twice, since chains with a velocity may be only passing through
                fading = math.log((goal - trial.bound) / max(earlier[1], gaps.max()), _MEMORY)
                return math.ceil(lag * (earlier[0] + max(0, fading)))
            earlier = (lags, gaps.max()) if near else None
            if self.overdue and not near:
                break
        raise Unsupported(f"chains are far off after {lags * lag} steps; give a nearer --start, or raise --budget")


def _finite(x: np.ndarray) -> np.ndarray:
    if not np.all(np.abs(x) < 1e100):
        raise NotFinite("some chains reach NaN or infinity")
    return x


def _by_group(marginals: Marginals, x: np.ndarray) -> np.ndarray:
    return np.array([marginals.areas(group) for group in x.reshape(_GROUPS, -1, x.shape[-1])])


def _bounded(tau: float, effort: int, areas: np.ndarray, alpha: float) -> Trial:
    """From (groups, terms, coordinates, cells). The first term is the bias, and any other is added to its bound.

    Only the bound of the coordinate that is truly worst must hold, so the coordinates need no shares of alpha.
    """
    total = jackknife(lambda means: np.abs(means).sum(axis=(1, 3)), areas)
    squares = areas.mean(axis=0) ** 2 - areas.var(axis=0, ddof=1) / len(areas)
    denoised = np.sqrt(np.maximum(squares, 0)).sum(axis=2)
    bound = _INFLATION * float((total.value + total.radius(2 * alpha)).max())
    return Trial(tau, float(denoised[0].max()), bound, bound - _INFLATION * float(denoised.sum(axis=0).max()), effort)
