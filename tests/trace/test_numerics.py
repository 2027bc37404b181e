"""The compiled elementary functions and random numbers."""

import mpmath
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from verisamp.engine import Engine
from verisamp.trace import Program, graph
from verisamp.trace.interpret import Interpreter
from verisamp.trace.philox import philox

NAMES = "exp expm1 log log1p tanh sinh cosh sin cos arctan".split()
SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -1.0, 1.0, 5e-324, 1e-310, 709.7, 711, -800, 1e-20])


@pytest.fixture(scope="module")
def evaluated():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-3, 3, 300), rng.choice([-1, 1], 300) * 10 ** rng.uniform(-12, 2.8, 300), SPECIAL])
    program = Program(lambda x, noise: np.concatenate([getattr(np, name)(x) for name in NAMES]))
    return x, dict(zip(NAMES, Engine().run(program, x[:, None], len(x), 0, 0).T, strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_within_four_units_in_the_last_place(evaluated, name):
    x, results = evaluated
    with mpmath.workdps(40):
        exact = [getattr(mpmath, name.replace("arc", "a"))(mpmath.mpf(value)) for value in x[: -len(SPECIAL)]]
        errors = [
            abs(got - true) / np.spacing(abs(float(true)))
            for got, true in zip(results[name], exact, strict=False)
            if not true.imag
        ]
    assert len(errors) > 250
    assert max(errors) < 4


@pytest.mark.parametrize("name", NAMES)
def test_special_values(evaluated, name):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            evaluated[1][name][-len(SPECIAL) :], getattr(np, name)(SPECIAL), rtol=1e-14, atol=1e-300
        )


@pytest.mark.parametrize(
    ("counter", "key", "words"),
    [  # the known answers of Random123
        ([0] * 4, [0] * 2, [0x6627E8D5E169C58D, 0xBC57AC4C9B00DBD8]),
        ([2**32 - 1] * 4, [2**32 - 1] * 2, [0x408F276D41C83B0E, 0xA20BC7C66D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            [0xD16CFE0994FDCCEB, 0x5001E42024126EA1],
        ),
    ],
)
def test_philox(counter, key, words):
    counter, key = ([graph.literal(value, "uint") for value in values] for values in (counter, key))
    assert [word.item() for word in Interpreter([], philox(counter, key))([])] == words


def test_the_logistic_function_in_each_spelling():
    x = np.concatenate([np.linspace(-680, 680, 1001), np.linspace(-3, 3, 1001), SPECIAL])
    program = Program(lambda x, noise: np.concatenate([expit(x), 1 / (1 + np.exp(-x)), 3 / (np.exp(-x) + 1) / 3]))
    for column in Engine().run(program, x[:, None], len(x), 0, 0).T:
        np.testing.assert_allclose(column, expit(x), rtol=1e-15)


@pytest.mark.parametrize("normals", [1, 3])
def test_draws_that_two_steps_share_do_not_depend_on_where_a_launch_ends(normals):
    def step(total, noise):
        return total / 2 + noise.normal(normals) * noise.uniform()

    def run(backend, steps):
        return Engine(backend).run(Program(lambda x, _: x, step), np.zeros((40, normals)), 40, steps, 0)[:, -1]

    np.testing.assert_array_equal(run("numba", [1, 2, 5, 9]), run("numba", [9]))
    np.testing.assert_allclose(run("numpy", [3, 9]), run("numba", [9]), atol=1e-13)


@pytest.mark.parametrize(("normals", "uniforms"), [(7, 3), (1, 0), (2, 1)])
def test_draws_have_their_laws_and_are_independent(normals, uniforms):
    def draws(_, noise):
        return np.concatenate([noise.normal(normals), noise.uniform(uniforms), noise.exponential(1)])

    seen = Engine().run(Program(draws, draws), lambda rng, count: np.zeros((count, 1)), 50_000, [0, 1, 2, 3], 0)
    laws = [stats.norm] * normals + [stats.uniform] * uniforms + [stats.expon]
    uniform = np.hstack([law.cdf(seen[..., k]) for k, law in enumerate(laws)])
    assert min(stats.kstest(column, "uniform").pvalue for column in uniform.T) > 1e-3 / uniform.shape[1]
    neighbours = np.hstack([uniform[1:], uniform[:-1]]) - 0.5
    correlations = np.corrcoef(np.hstack([neighbours, neighbours**2]).T)
    assert np.abs(correlations - np.eye(len(correlations))).max() < 5.5 / np.sqrt(len(uniform))
