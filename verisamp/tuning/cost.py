"""What one step of one chain costs."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import numpy as np

from verisamp.engine import MAX_COUNT
from verisamp.estimators.motion import Motion
from verisamp.trace import Array, Noise, Program

_CHAINS = 1024
_TIMED_SECONDS = 0.05
_PDMP_STEPS = 8


class Cost(NamedTuple):
    """Evaluations of the gradient and of U, which are None where they cannot be seen, and seconds."""

    gradients: float | None
    values: float | None
    seconds: float

    @classmethod
    def of(cls, motion: Motion, tau: float) -> Cost:
        """The time is that of many chains run together, over their number."""
        walk, seconds = motion.walk(tau), _seconds(motion, tau)
        if walk.sampler.black_box or not (walk.chain.step.calls or walk.chain.step.compilable):
            return cls(None, None, seconds)
        calls, repeats = walk.chain.step.calls, _proposals(motion, tau) if walk.chain.timed else 1
        return cls(calls["grad"] * repeats, calls["value"] * repeats, seconds)

    def times(self, steps: int) -> dict[str, float | None]:
        return {name: None if each is None else each * steps for name, each in self._asdict().items()}


def _seconds(motion: Motion, tau: float) -> float:
    walk, steps = motion.walk(tau), 1
    starts = np.resize(motion.population.pilot, (-(-_CHAINS // walk.walkers) * walk.walkers, walk.U.dim))

    def timed(steps: int) -> float:
        began = time.perf_counter()
        walk.positions(starts, len(starts), steps, 0)
        return time.perf_counter() - began

    overhead = min(timed(1), timed(1))  # tracing and launching, which a real run pays once
    enough, seconds = max(_TIMED_SECONDS, 4 * overhead), 0.0
    while seconds < enough:
        steps *= 2 if seconds > enough / 4 else 4
        if (seconds := timed(steps)) >= enough:  # unless something else held the run up
            seconds = min(seconds, timed(steps))
    return (seconds - overhead) / (steps - 1) / len(starts)


def _proposals(motion: Motion, tau: float) -> float:
    """The mean number of a PDMP's own steps in the time tau."""
    chain, pilot = motion.walk(tau).chain, motion.population.pilot[:_CHAINS]

    def init(x: Array, noise: Noise) -> tuple[Any, float]:
        return chain.init(x, noise=noise)._replace(goal=_PDMP_STEPS * tau), 0.0

    program = Program(
        init=init,
        step=lambda pair, noise: (chain.step(pair[0], noise=noise), pair[1] + 1),
        observe=lambda pair: pair[1],
        until=lambda pair: pair[0].arrived | np.any(pair[0].troubles),
    )
    return float(motion.population.engine.run(program, pilot, len(pilot), MAX_COUNT, 0).mean() / _PDMP_STEPS)
