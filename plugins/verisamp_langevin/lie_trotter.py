from dataclasses import dataclass

import verisamp as vs

from .flows import OrderedSplitting, kick


@vs.sampler(name="lie-trotter", claims=["kl=2", "w1=1", "contracts"])
@dataclass(frozen=True)
class LieTrotter(OrderedSplitting):
    """Lie-Trotter splitting: drift then noise, or noise then drift. It is RSLMC with its coin stuck."""

    def step(self, x: vs.Array, U: vs.Potential, tau: float, noise: vs.Noise) -> vs.Array:
        if self.first == "drift":
            return self.drift(x, U, tau) + kick(U, tau, noise)
        return self.drift(x + kick(U, tau, noise), U, tau)
