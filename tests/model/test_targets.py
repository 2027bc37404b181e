import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import verisamp as vs
from verisamp import formula

BUILT_IN = [
    "logcosh",
    "double-well:beta=2",
    "logistic:d=3",
    "skewed:d=5,rotated=true",
    "mixture",
    "mixture:beta=2",
    "gaussian:d=4,condition=100,correlation=0.7,beta=3",
    "U=x1^2/2+(x2-x1^2/4)^2",
]


@pytest.mark.parametrize("spec", BUILT_IN)
def test_draws_satisfy_steins_identity(spec):
    U = vs.target(spec)
    x = U.draw(np.random.default_rng(0), 100_000)
    residuals = np.hstack(
        [U.grad(x), (U.beta * x[:, :, None] * U.grad(x)[:, None] - np.eye(U.dim)).reshape(len(x), -1)]
    )
    assert np.all(np.abs(residuals.mean(axis=0)) < 4.5 * residuals.std(axis=0) / math.sqrt(len(x)))


@pytest.mark.parametrize(
    ("spec", "law"),
    [
        ("logistic", stats.logistic),
        ("U=log(1+x^2)", stats.cauchy),
        ("U=abs(x)", stats.laplace),
        ("U=x+0.5*log(x)", stats.gamma(0.5)),
        ("U=(x-1000)^2/2e-4", stats.norm(1000, 0.01)),
        ("U=(x/1e6)^2/2", stats.norm(0, 1e6)),
        ("U=x+exp(-x)", stats.gumbel_r),
        ("truncated", stats.truncnorm(-1, 1.5)),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")  # in SciPy's Gumbel law
def test_tabulated_laws_are_exact(spec, law):
    U = vs.target(spec)
    np.testing.assert_allclose(np.cumsum(U.table.mass), law.cdf(U.table.edges[1:]), atol=1e-7)
    assert stats.kstest(U.draw(np.random.default_rng(0), 50_000)[:, 0], law.cdf).pvalue > 1e-4


def test_a_distant_narrow_mode_gets_its_weight():
    x = vs.target("U=-logaddexp(-x^2/2, -(x-40)^2/0.02+log(10))").draw(np.random.default_rng(0), 40_000)
    assert (x > 20).mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "spec", ["double-well", "logistic", "gaussian:d=3,correlation=0.5", "double-well:d=2,rotated=true"]
)
def test_exact_flows_solve_the_gradient_flow(spec):
    U = vs.target(spec)
    x = U.probes[0]
    velocity = (U.exact_flow(x, 0.3 + 1e-6) - U.exact_flow(x, 0.3 - 1e-6)) / 2e-6
    np.testing.assert_allclose(velocity, -U.grad(U.exact_flow(x, 0.3)), atol=1e-7)
    np.testing.assert_allclose(U.exact_flow(x, 0.0), x)


@pytest.mark.parametrize(
    "spec", ["U=x", "U=-x^2", "U=cos(x)", "U=x^3", "U=x^2-x^4/1e4", "U=log(1+abs(x))", "U=log(abs(x))+x^2", "U=-exp(x)",
             "U=(x1-x2)^2", "U=x1^2+cos(x2)", "U=x1^2+x2^2-x3^2", "U=log(1+x1^2+x2^2+x3^2)", "U=x1^2+x2^2+x3", "U=3",
             "U=x2^2"],
)  # fmt: skip
def test_infinite_mass_is_refused(spec):
    with pytest.raises(vs.InputError, match="cannot be normalised"):
        vs.target(spec)


@pytest.mark.parametrize(
    "spec", ["U=x^2-log(exp(x)+exp(-x))", "U=2*log(1+x1^2+x2^2+x3^2)", "U=x1^2/18+x1+(x2^2+x3^2)*exp(-x1)/2"]
)
def test_awkward_but_finite_mass_is_accepted(spec):
    U = vs.target(spec)
    assert np.isfinite(U.value(U.probes)).all()


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize(
    "wrong", [lambda x: -x, lambda x: 1.001 * x, lambda x: np.clip(x, -3, 3), lambda x: x * np.nan]
)
def test_a_wrong_gradient_is_refused(wrong, dim):
    with pytest.raises(vs.InputError, match=r"the gradient of .* is wrong"):
        vs.target(vs.potential(lambda x: x @ x / 2, grad=wrong, dim=dim))


def test_log_density_flips_value_and_gradient():
    U = vs.target(vs.potential(lambda x: -(x**4), grad=lambda x: -4 * x**3, log_density=True))
    assert (U.value(np.array([2.0])), U.grad(np.array([2.0]))[0]) == (16, 32)


def test_an_untraceable_target_needs_its_gradient():
    def code(x):
        return special.gammaln(2 + x[0] ** 2)

    with pytest.raises(vs.InputError, match=r"gammaln.*grad="):
        vs.target(code)
    U = vs.potential(code, grad=lambda x: 2 * x * special.digamma(2 + x**2))
    with pytest.warns(vs.VerisampWarning, match="numpy back end"):
        assert vs.sample("lmc", U, tau=0.1, chains=10, steps=2).shape == (10, 1)


def test_jax_in_both_directions():
    jax = pytest.importorskip("jax")
    native = vs.target(vs.potential(lambda x: jax.numpy.sum(jax.numpy.cosh(x)), dim=3))
    np.testing.assert_allclose(native.grad(native.probes), np.sinh(native.probes), rtol=1e-13)
    with jax.enable_x64(True):
        for U in map(vs.target, ["mixture", "skewed:d=5,rotated=true", "U=x^2/2+cos(x)", "truncated"]):
            np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(U.jax)))(U.probes), U.grad(U.probes), atol=1e-12)


FORMULAS = st.recursive(
    st.sampled_from([("x", lambda x: x), ("2", lambda x: 2.0), ("pi", lambda x: math.pi), ("1e-1", lambda x: 0.1)]),
    lambda parts: st.one_of(
        st.builds(lambda a, b: (f"({a[0]} + {b[0]})", lambda x: a[1](x) + b[1](x)), parts, parts),
        st.builds(lambda a, b: (f"{a[0]}*{b[0]}", lambda x: a[1](x) * b[1](x)), parts, parts),
        st.builds(lambda a: (f"(-({a[0]})^2)", lambda x: -(a[1](x) ** 2)), parts),
        st.builds(lambda a: (f"atan({a[0]})", lambda x: math.atan(a[1](x))), parts),
    ),
    max_leaves=8,
)


@given(FORMULAS, st.floats(-2, 2))
def test_formulas_mean_what_they_say(made, x):
    text, function = made
    assert formula.parse(f"x+{text}").value(np.array([x])) == pytest.approx(x + function(x), rel=1e-9, abs=1e-9)


@given(st.text("x12.e+-*/^() ,_[]'\\\n\0sinlambda:", max_size=16))
def test_any_text_is_a_formula_or_a_short_refusal(text):
    try:
        dim = formula.parse(text).dim
    except vs.InputError as error:
        dim = str(error).count("cannot read the formula")
    assert dim >= 1


@pytest.mark.parametrize(
    "text",
    ["__import__('os').getcwd()", "x.real", "(lambda: x)()", "[x][0]", "x if x else 1", "exp(x, out=x)", "2x", "x^",
     "y^2", "x+x1", "x^2 # note", "1e999*x", "x+" * 4000 + "x", "(" * 500 + "x" + ")" * 500, "x" * 20_000,
     "x^2+9^9^9^9"],
    ids=lambda text: text[:20],
)  # fmt: skip
def test_hostile_formulas_are_refused(text):
    with pytest.raises(vs.InputError) as refusal:
        vs.target(f"U={text}")
    assert len(str(refusal.value)) < 250
