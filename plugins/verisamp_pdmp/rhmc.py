from dataclasses import dataclass

import numpy as np

import verisamp as vs

from .engine import State
from .envelope import Envelope
from .harmonic import Curved, oscillate


@vs.sampler(name="rhmc", claims=["weak=2", "mixes"])
@dataclass(frozen=True)
class RHMC(Curved):
    """Randomized HMC: Hamiltonian flow between refreshments. Exact on a Gaussian; else by leapfrog steps up to tau.

    Bou-Rabee and Sanz-Serna, "Randomized Hamiltonian Monte Carlo".
    """

    def process(self, U: vs.Potential) -> vs.Process:
        if self.rate != "canonical":
            raise vs.InputError("rhmc never bounces, so it takes no rate function")
        if self.refresh_growth and U.quadratic is None:
            raise vs.Unsupported(f"refresh_growth needs an exact flow, and {U.name} is not Gaussian")
        return self.declare("none", exact=U.quadratic is not None)

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        return np.zeros((1, U.dim))

    def envelope(self, state: State, U: vs.Potential) -> Envelope:
        return super().envelope(state, U) if self.refresh_growth else Envelope(self.refresh_clock(state.x, U), 0, 0)

    def flow(self, x: vs.Array, v: vs.Array, t: vs.Array, U: vs.Potential) -> tuple[vs.Array, vs.Array]:
        if (gaussian := U.quadratic) is None:
            x = x + t / 2 * v
            v = v - t * U.beta * U.grad(x)
            return x + t / 2 * v, v
        frequencies = np.sqrt(U.beta * gaussian.curvatures)
        frequency = frequencies if np.ptp(frequencies) else frequencies[0]
        y, w = oscillate(gaussian.along_axes(x - gaussian.centre), gaussian.along_axes(v), t, frequency)
        return gaussian.centre + gaussian.from_axes(y), gaussian.from_axes(w)
