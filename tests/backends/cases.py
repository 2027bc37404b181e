"""What the back ends are compared on."""

from functools import cache

import numpy as np
import pytest

from verisamp import specs
from verisamp.engine import Engine
from verisamp.estimators.walk import Walk
from verisamp.registry import registry
from verisamp.trace import Program

SAMPLERS = [
    entry.name for entry in registry().samplers if entry.first_party and not specs.sampler(entry.name).black_box
]
# Short vectors live in registers. Long ones live in scratch, and the matrix has whole tiles and a part of one.
SMALL, DENSE = "logcosh", "gaussian:d=6,correlation=0.5"
CHAINS = 70  # the last block is partly filled


def every_case(*small_marks):
    targets = [pytest.param(SMALL, marks=small_marks), DENSE]
    return lambda test: pytest.mark.parametrize("sampler", SAMPLERS)(pytest.mark.parametrize("target", targets)(test))


class Recorder(Engine):
    def run(self, program, starts, *rest):
        self.arguments = program.trace(starts.shape[1]), starts, *rest
        return super().run(*self.arguments)


@cache
def simulation(sampler, target):
    """The arguments that `vs.sample` gives to `Engine.run`. They are kept, so that each is lowered once."""
    U = specs.target(target)
    starts = np.random.default_rng(0).normal(size=(CHAINS, U.dim))
    ends = Walk(specs.sampler(sampler), U, 0.1, engine := Recorder()).positions(starts, CHAINS, 10, seed=1)
    assert np.isfinite(ends).all()
    assert (ends != starts).any()
    return engine.arguments


def bits(values):
    """IEEE 754 leaves a NaN's sign and payload open. All other bits count, a zero's sign too."""
    return np.where(np.isnan(values), np.nan, values).view(np.uint64)


def every_operation():
    """A simulation that takes special values through the operations that the samplers leave out."""
    order = np.array([3, 0, 6, 1, 1, 5, 2])

    def step(x, noise):
        a, b = x[:7], x[7:]
        waves = [f(a) for f in (np.exp, np.log, np.tanh, np.sin, np.arctan, np.sqrt, np.floor, np.abs, np.negative)]
        picked = np.where((a <= b) ^ ~(a == 0) | (b > 1) & noise.coin(), a[order], np.cumsum(b))
        return np.concatenate([*waves, picked, a / b, np.maximum(a, b), x.reshape(2, 7).max(axis=0), [a.max()]])

    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e308, -745.0, 1.0]
    rng = np.random.default_rng(0)
    starts = np.where(rng.random((CHAINS, 14)) < 0.2, rng.choice(special, (CHAINS, 14)), rng.normal(size=(CHAINS, 14)))
    return Program(step), starts, CHAINS, 0, 1
