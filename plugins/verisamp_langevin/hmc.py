from dataclasses import dataclass

import numpy as np

import verisamp as vs

from .mala import Point

MAX_LEAPS = 64


@vs.sampler(name="hmc", claims=["invariant", "contracts"], dynamics=None)
@dataclass(frozen=True)
class HMC:
    """Hamiltonian Monte Carlo: `leaps` leapfrog steps of size tau from a fresh momentum, then accept or reject.

    Neal, "MCMC using Hamiltonian dynamics". The size is jittered by 20%, so that no orbit closes on itself.
    """

    leaps: int = 4

    def __post_init__(self) -> None:
        if not 1 <= self.leaps <= MAX_LEAPS:
            raise vs.InputError(f"leaps must be from 1 to {MAX_LEAPS}, not {self.leaps}")

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> Point:
        return Point(x, U.value(x), U.grad(x))

    def step(self, here: Point, U: vs.Potential, tau: float, noise: vs.Noise) -> Point:
        size = tau * (0.8 + 0.4 * noise.uniform())
        p = first = noise.normal(U.dim) / np.sqrt(U.beta)
        there = here
        for _ in range(self.leaps):
            p = p - size / 2 * there.grad
            there = self.init(there.x + size * p, U, noise)
            p = p - size / 2 * there.grad
        cost = there.value - here.value + np.sum(p**2 - first**2) / 2
        return there if U.beta * cost < noise.exponential() else here
