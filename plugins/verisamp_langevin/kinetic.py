"""Splittings of kinetic Langevin dynamics: dx = v dt, dv = -grad U dt - friction v dt + sqrt(2 friction / beta) dW."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import verisamp as vs


class Phase(NamedTuple):
    x: vs.Array
    v: vs.Array


@dataclass(frozen=True)
class Kinetic:
    """The three parts, each followed exactly for a time t, by their customary letters."""

    friction: float = 1.0

    def __post_init__(self) -> None:
        if not self.friction > 0:
            raise vs.InputError(f"friction must be positive, not {self.friction}")

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> Phase:
        return Phase(x, noise.normal(U.dim) / math.sqrt(U.beta))

    def A(self, state: Phase, t: float) -> Phase:
        return Phase(state.x + t * state.v, state.v)

    def B(self, state: Phase, U: vs.Potential, t: float) -> Phase:
        return Phase(state.x, state.v - t * U.grad(state.x))

    def O(self, state: Phase, U: vs.Potential, t: float, noise: vs.Noise) -> Phase:  # noqa: E743
        spread = np.sqrt(-math.expm1(-2 * self.friction * t) / U.beta)
        return Phase(state.x, math.exp(-self.friction * t) * state.v + spread * noise.normal(U.dim))


class Cached(NamedTuple):
    x: vs.Array
    v: vs.Array
    grad: vs.Array


@vs.sampler(name="baoab", claims=["weak=2", "mixes"], dynamics="kinetic")
@dataclass(frozen=True)
class BAOAB(Kinetic):
    """Kinetic Langevin by the symmetric splitting BAOAB, at one gradient a step.

    Leimkuhler and Matthews, "Rational construction of stochastic numerical methods for molecular sampling".
    """

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> Cached:  # type: ignore[override]
        return Cached(*super().init(x, U, noise), U.grad(x))

    def step(self, state: Cached, U: vs.Potential, tau: float, noise: vs.Noise) -> Cached:
        pushed = Phase(state.x, state.v - tau / 2 * state.grad)
        x, v = self.A(self.O(self.A(pushed, tau / 2), U, tau, noise), tau / 2)
        return Cached(x, v - tau / 2 * U.grad(x), U.grad(x))


@vs.sampler(name="random-kinetic", claims=["weak=2", "mixes"], dynamics="kinetic")
@dataclass(frozen=True)
class RandomKinetic(Kinetic):
    """Kinetic Langevin with A, B and O in a uniformly random order: the extension that the RSLMC paper suggests."""

    def step(self, state: Phase, U: vs.Potential, tau: float, noise: vs.Noise) -> Phase:
        orders, u = ["ABO", "AOB", "BAO", "OAB", "BOA", "OBA"], noise.uniform()  # u and 1 - u give opposite orders
        for part in next((order for k, order in enumerate(orders[:-1]) if u < (k + 1) / 6), orders[-1]):
            if part == "O":
                state = self.O(state, U, tau, noise)
            else:
                state = self.A(state, tau) if part == "A" else self.B(state, U, tau)
        return state
