"""The rates at which a sampler really refreshes and bounces, on any target.

If T is exponential with mean m and independent of the path, Dynkin's formula reads

    E[f(Z_T) - f(Z_0)] = m E[(L f)(Z_T)],

with no error of quadrature. For f = v_0 . v, the declared generator L has one unknown, the rate of refreshment.
For the count of bounces, L f is their declared rate. Each path is cut into many such stretches.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from verisamp.engine import MAX_COUNT, Seed
from verisamp.stats.jackknife import Estimate, jackknife
from verisamp.theory.process import Process
from verisamp.trace import Array, Kernel, Noise, Program

from .paths import Paths, Point

_STRETCHES, _FEWEST = 256, 16  # times coordinates, in each path; and the fewest stretches


class Rates(NamedTuple):
    """`refresh` is the rate at which v is damped, on the scale of `refresh_rate`. `speed` is E |v|^2 / d.

    `bounces` is their number in a unit of time, and `surplus` that less the declared rate along the same paths.
    Both are None if the sampler's state has no count `bounces`.
    """

    stretches: int  # over all the paths
    refresh: Estimate
    speed: Estimate
    bounces: Estimate | None
    surplus: Estimate | None


class _Stretch(NamedTuple):
    """It began with the velocity `v`, whose weighted square was `square`, and ends at `tick`."""

    point: Point
    v: Array
    square: Array
    tick: Array
    done: Array
    sums: Array


@dataclass(frozen=True, eq=False)
class Clocks:
    paths: Paths
    process: Process

    def rates(self, chains: int, seed: Seed) -> Rates:
        population = self.paths.population
        tally = population.engine.tally(self._kernel, population.starts(chains, seed), chains, MAX_COUNT, seed)
        self.paths.chain.require_untroubled(tally.sums[:, -2:].sum(axis=0), chains)

        def rates(means: np.ndarray) -> np.ndarray:
            lost, damped, speed, declared, bounces = means[:, :-2].T
            return np.column_stack([lost / damped, speed, bounces, bounces - declared])

        refresh, speed, bounces, surplus = map(jackknife(rates, tally.replicates).pick, range(4))
        counted = (bounces, surplus) if self._counts else (None, None)
        return Rates(chains * self._stretches, refresh, speed, *counted)

    @property
    def _stretches(self) -> int:
        return max(_STRETCHES // self.paths.U.dim, _FEWEST)

    @property
    def _counts(self) -> bool:
        return self.paths.part(self.paths.blank, "bounces") is not None

    @cached_property
    def _kernel(self) -> Kernel:
        paths, process, U, stretches = self.paths, self.process, self.paths.U, self._stretches
        quickening = np.mean([process.quickening(U.beta * slope) for slope in U.grad(U.probes)])
        mean = 1 / (0.5 / paths.spacing + process.refresh_rate * quickening)

        def begin(point: Point, done: Array, sums: Array, noise: Noise) -> _Stretch:
            x, v = paths.phase(point)
            return _Stretch(point, v, v @ (self._off_walls(x)[0] * v), point.t + mean * noise.exponential(), done, sums)

        def step(stretch: _Stretch, noise: Noise) -> _Stretch:
            point, reached = paths.towards(stretch.point, stretch.tick, noise)
            if not reached:
                return stretch._replace(point=point)
            x, v = paths.phase(point)
            force, (weight, slope) = U.beta * U.grad(x), self._off_walls(x)
            rate, turning = process.turning(x, v, force)
            kept = stretch.v @ (weight * v)
            lost = stretch.square - kept + mean * (stretch.v @ (weight * turning + slope * v * v))
            terms = np.stack([lost, mean * process.quickening(force) * kept, v @ v / U.dim, rate])
            return begin(point, stretch.done + 1, stretch.sums + terms, noise)

        def observe(stretch: _Stretch) -> Array:
            bounces = paths.part(stretch.point, "bounces") if self._counts else 0
            return np.concatenate([np.append(stretch.sums, bounces / mean) / stretches, paths.troubles(stretch.point)])

        return Program(
            init=lambda x, noise: begin(Point(paths.chain.init(x, noise=noise), 0.0), 0, np.zeros(4), noise),
            step=step,
            observe=observe,
            until=lambda stretch: (stretch.done >= stretches) | np.any(paths.troubles(stretch.point)),
        ).trace(U.dim)

    def _off_walls(self, x: Array) -> tuple[Array, Array]:
        """A weight for each coordinate of v, with its derivative. It vanishes at a wall, so bounces there drop out."""
        if not self.paths.U.has_walls:
            return 1, 0
        (low, high), width = self.paths.U.bounds, self.paths.population.pilot.std(axis=0)
        p, q = np.tanh((x - low) / width), np.tanh((high - x) / width)
        return p * q, ((1 - p**2) * q - p * (1 - q**2)) / width
