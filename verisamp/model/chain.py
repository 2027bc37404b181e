"""A sampler on one target at one step size, as graphs that are known to agree with the author's code."""

from __future__ import annotations

import math
import numbers
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from verisamp.errors import InputError, Unsupported
from verisamp.trace import Array, Function, Noise, trace

from .potential import Potential
from .rehearsal import Rehearsal, agree
from .sampler import Sampler, part_of, position

_COMPARED = 8  # chains on which a trace is held against the code
# A PDMP has run away if this many steps in a row advance its clock by less than this share of tau.
_PATIENCE, _HEADWAY = 2000, 1e-5


class RateBoundViolated(InputError):
    """A PDMP met an event rate above the bound that it thins under, so it does not simulate its process."""


class Timed(NamedTuple):
    """A PDMP's own state on its way to the time `goal`. Its clock has stayed near `mark` for `idle` steps."""

    inner: Any
    goal: Array = math.inf
    mark: Array = 0.0
    idle: Array = 0.0

    @property
    def x(self) -> Array:
        return position(self.inner)

    @property
    def arrived(self) -> Array:
        return ~(part_of(self.inner, "t") < self.goal)

    @property
    def troubles(self) -> Array:
        """Whether a rate bound was violated, and whether the events ran away. See `require_untroubled`."""
        violated = part_of(self.inner, "violated")
        return np.stack([violated is not None and violated != 0, self.idle > _PATIENCE])


class Chain:
    """`init(x, noise=...)` gives a state and `step(state, noise=...)` the next. Both are `Function`s.

    A PDMP's state is a `Timed`. Its step goes as far as the next event, the goal or a further time tau.
    """

    def __init__(self, sampler: Sampler, U: Potential, tau: float) -> None:
        if sampler.black_box:
            raise Unsupported(f"{sampler.name} is a black box, so its noise cannot be supplied")
        self.sampler, self.U, self.tau = sampler, U, checked_step_size(tau)
        self.timed = sampler.dynamics == "pdmp"
        init = Rehearsal(f"the init of {sampler.name}", self._init, U.dim)
        self.init = init.graph(list(U.probes[:_COMPARED]))
        step = Rehearsal(f"the step of {sampler.name}", self._step, U.dim)
        self.step = step.graph(init.results)
        self._rehearsal = step
        if self.step.gives.sizes != self.init.gives.sizes:
            raise InputError(f"the step of {sampler.name} must return a state of the same form as it is given")

    def _init(self, x: Array, noise: Noise) -> Any:
        state = self.sampler.init(x, self.U, noise)
        if self.timed and (part_of(state, "t") is None or np.ndim(part_of(state, "t"))):
            raise InputError(f"{self.sampler.name} is a PDMP, so its init must return a state with a clock t")
        return Timed(state) if self.timed else state

    def _step(self, state: Any, noise: Noise) -> Any:
        if not self.timed:
            return self.sampler.step(state, self.U, self.tau, noise)
        until = part_of(state.inner, "t") + self.tau
        # Sums of tau fall short of a goal by rounding, which would cost a step of its own.
        until = np.where(until < state.goal - _HEADWAY * self.tau, until, state.goal)[()]
        inner = self.sampler.step(state.inner, self.U, until, noise)
        t = part_of(inner, "t")
        advanced = t > state.mark + _HEADWAY * self.tau
        return Timed(inner, state.goal, np.where(advanced, t, state.mark), np.where(advanced, 0, state.idle + 1))

    def require_untroubled(self, counts: np.ndarray, chains: int) -> None:
        """`counts` is the sum of `Timed.troubles` over the chains."""
        violated, stuck = (f"{count:.0f} of {chains} chains" for count in counts)
        if counts[0]:
            raise RateBoundViolated(
                f"the event rate rose above its bound in {violated}, so {self.sampler.name} misses events on "
                f"{self.U.name}; mend the bound, or the target's declared curvature"
            )
        if counts[1]:
            raise InputError(
                f"the clock of {self.sampler.name} all but stopped in {stuck}: {_PATIENCE} steps advanced it by "
                f"under {_HEADWAY:g} tau. The gradient is not finite there, the events run away, or tau is too large"
            )

    @property
    def steady(self) -> bool:
        """Whether every step so far has drawn the same amount of noise. A traced one always does."""
        return self._rehearsal.steady

    @cached_property
    def move(self) -> Function:
        """`move(x, noise=...)`: the position after one step from a fresh state."""
        return trace(
            lambda x, noise: position(self.step(self.init(x, noise=noise), noise=noise)), self.U.probes[0], noisy=True
        )

    @cached_property
    def memoryless(self) -> bool:
        """Whether the position alone is the state: whatever else that holds is a function of it."""
        if self.init.normals or self.init.uniforms:
            return False
        state = self.init.batch(self.U.probes)
        for seed in range(3):
            state = self.step.batch(state, **random_noise(self.step, len(self.U.probes), seed))
        return agree(state, self.init.batch(position(state)))


def checked_step_size(tau: Any) -> float:
    if not (isinstance(tau, numbers.Real) and 0 < float(tau) < math.inf):
        raise InputError(f"the step size tau must be positive and finite, not {tau!r}")
    return float(tau)


def random_noise(function: Function, chains: int, seed: int) -> dict[str, np.ndarray]:
    """Keyword arguments for `function.batch`."""
    rng = np.random.default_rng(seed)
    return {
        "normals": rng.standard_normal((chains, function.normals)),
        "uniforms": rng.random((chains, function.uniforms)),
    }
