from dataclasses import dataclass

import verisamp as vs

from .engine import PDMP


@vs.sampler(name="zigzag", claims=["invariant", "mixes"])
@dataclass(frozen=True)
class ZigZag(PDMP):
    """Zig-Zag: each coordinate moves at a steady speed, and turns back at the rate at which it climbs.

    Bierkens, Fearnhead and Roberts, "The Zig-Zag process and super-efficient sampling for Bayesian analysis
    of big data".
    """

    velocity: str = "rademacher"

    def process(self, U: vs.Potential) -> vs.Process:
        return self.declare("coordinates")

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        return U.beta * U.grad(x)
