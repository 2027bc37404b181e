from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import verisamp as vs

from .flows import kick


class Point(NamedTuple):
    x: vs.Array
    value: vs.Array
    grad: vs.Array


@vs.sampler(name="mala", claims=["invariant", "contracts"])
@dataclass(frozen=True)
class MALA:
    """The Metropolis-adjusted Langevin algorithm: an LMC proposal, accepted so that the target is invariant.

    Roberts and Tweedie, "Exponential convergence of Langevin distributions and their discrete approximations".
    """

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> Point:
        return Point(x, U.value(x), U.grad(x))

    def step(self, here: Point, U: vs.Potential, tau: float, noise: vs.Noise) -> Point:
        forward = kick(U, tau, noise)
        there = self.init(here.x - tau * here.grad + forward, U, noise)
        backward = here.x - there.x + tau * there.grad
        cost = there.value - here.value + np.sum(backward**2 - forward**2) / (4 * tau)
        return there if U.beta * cost < noise.exponential() else here
