import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import verisamp as vs
from verisamp.trace import trace

MATRIX = np.array([[1.0, -2.0, 0.5], [0.3, 0.0, -1.0], [-1.5, 1.0, 1.0]])

SMOOTH = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": lambda y: np.log(1 + y * y),
    "log1p": lambda y: np.log1p(y * y),
    "sqrt": lambda y: np.sqrt(1 + y * y),
    "tanh": np.tanh,
    "expit": expit,
    "arctan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "log_cosh": lambda y: np.log(np.cosh(y)),
    "sin": np.sin,
    "cos": np.cos,
    "cube": lambda y: y**3,
    "power": lambda y: (1 + y * y) ** -0.7,
    "exponent": lambda y: (2 + np.sin(y)) ** y,
    "ratio": lambda y: y / (1 + y * y),
    "softplus": lambda y: np.logaddexp(y, -2 * y),
    "matrix": lambda y: MATRIX @ y,
    "sums": lambda y: np.cumsum(y)[::-1] * np.sum(y),
}
ROUGH = {
    "abs": np.abs,
    "cusp": lambda y: np.abs(y) ** 0.5,
    "pole": lambda y: 1 / y,
    "sign": np.sign,
    "floor": np.floor,
    "clip": lambda y: np.clip(y, -0.5, 1.0),
    "max": lambda y: y - np.max(y),
    "where": lambda y: np.where((y > 0.5) | ~(y >= -1), y * y, -y),
    "any": lambda y: np.where(np.any(y > 1), 2.0, y),
}
PIECES = SMOOTH | ROUGH
ORIGIN = np.zeros(3)


def along_a_line(names, sign=1):
    def code(t, x, v):
        y = x + t * v
        for name in names:
            y = PIECES[name](y)
        return sign * y

    return code


def excess(code, horizon, x, v):
    """How far the bound lies above the function at each of many times, beside the size of rounding errors."""
    start, growth = vs.enclose(code, x, v)(horizon, x, v)
    times = np.linspace(0, horizon, 41)
    with np.errstate(all="ignore"):
        values = np.array([code(t, x, v) for t in times])
        return start + growth * times[:, None] - values, 1e-9 * (1 + np.abs(start) + np.abs(growth * horizon))


vectors = st.lists(st.integers(-300, 300), min_size=3, max_size=3).map(lambda ks: np.array(ks) / 101 + 1e-3)
horizons = st.sampled_from([1e-3, 0.1, 0.5, 2.0])


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(list(PIECES)), min_size=1, max_size=3),
    st.sampled_from([1, -1]),
    horizons,
    vectors,
    vectors,
)
def test_no_composition_rises_above_its_bound(names, sign, horizon, x, v):
    above, rounding = excess(along_a_line(names, sign), horizon, x, v)
    assert not np.any(above < -rounding)


@pytest.mark.parametrize("name", PIECES)
def test_each_function_is_bounded_from_both_sides(name):
    rng = np.random.default_rng(0)
    (x, v), horizon = rng.normal(size=(2, 4000, 3)), rng.exponential(size=4000)
    t = horizon * rng.random(4000)
    for sign in (1, -1):
        code = along_a_line([name], sign)
        start, growth = vs.enclose(code, ORIGIN, ORIGIN).function.batch(horizon, x, v)
        values = trace(code, 0.0, ORIGIN, ORIGIN).batch(t, x, v)
        finite = np.isfinite(start) & np.isfinite(growth)
        assert finite.mean() > 0.4
        start, rise = start[finite], (growth * t[:, None])[finite]
        assert np.all(values[finite] <= start + rise + 1e-9 * (1 + np.abs(start)))


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_bound_tightens_with_the_square_of_the_horizon(name):
    x, v = np.array([0.7, -1.3, 0.2]), np.array([1.0, 0.5, -2.0])
    coarse, fine = (excess(along_a_line([name]), horizon, x, v)[0].max() for horizon in (1e-2, 1e-3))
    assert fine <= coarse / 80 + 1e-14


def test_an_affine_function_is_its_own_bound():
    x, v = np.array([0.7, -1.3, 0.2]), np.array([1.0, 0.5, -2.0])
    line = vs.enclose(lambda t, x, v: np.exp(v) * (MATRIX @ (x + t * v)), x, v)
    assert line.exact
    assert np.array(line(5.0, x, v)) == pytest.approx(np.exp(v) * np.array([MATRIX @ x, MATRIX @ v]))
    assert not vs.enclose(along_a_line(["abs"]), x, v).exact


def test_a_pole_on_the_way_has_no_finite_bound():
    start, growth = vs.enclose(along_a_line(["pole"]), ORIGIN, ORIGIN)(1.0, np.array([-0.5, 1, -3]), np.ones(3))
    assert np.isfinite(start + growth).tolist() == [False, True, True]
