from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import verisamp as vs


class State(NamedTuple):
    x: vs.Array
    z: vs.Array


@vs.sampler(name="leimkuhler-matthews", claims=["weak=2", "contracts"])
@dataclass(frozen=True)
class LeimkuhlerMatthews:
    """LMC whose noise is the mean of this step's draw and the next: second order at stationarity only.

    Leimkuhler and Matthews, "Rational construction of stochastic numerical methods for molecular sampling".
    """

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> State:
        return State(x, noise.normal(U.dim))

    def step(self, state: State, U: vs.Potential, tau: float, noise: vs.Noise) -> State:
        z = noise.normal(U.dim)
        return State(state.x - tau * U.grad(state.x) + np.sqrt(tau / (2 * U.beta)) * (state.z + z), z)
