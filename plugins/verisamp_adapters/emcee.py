"""emcee's ensemble moves. They have no step size, so tau is ignored."""

from collections.abc import Callable
from typing import Any

import numpy as np

import verisamp as vs

from .extras import library


def _adapter(name: str, move: str) -> Callable[..., np.ndarray]:
    def run(ensembles: np.ndarray, U: vs.Potential, tau: float, steps: int, seed: int) -> np.ndarray:
        emcee = library("emcee")
        moves = getattr(emcee.moves, move)()
        sampler = emcee.EnsembleSampler(ensembles.shape[1], U.dim, U.log_density, moves=moves, vectorize=True)
        sampler.random_state = np.random.RandomState(seed).get_state()
        options: dict[str, Any] = {"store": False, "skip_initial_state_check": True}
        return np.array([sampler.run_mcmc(walkers.copy(), steps, **options).coords for walkers in ensembles])

    run.__doc__ = f"emcee's {move}."
    return vs.black_box(name=f"emcee.{name}", claims=["invariant"], ensemble=True)(run)


SAMPLERS = [_adapter("stretch", "StretchMove"), _adapter("de", "DEMove"), _adapter("snooker", "DESnookerMove")]
