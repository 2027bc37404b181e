"""emcee's ensemble moves. They have no step size, so tau is ignored."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import verisamp as vs

from .extras import library


@dataclass(frozen=True)
class _Ensemble:
    move: ClassVar[str]
    walkers: int = 128  # emcee's cost is mostly for each ensemble, not for each walker

    def __call__(self, ensembles: np.ndarray, U: vs.Potential, tau: float, steps: int, seed: int) -> np.ndarray:
        emcee = library("emcee")
        moves = getattr(emcee.moves, self.move)()
        sampler = emcee.EnsembleSampler(ensembles.shape[1], U.dim, U.log_density, moves=moves, vectorize=True)
        sampler.random_state = np.random.RandomState(seed).get_state()
        options: dict[str, Any] = {"store": False, "skip_initial_state_check": True}
        return np.array([sampler.run_mcmc(walkers.copy(), steps, **options).coords for walkers in ensembles])


@vs.black_box(name="emcee.stretch", claims=["invariant"], ensemble=True)
class Stretch(_Ensemble):
    """emcee's StretchMove."""

    move = "StretchMove"


@vs.black_box(name="emcee.de", claims=["invariant"], ensemble=True)
class DifferentialEvolution(_Ensemble):
    """emcee's DEMove."""

    move = "DEMove"


@vs.black_box(name="emcee.snooker", claims=["invariant"], ensemble=True)
class Snooker(_Ensemble):
    """emcee's DESnookerMove."""

    move = "DESnookerMove"


SAMPLERS = [Stretch, DifferentialEvolution, Snooker]
