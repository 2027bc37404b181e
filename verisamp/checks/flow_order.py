"""Order claims for a PDMP whose flow is a numerical integrator's, with steps of at most tau."""

from __future__ import annotations

import math

import numpy as np

from verisamp.engine import MAX_COUNT, Seed
from verisamp.estimators.shadow import shadowed
from verisamp.stats.estimates import Estimates

from .case import Case
from .hypocoercivity import process_of
from .series import StationarySeries, Terms

_RUNGS = 4
_BRIEF = 2  # in the sampler's units of time


def has_inexact_flow(case: Case) -> bool:
    process = process_of(case.sampler, case.U) if case.sampler.dynamics == "pdmp" else None
    return process is not None and not process.exact


class FlowSeries(StationarySeries):
    """One Brownian path cannot couple jumps. Each level is held against a shadow of its own instead.

    A term that is absent over a short time is absent in the long run, and over a short time no shadow is lost
    beyond a barrier. A term that is present may be transient, so it is then measured in stationarity.
    """

    reach, brief = 3, True

    def terms(self, top: float, size: int, seed: Seed) -> Terms:
        taus, floor, lag = self._ladder(top, _RUNGS), self.margin / 2, self._lag(top)
        steps = min(lag, math.ceil(_BRIEF * self.pace.unit / top)) if self.brief else 4 * lag
        # A brief run's bias is scaled up to what it would add up to by the time that the chain forgets.
        rungs = max(lag / steps, 1) * np.array(
            [self._shadowed(tau, steps << k, size, seed) for k, tau in enumerate(taus)]
        )
        estimates = self._fit_each(taus, rungs, self._forbidden()[1:])
        if self.brief and any(e.is_suspicious(self.case.settings.alpha, floor) for e in estimates.values()):
            self.brief = False
            return self.terms(top, size, (seed, "stationary"))
        # A shadow inherits a faulty refreshment, so one level is held against the target too.
        anchor = Estimates.of(self._bias(taus[1], 16 * size, seed) - rungs[1], rungs[1])
        points = [{"tau": tau, "bias": np.abs(rung.mean(axis=0)).max()} for tau, rung in zip(taus, rungs, strict=True)]
        return Terms({0.0: anchor} | estimates, floor, points)

    def _shadowed(self, tau: float, steps: int, chains: int, seed: Seed) -> np.ndarray:
        case, seed = self.case, (seed, "shadow", tau)
        process = process_of(case.sampler, case.U)
        assert process is not None
        program = shadowed(case.motion.walk(tau).chain, process, self.features, steps)
        return case.engine.tally(program, case.population.starts(chains, seed), chains, MAX_COUNT, seed).replicates
