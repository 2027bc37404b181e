"""Advances chains by some steps, in the same way for a traced step, a PDMP and a black box."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from verisamp.engine import GROUPS, MAX_COUNT, Engine, Seed, Starts, Tally, checked_count, generator
from verisamp.errors import InputError, blaming
from verisamp.model.chain import Chain, checked_step_size
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler, position
from verisamp.trace import Array, Noise, Program, trace

_BOX_FLOATS = 1 << 19  # a black box gets at most this many numbers a call

_chain = lru_cache(maxsize=16)(Chain)  # a check comes back to the same few step sizes


@dataclass(frozen=True, eq=False)
class Walk:
    """A sampler on a target at one step size. A PDMP's step is the time tau, however many events that takes."""

    sampler: Sampler
    U: Potential
    tau: float
    engine: Engine

    def __post_init__(self) -> None:
        checked_step_size(self.tau)

    @property
    def walkers(self) -> int:
        """Chains that move together, and so make one independent unit."""
        return max(getattr(self.sampler.code, "walkers", 8), 4 * self.U.dim) if self.sampler.ensemble else 1

    def positions(self, starts: Starts, chains: int, steps: int, seed: Seed) -> np.ndarray:
        """The positions after `steps` steps, with shape (chains, d)."""
        if not self.sampler.black_box:
            program, launches = self._program(steps, lambda before, after: after)
            seen = self.engine.run(program, starts, chains, launches, seed)
            return self._vetted(seen, chains, (self.U.dim,))
        units = -(-checked_count("chains", chains, 1) // self.walkers)
        if not callable(starts) and chains % self.walkers:
            raise InputError(f"{self.sampler.name} moves {self.walkers} walkers together; give a multiple of that")
        batches = self._batches(starts, units, steps, seed, lambda before, after: after)
        return np.concatenate(list(batches))[:chains]

    def tally(
        self, observe: Callable[[Array, Array], Array], starts: Starts, units: int, steps: int, seed: Seed
    ) -> Tally:
        """Sums of `observe(start, end)`, which is traced for one chain. A unit's walkers are averaged."""
        observer, walkers = trace(observe, *self.U.probes[:2]), self.walkers
        if not self.sampler.black_box:
            program, launches = self._program(steps, observer)
            seen = self.engine.tally(program, starts, units, launches, seed)
            return Tally(self._vetted(seen.sums, units, observer.gives.blanks[0].shape), seen.counts)

        def sums(before: np.ndarray, after: np.ndarray) -> Tally:
            seen = observer.batch(before, after)
            return Tally.of(seen.reshape(-1, walkers, *seen.shape[1:]).mean(axis=1))

        first, *rest = self._batches(starts, units, steps, seed, sums)
        return sum(rest, first)

    @property
    def chain(self) -> Chain:
        return _chain(self.sampler, self.U, self.tau)

    def _program(self, steps: int, observe: Callable[[Array, Array], Array]) -> tuple[Program, int]:
        chain, goal = self.chain, checked_count("steps", steps, 0) * self.tau

        def init(x: Array, noise: Noise) -> tuple[Array, Any]:
            state = chain.init(x, noise=noise)
            return x, state._replace(goal=goal) if chain.timed else state

        def seen(pair: tuple[Array, Any]) -> Array:
            values = observe(pair[0], self.U.wrap(position(pair[1])))
            return np.concatenate([np.ravel(values), pair[1].troubles]) if chain.timed else values

        program = Program(
            init=init,
            step=lambda pair, noise: (pair[0], chain.step(pair[1], noise=noise)),
            observe=seen,
            until=(lambda pair: pair[1].arrived | np.any(pair[1].troubles)) if chain.timed else None,
        )
        return program, MAX_COUNT if chain.timed else steps

    def _vetted(self, rows: np.ndarray, chains: int, shape: tuple[int, ...]) -> np.ndarray:
        """A PDMP's observations end with its troubles, none of which is passed over."""
        if not self.chain.timed:
            return rows
        self.chain.require_untroubled(rows[:, -2:].sum(axis=0), chains)
        return np.ascontiguousarray(rows[:, :-2]).reshape(len(rows), *shape)

    def _batches(self, starts: Starts, units: int, steps: int, seed: Seed, summary: Callable[..., Any]) -> Any:
        box, walkers = BlackBox(self.sampler, self.U, self.walkers), self.walkers
        size, tau = GROUPS * max(1, _BOX_FLOATS // (GROUPS * walkers * self.U.dim)), self.tau
        steps = checked_count("steps", steps, 0)

        def batch(first: int) -> Any:
            rng, count = generator(seed, first), min(size, units - first) * walkers
            before = starts(rng, count) if callable(starts) else starts[first * walkers :][:count]
            return summary(before, box(before, tau, steps, int(rng.integers(2**31))))

        firsts = range(0, units, size)
        for first, result in zip(firsts, self.engine.map(batch, firsts, workers=1), strict=True):
            self.engine.progress(min(1, (first + size) / units))
            yield result


@dataclass(frozen=True)
class BlackBox:
    """Calls a black box, and holds it to its contract."""

    sampler: Sampler
    U: Potential
    walkers: int = 1

    def __call__(self, starts: np.ndarray, tau: float, steps: int, seed: int) -> np.ndarray:
        name = f"the black box {self.sampler.name}"
        shape = (-1, self.walkers, self.U.dim) if self.sampler.ensemble else starts.shape
        given = starts.reshape(shape).copy()
        with blaming(name), np.errstate(all="ignore"):
            returned = self.sampler.code(given, self.U, tau, steps, seed) if steps else given
            ends = np.array(returned, float)
        if ends.shape != given.shape:
            got = "None" if returned is None else f"shape {ends.shape}"
            raise InputError(f"{name} must return positions of shape {given.shape}, but returns {got}")
        if not np.array_equal(given.ravel(), starts.ravel()):
            raise InputError(f"{name} changes its input x0; work on a copy")
        return self.U.wrap(ends.reshape(starts.shape))
