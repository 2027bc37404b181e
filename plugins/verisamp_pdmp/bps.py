"""Bouchard-Côté, Vollmer and Doucet, "The bouncy particle sampler: a nonreversible rejection-free Markov
chain Monte Carlo method"."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs

from .engine import PDMP, State


@vs.sampler(name="bps", claims=["invariant", "mixes"])
@dataclass(frozen=True)
class BPS(PDMP):
    """The bouncy particle sampler: straight lines, which bounce off the level sets of U."""

    def process(self, U: vs.Potential) -> vs.Process:
        return self.declare("gradient")

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        return U.beta * U.grad(x)[None]


@vs.sampler(name="local-bps", claims=["invariant", "mixes"])
@dataclass(frozen=True)
class LocalBPS(PDMP):
    """BPS with a clock for each of the target's `forces`, or for each coordinate if it declares none."""

    def process(self, U: vs.Potential) -> vs.Process:
        return super().process(U) if U.forces else self.declare("coordinates")

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        return U.beta * (np.stack(list(U.forces(x))) if U.forces else U.grad(x))

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> State:
        if U.forces is not None:
            sums = [np.sum(U.forces(point), axis=0) for point in U.probes]
            if np.shape(sums) != U.probes.shape or not np.allclose(sums, U.grad(U.probes)):
                raise vs.InputError(f"the forces of {U.name} must have shape (K, {U.dim}), and add up to its gradient")
        return super().init(x, U, noise)
