"""RSLMC as its paper's algorithm box gives it, and the same with a coin that is slightly bent."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs


def heun(x, U, tau):
    slope = U.grad(x)
    return x - tau / 2 * (slope + U.grad(x - tau * slope))


@vs.sampler(claims=["kl=4", "w1=2"])
@dataclass(frozen=True)
class Splitting:
    p: float = 0.5

    def step(self, x, U, tau, noise):
        kick = np.sqrt(2 * tau / U.beta) * noise.normal(len(x))
        if noise.coin(self.p):
            return heun(x, U, tau) + kick
        return heun(x + kick, U, tau)
