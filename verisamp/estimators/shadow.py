"""The bias of an inexact Hamiltonian flow, against a shadow that shares the sampler's refreshments.

The shadow follows the flow by a method of fourth order, and takes each new velocity from the sampler. The two
then differ by the integrator's error alone, so a bias is measured to the same relative accuracy at any step.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.chain import Chain, Timed
from verisamp.model.potential import Potential
from verisamp.model.sampler import part_of
from verisamp.theory.process import Process
from verisamp.trace import Array, Noise, Program


class _Pair(NamedTuple):
    state: Timed
    x: Array
    v: Array


def shadowed(chain: Chain, process: Process, features: Callable[[Array], Array], steps: int) -> Program:
    """Observes the sampler's features less the shadow's at the time `steps` tau, or NaN if the sampler got stuck."""
    U, goal = chain.U, steps * chain.tau
    if process.forces != "none" or process.refresh_growth or part_of(chain.init.gives.example.inner, "v") is None:
        raise Unsupported("an inexact PDMP's order is measured only with a velocity v, no bounces and a constant rate")

    def init(x: Array, noise: Noise) -> _Pair:
        state = chain.init(x, noise=noise)._replace(goal=goal)
        return _Pair(state, state.x, part_of(state.inner, "v"))

    def step(pair: _Pair, noise: Noise) -> _Pair:
        state = chain.step(pair.state, noise=noise)
        (t0, v0), (t, v) = ([part_of(s.inner, name) for name in "tv"] for s in (pair.state, state))
        x, flowed = _runge_kutta(pair.x, pair.v, t - t0, U, process.m2)
        refreshed = t < np.minimum(t0 + chain.tau, goal)
        return _Pair(state, x, np.where(refreshed, v + process.memory * (pair.v - v0), flowed))

    def observe(pair: _Pair) -> Array:
        return np.where(pair.state.arrived, features(U.wrap(pair.state.x)) - features(U.wrap(pair.x)), np.nan)

    return Program(init, step, observe, lambda pair: pair.state.arrived | np.any(pair.state.troubles))


def _runge_kutta(x: Array, v: Array, t: Array, U: Potential, m2: float) -> tuple[Any, Any]:
    """Nyström's method of order 4 for x'' = -m2 beta grad U, at three gradients."""
    a = -m2 * U.beta * U.grad(x)
    b = -m2 * U.beta * U.grad(x + t / 2 * v + t**2 / 8 * a)
    c = -m2 * U.beta * U.grad(x + t * v + t**2 / 2 * b)
    return x + t * v + t**2 / 6 * (a + 2 * b), v + t / 6 * (a + 4 * b + c)
