"""The engine and its five samplers: their events, their laws, and what they refuse."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import verisamp as vs
from calibration.mixing import ForgottenRefreshment, LowBound, WeakBounces
from pdmp.faults import ColdRefreshment, EulerFlow, Halves, Telegraph
from verisamp_pdmp import Envelope
from verisamp_pdmp.envelope import positive_part
from verisamp_pdmp.velocities import LAWS

EXACT = "zigzag", "bps", "local-bps", "boomerang"
NO_BOUND = "U=x^4/4+cos(3*x)+x/2"


def result(sampler, target, claim="invariant", **options):
    (found,) = vs.check(sampler, target, claim, threads=1, **options)
    return found


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def chained(x):
    """Three coordinates in a row, each tied to the next."""
    return x @ x / 2 + np.sum(np.cosh(np.diff(x)))


def links(x):
    pulls = np.sinh(x[1:] - x[:-1])
    return np.stack([x, pulls[0] * np.array([-1, 1, 0]), pulls[1] * np.array([0, -1, 1])])


@given(st.sampled_from([0, 0.1, 3]), st.floats(-5, 5), st.floats(0.01, 5), st.floats(1e-3, 10))
def test_the_first_arrival_inverts_the_integrated_rate(floor, start, growth, exponential):
    envelope = Envelope(*np.array([floor, start, growth]))
    with np.errstate(all="ignore"):
        wait = envelope.first_arrival(exponential)
    kink = np.clip(-start / growth, 0, wait)
    assert integrate.quad(envelope.at, 0, wait, points=[kink])[0] == pytest.approx(exponential)


def test_a_falling_rate_leaves_the_floor():
    with np.errstate(all="ignore"):
        assert Envelope(2.0, -1.0, positive_part(-0.0)).first_arrival(1.0) == 0.5


@pytest.mark.parametrize(("law", "fourth"), [("gaussian", 3), ("sphere", 3 * 40 / 42), ("rademacher", 1)])
def test_velocities_are_uncorrelated_with_unit_variance(law, fourth):
    rng, n = np.random.default_rng(0), 4000
    v = np.array([LAWS[law](40, vs.Noise.given(rng.standard_normal(40), rng.random(2))) for _ in range(n)])
    assert np.abs(v.T @ v / n - np.eye(40)).max() < 5 * math.sqrt(2 / n)
    assert np.mean(v**4) == pytest.approx(fourth, abs=5 * math.sqrt(96 / v.size))


@pytest.mark.parametrize(
    ("sampler", "target"),
    [
        ("zigzag", "double-well"),
        ("zigzag:rate=softplus,refreshment=flips", "torus"),
        ("bps:bound=declared,velocity=sphere", "skewed"),
        ("bps:refreshment=ou,refresh_growth=0.5", NO_BOUND),
        ("local-bps", "truncated"),
        ("boomerang:precision=2", "skewed"),
        ("rhmc", "U=2*(x-3)^2"),
    ],
)
def test_chains_from_one_point_reach_the_target(sampler, target):
    U = vs.target(target)
    ends = vs.sample(sampler, U, tau=60.0, chains=8192, steps=1, start=np.array([0.3]), threads=1)
    assert stats.ks_2samp(ends[:, 0], U.draw(np.random.default_rng(0), 100_000)[:, 0]).pvalue > 1e-4


@pytest.mark.parametrize("sampler", [*EXACT, "rhmc"])
def test_the_back_ends_agree(sampler):
    compiled, interpreted = (
        vs.sample(sampler, "logcosh:d=2", tau=0.7, chains=64, steps=3, backend=backend)
        for backend in ("numba", "numpy")
    )
    assert compiled == pytest.approx(interpreted, abs=1e-7)


@pytest.mark.parametrize(
    ("sampler", "target"),
    [
        ("bps", "skewed:d=2,rotated=true"),
        *(slow(name, target) for name in EXACT for target in ("gaussian", "skewed", "gaussian:d=50", "logcosh:d=50")),
        *(slow(name, target) for name in EXACT[:2] for target in ("double-well", "torus", NO_BOUND)),
        slow("boomerang:precision=2", "logistic"),
        slow("rhmc", "gaussian"),
        slow("rhmc", "gaussian:d=50"),
        slow("zigzag", "U=abs(x)^1.5"),
        slow("local-bps", vs.potential(chained, dim=3, forces=links)),
        slow(Halves(), "logcosh:d=4,rotated=true"),
        slow(Telegraph(), "gaussian"),
    ],
)
def test_a_true_pdmp_is_invariant(sampler, target):
    assert result(sampler, target).passed


@pytest.mark.parametrize(
    ("sampler", "target", "witness"),
    [
        (WeakBounces(), "gaussian:d=2", "variance"),
        (ForgottenRefreshment(), "gaussian:d=2", "above its bound"),
        (LowBound(), "gaussian:d=2", "above its bound"),
        ("bps:bound=declared", replace(vs.target("skewed"), curvature=(1.0, 2.0)), "declared curvature"),
        slow(Telegraph(), "logcosh", "variance"),
        slow("rhmc", "logcosh", "variance"),
    ],
)
def test_a_false_pdmp_is_not(sampler, target, witness):
    found = result(sampler, target, tau=1.3)
    assert (found.verdict, found.error) == ("fail", False)
    assert witness in found.reason


def test_sampling_stops_at_a_violated_bound():
    with pytest.raises(vs.RateBoundViolated):
        vs.sample(LowBound(), "gaussian:d=2", tau=1.3, chains=1024, steps=3)


@pytest.mark.parametrize(
    ("sampler", "target", "claim", "order"),
    [
        ("rhmc", "logcosh", "weak=2", None),
        (EulerFlow(), "logcosh", "weak=2", 1),
        slow("rhmc", "logcosh:d=50", "weak=2", None),
        slow("rhmc:refreshment=ou", "double-well", "weak=2", None),
        slow("rhmc", "skewed", "weak=3", 2),
        slow(EulerFlow(symplectic=True), "logcosh", "weak=2", 1),
        slow(ColdRefreshment(), "logcosh", "weak=2", 0),
    ],
)
def test_the_order_of_an_inexact_flow(sampler, target, claim, order):
    found = result(sampler, target, claim)
    assert found.passed if order is None else (found.verdict, found.estimate) == ("fail", order)


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        ("bps:refresh_rate=-1", "not negative"),
        ("bps:refresh_rate=nan", "finite"),
        ("bps:velocity=cauchy", "one of gaussian, sphere, rademacher"),
        ("bps:velocity=rademacher", "single coordinates"),
        ("bps:refreshment=flips", "needs velocity=rademacher"),
        ("zigzag:bound=guess", "one of auto, declared, local"),
        ("rhmc:velocity=sphere", "needs velocity=gaussian"),
        ("rhmc:rate=softplus", "never bounces"),
        ("boomerang:precision=0", "positive"),
    ],
)
def test_parts_that_do_not_fit_are_refused(sampler, message):
    with pytest.raises(vs.InputError, match=message):
        vs.sample(sampler, "gaussian:d=2", tau=1, chains=8, steps=1)


def test_forces_must_add_up_to_the_gradient():
    with pytest.raises(vs.InputError, match="add up"):
        vs.sample("local-bps", vs.potential(chained, dim=3, forces=lambda x: links(x)[1:]), tau=1, chains=8, steps=1)


@pytest.mark.parametrize(
    ("sampler", "target", "why"),
    [
        ("boomerang", "torus", "periodic"),
        ("rhmc", "truncated", "walls"),
        ("bps:bound=declared", "double-well", "no bound"),
    ],
)
def test_a_target_out_of_reach_is_skipped(sampler, target, why):
    found = result(sampler, target)
    assert found.verdict == "skip"
    assert why in found.reason
