from dataclasses import dataclass

import verisamp as vs

from .flows import OrderedSplitting, kick


@vs.sampler(name="strang", claims=["kl=4", "w1=2", "contracts"])
@dataclass(frozen=True)
class Strang(OrderedSplitting):
    """Strang splitting: half a drift, noise, half a drift; or the same with the two exchanged."""

    def step(self, x: vs.Array, U: vs.Potential, tau: float, noise: vs.Noise) -> vs.Array:
        if self.first == "drift":
            return self.drift(self.drift(x, U, tau / 2) + kick(U, tau, noise), U, tau / 2)
        return self.drift(x + kick(U, tau / 2, noise), U, tau) + kick(U, tau / 2, noise)
