"""The hot primitives. A test run calls each once; `pytest tests/speed --benchmark-enable` times them."""

import numpy as np
import pytest

import verisamp as vs
from verisamp import specs
from verisamp.engine import Engine
from verisamp.estimators.features import Features
from verisamp.laws.resolve import Problem
from verisamp.model.chain import Chain

STARTS = np.zeros((4096, 1))


@pytest.mark.parametrize(
    ("step", "variance"),
    [(lambda x, noise: x + noise.normal(1), 100), (lambda x, noise: np.tanh(9 * x + noise.normal(1)), 1)],
    ids=["normal", "tanh"],
)
def test_kernel(benchmark, step, variance):
    kernel = vs.Program(lambda x, noise: x, step).trace(1)
    assert benchmark(Engine(threads=1).run, kernel, STARTS, len(STARTS), 100, 0).var() == pytest.approx(variance, 0.15)


def test_tracing_and_lowering(benchmark):
    sampler, U = specs.sampler("mala"), vs.target("mixture")

    def lowered():
        chain = Chain(sampler, U, 0.1)
        program = vs.Program(
            lambda x, noise: chain.init(x, noise=noise),
            lambda state, noise: chain.step(state, noise=noise),
            lambda s: s.x,
        )
        return program.trace(2).code

    assert benchmark(lowered).digest == lowered().digest


def test_transition_operator(benchmark):
    problem = Problem(specs.sampler("rslmc"), vs.target("logcosh"))
    operator = benchmark(problem.operator, problem.probe(0.1), problem.grid)
    assert operator.apply(problem.grid.target(problem.U).mass).sum() == pytest.approx(1)


def test_features(benchmark):
    draws = np.random.default_rng(0).standard_normal((4096, 10))
    assert benchmark(Features.of(draws).function.batch, draws)[:, :4].var(axis=0) == pytest.approx(1)
