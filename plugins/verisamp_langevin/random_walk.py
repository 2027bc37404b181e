from dataclasses import dataclass
from typing import NamedTuple

import verisamp as vs

from .flows import kick


class Point(NamedTuple):
    x: vs.Array
    value: vs.Array


@vs.sampler(name="rwm", claims=["invariant", "contracts"])
@dataclass(frozen=True)
class RandomWalk:
    """Random-walk Metropolis, with proposals x + sqrt(2 tau / beta) z: the scale at which it follows the diffusion."""

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> Point:
        return Point(x, U.value(x))

    def step(self, here: Point, U: vs.Potential, tau: float, noise: vs.Noise) -> Point:
        there = self.init(here.x + kick(U, tau, noise), U, noise)
        return there if U.beta * (there.value - here.value) < noise.exponential() else here
