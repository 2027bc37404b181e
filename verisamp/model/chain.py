"""A sampler on one target at one step size, as graphs that are known to agree with the author's code."""

from __future__ import annotations

import math
import numbers
from functools import cached_property
from typing import Any

import numpy as np

from verisamp.errors import InputError, Unsupported
from verisamp.trace import Function, trace

from .potential import Potential
from .rehearsal import Rehearsal, agree
from .sampler import Sampler, position

_COMPARED = 8  # chains on which a trace is held against the code


class Chain:
    """`init(x, noise=...)` gives a state and `step(state, noise=...)` the next. Both are `Function`s."""

    def __init__(self, sampler: Sampler, U: Potential, tau: float) -> None:
        if sampler.black_box:
            raise Unsupported(f"{sampler.name} is a black box, so its noise cannot be supplied")
        self.sampler, self.U, self.tau = sampler, U, checked_step_size(tau)
        init = Rehearsal(f"the init of {sampler.name}", lambda x, noise: sampler.init(x, U, noise), U.dim)
        self.init = init.graph(list(U.probes[:_COMPARED]))
        step = Rehearsal(f"the step of {sampler.name}", lambda s, noise: sampler.step(s, U, float(tau), noise), U.dim)
        self.step = step.graph(init.results)
        self._rehearsal = step
        if self.step.gives.sizes != self.init.gives.sizes:
            raise InputError(f"the step of {sampler.name} must return a state of the same form as it is given")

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
    if not (isinstance(tau, numbers.Real) and 0 < tau < math.inf):
        raise InputError(f"the step size tau must be positive and finite, not {tau!r}")
    return float(tau)


def random_noise(function: Function, chains: int, seed: int) -> dict[str, np.ndarray]:
    """Keyword arguments for `function.batch`."""
    rng = np.random.default_rng(seed)
    return {
        "normals": rng.standard_normal((chains, function.normals)),
        "uniforms": rng.random((chains, function.uniforms)),
    }
