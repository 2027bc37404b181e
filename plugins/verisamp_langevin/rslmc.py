from dataclasses import dataclass

import verisamp as vs

from .flows import Splitting, kick


@vs.sampler(name="rslmc", claims=["kl=4", "w1=2", "contracts"])
@dataclass(frozen=True)
class RSLMC(Splitting):
    """Random-splitting Langevin Monte Carlo: drift and noise, in an order that a fair coin picks.

    Li, Wang and Wang, "Ergodicity and error estimate of laws for a random splitting Langevin Monte Carlo".
    """

    def step(self, x: vs.Array, U: vs.Potential, tau: float, noise: vs.Noise) -> vs.Array:
        if noise.coin():
            return self.drift(x, U, tau) + kick(U, tau, noise)
        return self.drift(x + kick(U, tau, noise), U, tau)
