"""Two chains of one sampler, joined through the noise of its own step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from verisamp.engine import Seed
from verisamp.model.chain import Chain, random_noise
from verisamp.model.sampler import position
from verisamp.trace import Array, Function, Kernel, Noise, Program

from .walk import Walk

# One round of `_shift` is exact if the noise comes first or last. In the middle of a step it needs more.
_ROUNDS = (1, 10)
_MERGE, _ROUNDING = 1e-9, 1e-13  # chains this close have met: relative to a step's noise, and to their size
_UNTRACED_COST, _BOX_COST = 40, 200  # beside `Kernel.cost`: a factor, and a guess for each coordinate


def synchronous(chain: Chain) -> Program:
    """Both chains get the same normals and uniforms. A start is the two positions, end to end."""

    def both(function: Function, pair: Sequence[Any], noise: Noise) -> tuple[Any, ...]:
        draws = noise.normal(function.normals), noise.uniform(function.uniforms)
        return tuple(function(state, noise=Noise.given(*draws)) for state in pair)

    d = chain.U.dim
    return Program(
        init=lambda start, noise: both(chain.init, (start[:d], start[d:]), noise),
        step=lambda pair, noise: both(chain.step, pair, noise),
        observe=lambda pair: np.stack([position(state) for state in pair]),
    )


def reflection(chain: Chain) -> Program | None:
    """The maximal reflection coupling of the step's first d normals, or None if no shift of them joins two chains.

    Given the other draws, which are shared, a shift with step(y, z + shift) = step(x, z) is solved for. The second
    chain gets z + shift as often as two normal laws allow, and otherwise the mirror image of z. That is a standard
    normal whatever the shift, so each chain keeps its law even where the shift is not exact.
    """
    d, move = chain.U.dim, chain.move
    if move.normals < d or not chain.memoryless or (solver := _solver(chain)) is None:
        return None
    gain, rounds = solver

    def step(pair: tuple[Array, Array], noise: Noise) -> tuple[Array, Array]:
        z, others, uniforms = noise.normal(d), noise.normal(move.normals - d), noise.uniform(move.uniforms)

        def moved(x: Array, first: Array) -> Array:
            return move(x, noise=Noise.given(np.concatenate([first, others]) if others.size else first, uniforms))

        x, y = pair
        shift = _shift(moved, x, y, gain, rounds)
        shift = np.where(shift @ shift < np.inf, shift, 0.0)
        along, square = z @ shift, shift @ shift
        joins = along + square / 2 <= noise.exponential()
        x, y = moved(x, z), moved(y, z + np.where(joins, 1.0, -2 * along / square) * shift)
        return x, np.where(joins & _together(x, y, gain), x, y)

    return Program(init=lambda start, noise: (start[:d], start[d:]), step=step, observe=lambda pair: np.stack(pair))


def _shift(moved: Callable[[Array, Array], Array], x: Array, y: Array, gain: float, rounds: int) -> Array:
    """Solves moved(y, shift) = moved(x, 0), given that a unit of noise moves a chain by about `gain`."""
    goal, shift = moved(x, np.zeros(x.shape)), (x - y) / gain
    for _ in range(rounds):
        shift = shift + (goal - moved(y, shift)) / gain
    return shift


def _together(x: Array, y: Array, gain: float) -> Array:
    return np.sum((x - y) ** 2, axis=-1) <= (_MERGE * gain) ** 2 + _ROUNDING**2 * np.sum(x**2, axis=-1)


def _solver(chain: Chain) -> tuple[float, int] | None:
    """The cheapest gain and number of rounds with which `_shift` joins nearby pairs, if any does."""
    x, d = chain.U.probes, chain.U.dim
    noise = random_noise(chain.move, len(x), 0)
    z, offset = noise["normals"][:, :d], np.random.default_rng(1).standard_normal(x.shape) / math.sqrt(d)

    def moved(x: np.ndarray, first: np.ndarray) -> np.ndarray:
        return chain.move.batch(x, normals=np.hstack([first, noise["normals"][:, d:]]), uniforms=noise["uniforms"])

    with np.errstate(all="ignore"):
        ends = moved(x, z)
        measured = np.median(np.linalg.norm(moved(x, z + offset) - ends, axis=1) / np.linalg.norm(offset, axis=1))
        for rounds, gain in itertools.product(_ROUNDS, (math.sqrt(2 * chain.tau / chain.U.beta), float(measured))):
            y = x + 2 * gain * offset
            if gain > 0 and _together(ends, moved(y, z + _shift(moved, x, y, gain, rounds)), gain).all():
                return gain, rounds
    return None


@dataclass(frozen=True, eq=False)
class Pairs:
    """Follows pairs of chains. Without a `program` they are a black box's, and share nothing but its seed."""

    walk: Walk
    coupling: str
    program: Program | None

    @classmethod
    def of(cls, walk: Walk, reflected: bool = False) -> Pairs:
        if walk.sampler.black_box:
            return cls(walk, "none", None)
        if reflected and (program := reflection(walk.chain)) is not None:
            return cls(walk, "reflection", program)
        return cls(walk, "synchronous", synchronous(walk.chain))

    @cached_property
    def kernel(self) -> Kernel | None:
        return None if self.program is None else self.program.trace(2 * self.walk.U.dim)

    @property
    def fewest(self) -> int:
        """Independent units that make a first stage. An ensemble is already an average."""
        return 64 if self.walk.sampler.ensemble else 512

    @property
    def cost(self) -> int:
        """Roughly the arithmetic operations in one step of one independent unit."""
        if self.kernel is None:
            return _BOX_COST * (self.walk.U.dim + 4) * self.walk.walkers
        return self.kernel.cost * (1 if self.kernel.compilable else _UNTRACED_COST) + 1

    def follow(self, starts: np.ndarray, steps: Sequence[int], seed: Seed) -> np.ndarray:
        """From starts of shape (pairs, 2, d), the positions with shape (pairs, len(steps), 2, d)."""
        count = len(starts)
        if self.kernel is not None:
            return self.walk.engine.run(self.kernel, starts.reshape(count, -1), count, steps, seed)
        ends = [[self.walk.positions(starts[:, side], count, n, seed) for side in (0, 1)] for n in steps]
        return np.moveaxis(np.array(ends), 2, 0)
