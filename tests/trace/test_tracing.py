"""Traced code, interpreted or compiled, must mean what it means in NumPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, gammaln

from verisamp.engine import Engine
from verisamp.trace import Program, TraceError, gradient, trace

RNG = np.random.default_rng(0)
WIDE, MEANS = RNG.normal(size=(9, 6)), RNG.normal(size=(3, 6))


def assigned(x):
    y = np.zeros_like(x)
    y[0], y[2:4] = x[1] * x[2], 7
    y[1:] += x[:-1]
    y[y < 0] = 0.5
    return y


def through_a_view(x):
    y = x.copy()
    tail = y[2:]
    tail *= 3
    return y


def scalars_are_values(x):
    first = total = x[0]
    total += x[1]
    return np.array([first, total])


def branching(x):
    if x[0] > 0 and x[1] > 0:
        return x * max(x[2], x[3])
    return -x if x.sum() < 0 else np.sin(x)


SMOOTH = {
    "arithmetic": lambda x: (2 * x - x / 3 + x**3) / (1.5 + x**2) ** 1.5 + 2.0**x,
    "slices": lambda x: x[::-1][1:4] * x[[0, 0, 5]] + x[-1],
    "matrices": lambda x: np.tanh(WIDE @ x) @ WIDE + x @ WIDE.T[:, :6] + np.dot(x, x),
    "broadcasts": lambda x: np.logaddexp.reduce(-np.sum((x - MEANS) ** 2, axis=1) / 2),
    "outer": lambda x: (np.outer(x, x) @ x + (x[:, None] * x).max(axis=0)) / np.linalg.norm(x),
    "joins": lambda x: np.concatenate([np.roll(x, 2), np.stack([x[0], x.mean()]), [1.0], np.diff(x)]),
    "arrays of scalars": lambda x: np.exp(np.array([x[0], x[1] * x[2]])) + np.asarray(x)[:2] * x[:2],
    "reductions": lambda x: np.stack(
        [x.min(), np.max(x), x.prod(), x.std(), np.cumsum(x)[3], x.reshape(2, 3).sum(0)[1]]
    ),
    "einsum": lambda x: np.einsum("ij,j,i", WIDE[:6], x, x) + np.linalg.solve(WIDE[:6], x),
    "selection": lambda x: np.where(x > 0, np.sqrt(x), np.clip(x, -1, None)) + np.abs(x) + np.minimum(x, 0.3),
    "picked": lambda x: x[np.argmin(x)] + x[np.argmax(x)] * x,
    "transcendental": lambda x: np.stack(
        [np.log1p(x**2), np.expm1(x), np.tan(x / 9), np.arcsinh(x), expit(x), np.arctan2(x, 1 - x)]
    ),
    "log cosh": lambda x: np.log(2 * np.cosh(x)) + np.sinh(x) + np.cos(x),
    "assignment": assigned,
    "view": through_a_view,
    "scalars": scalars_are_values,
    "branches": branching,
}
ROUGH = {
    "booleans": lambda x: ((x > 0) + (x < 1)) * 1.0 + np.sum(x > 0) + np.all(x > -1) + np.any(~(x < 1) & (x != 2)),
    "rounding": lambda x: np.stack([np.floor(x), np.ceil(x), np.round(x), np.sign(x), x % 0.7, x // 0.7]),
}
POINTS = RNG.normal(size=(40, 6))


def plainly(code, points):
    with np.errstate(all="ignore"):
        return np.array([code(x.copy()) for x in points], float)


@pytest.mark.parametrize("name", SMOOTH | ROUGH)
def test_graph_matches_numpy(name):
    code = (SMOOTH | ROUGH)[name]
    np.testing.assert_allclose(trace(code, POINTS[0]).batch(POINTS), plainly(code, POINTS), rtol=1e-12, atol=1e-13)


def test_compiled_kernel_matches_numpy():
    functions = [trace(code, POINTS[0]) for code in (SMOOTH | ROUGH).values()]
    slopes = [gradient(trace(lambda x, f=f: np.sum(f(x)), POINTS[0])) for f in functions]
    program = Program(lambda x, noise: np.concatenate([np.ravel(f(x)) for f in functions + slopes]))
    expected = [plainly(code, POINTS) for code in (SMOOTH | ROUGH).values()] + [f.batch(POINTS) for f in slopes]
    expected = np.hstack([values.reshape(len(POINTS), -1) for values in expected])
    np.testing.assert_allclose(Engine().run(program, POINTS, len(POINTS), 0, 0), expected, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("name", SMOOTH)
def test_gradient_matches_differences(name):
    def scalar(x):
        return np.sum(np.sin(SMOOTH[name](x)))

    steps = 1e-6 * np.eye(6)
    expected = [(plainly(scalar, x + steps) - plainly(scalar, x - steps)) / 2e-6 for x in POINTS[:8]]
    np.testing.assert_allclose(gradient(trace(scalar, POINTS[0])).batch(POINTS[:8]), expected, rtol=1e-5, atol=1e-6)


OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a * np.tanh(b),
    lambda a, b: np.where(a > b, a, -b),
    lambda a, b: a - np.mean(b),
    lambda a, b: np.roll(a, 1) - b[::-1],
    lambda a, b: np.cumsum(a) / (1 + b @ b),
    lambda a, b: np.concatenate([a[1:], b[:1]]),
    lambda a, b: np.cos(np.arange(len(a) ** 2)).reshape(len(a), -1) @ a + np.max(b),
]
RECIPES = st.lists(st.tuples(st.sampled_from(OPERATIONS), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=7)


def follow(recipe, a, b):
    values = [a, b]
    for operation, i, j in recipe:
        values.append(operation(values[i % len(values)], values[j % len(values)]))
    return values[-2], values[-1]


@given(RECIPES, st.integers(1, 7))
def test_random_graphs_match_numpy(recipe, dim):
    a, b = np.random.default_rng(dim).normal(size=(2, 5, dim))
    function = pickle.loads(pickle.dumps(trace(lambda a, b: follow(recipe, a, b), a[0], b[0])))
    expected = [follow(recipe, *pair) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(np.stack(function.batch(a, b), axis=1), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_random_loops_compile_to_the_same_numbers(seed):
    """Short and long states, whose parts change places from step to step."""
    rng = np.random.default_rng(seed)
    recipe, dim = [(OPERATIONS[k], *rng.integers(10, size=2)) for k in rng.integers(8, size=1 + 2 * seed)], 3 + seed
    program = Program(lambda x, noise: (x, noise.normal(dim)), lambda pair, _: follow(recipe, *pair), np.concatenate)
    compiled, interpreted = (
        Engine(name).run(program, rng.normal(size=(1, dim)) * 0 + 1, 1, 3, seed) for name in ("numba", "numpy")
    )
    np.testing.assert_allclose(compiled, interpreted, rtol=1e-9, atol=1e-12)


def test_branches_share_their_calls():
    costly = trace(np.tanh, np.zeros(2)).labelled("costly")
    step = trace(lambda x, noise: costly(x) + 1 if noise.coin() else costly(x + 1), np.zeros(2), noisy=True)
    assert step.calls == {"costly": 1}
    ends = step.batch(np.zeros((2, 2)), uniforms=np.array([[0.1], [0.9]]))
    np.testing.assert_allclose(ends, [[1, 1], [np.tanh(1)] * 2])


def test_changing_a_float_keeps_the_code():
    def digest(tau):
        return (
            Program(lambda x, _: x, lambda x, noise: x - tau * x + np.sqrt(2 * tau) * noise.normal(1))
            .trace(1)
            .code.digest
        )

    assert digest(1.0) == digest(0.5) == digest(0.013)


def endless(x):
    while x[0] < 10:
        x = x + 1
    return x


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (gammaln, "gammaln"),
        (lambda x: float(x[0]), "np.exp for math.exp"),
        (endless, "np.where"),
        (lambda x: x[x > 0], "mask"),
    ],
)
def test_what_cannot_be_traced_says_why(code, advice):
    with pytest.raises(TraceError, match=advice):
        trace(code, np.zeros(2))
