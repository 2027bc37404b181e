"""Follows a process with a velocity through time, whether a PDMP simulates it or steps of size tau approximate it.

A path is read at times that are chosen without looking at it, its ticks. The events do not follow the target.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.chain import Chain, random_noise
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler, part_of, position
from verisamp.theory.process import Process
from verisamp.trace import Array, Noise

from .population import Population

_STEPS_A_TICK = 8
_EVENTS_A_TICK = 16  # for each coordinate at most, so that a first look is short however busy the process


class Point(NamedTuple):
    """A chain's state at the time `t`."""

    state: Any
    t: Array


@dataclass(frozen=True, eq=False)
class Paths:
    """`spacing` resolves the target's quickest oscillation. It and tau are powers of two, so clocks never round."""

    chain: Chain
    population: Population
    spacing: float
    m2: float

    @classmethod
    def of(cls, sampler: Sampler, process: Process | None, population: Population, finer: int = 1) -> Paths:
        """An inexact step is `finer` times as short as by default."""
        U, m2 = population.U, process.m2 if process else 1.0
        frequency = math.sqrt(m2 * U.beta * population.fastest)
        busy = _event_rate(process, U) / (_EVENTS_A_TICK * U.dim) if process else 0.0
        tau = spacing = 2.0 ** round(-math.log2(max(2 * frequency, busy)))
        if process and not process.exact:
            tau = 2.0 ** math.floor(-math.log2(max(1 / spacing, process.refresh_rate))) / (_STEPS_A_TICK * finer)
        paths = cls(Chain(sampler, U, tau), population, spacing, m2)
        if np.shape(paths.part(paths.blank, "v")) != (U.dim,):
            raise Unsupported(f"the state of {sampler.name} holds no velocity v of shape ({U.dim},)")
        return paths

    @property
    def U(self) -> Potential:
        return self.population.U

    @property
    def blank(self) -> Point:
        """A point of the right form, filled with zeros."""
        return Point(self.chain.init.gives.example, 0.0)

    def begin(self, x: np.ndarray, seed: int) -> Point:
        """A batch of chains at time 0."""
        return Point(self.chain.init.batch(x, **random_noise(self.chain.init, len(x), seed)), np.zeros(len(x)))

    def part(self, point: Point, name: str) -> Any:
        """A part of the sampler's own state, or None."""
        return part_of(point.state.inner if self.chain.timed else point.state, name)

    def phase(self, point: Point) -> tuple[Array, Array]:
        return self.U.wrap(position(point.state)), self.part(point, "v")

    def towards(self, point: Point, tick: Array, noise: Noise) -> tuple[Point, Array]:
        """One step nearer a tick, and whether it is reached. Steps of fixed size stop as near it as they can."""
        if self.chain.timed:
            state = self.chain.step(point.state._replace(goal=tick), noise=noise)
            return Point(state, part_of(state.inner, "t")), state.arrived
        reached = tick < point.t + self.chain.tau / 2
        return point if reached else Point(self.chain.step(point.state, noise=noise), point.t + self.chain.tau), reached

    def troubles(self, point: Point) -> Array:
        """As `Chain.require_untroubled` takes them."""
        return point.state.troubles if self.chain.timed else np.zeros(2, bool)


def _event_rate(process: Process, U: Potential) -> float:
    """Roughly, as declared."""
    v, forces = np.full(U.dim, math.sqrt(process.m2)), U.beta * U.grad(U.probes)
    with np.errstate(all="ignore"):
        rates = [
            process.turning(x, v, f)[0] + process.refresh_rate * process.quickening(f)
            for x, f in zip(U.probes, forces, strict=True)
        ]
    return float(np.quantile(rates, 0.75))
