import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verisamp as vs
from verisamp.checks.assumptions import assumptions
from verisamp.model.start import Start
from verisamp.theory.coupling_rates import Eberle, paper_distance, paper_rate, secants
from verisamp.theory.gap import NoGap, diffusion_gap

GAPS = json.loads(Path(__file__).with_name("gaps.json").read_text())
PLANE = "mixture rslmc", "mixture lmc"


def flat(r):
    return np.ones_like(r)


def double_well(r):
    return r**2 - 4


def gap_of(spec):
    U = vs.target(spec)
    return diffusion_gap(U.log_density, U.table.box, U.beta)


EBERLE = [  # target, kappa, beta, r_a, r_b, w(r_a), c, gap
    ("gaussian", flat, 1, 0, 2.828427, 1, 0.5, 1),
    ("logcosh", flat, 1, 0, 2.828427, 1, 0.5, 1.53408),
    ("double-well", double_well, 1, 2, 2.776646, 0.367879, 0.321241, 0.74868),
    ("double-well:beta=2", double_well, 2, 2, 2.581546, 0.135335, 0.103125, 0.22727),
    ("double-well:beta=4", double_well, 4, 2, 2.430908, 0.018316, 0.014145, 0.02978),
]


@pytest.mark.parametrize(("target", "kappa", "beta", "r_a", "r_b", "weight", "c", "gap"), EBERLE)
def test_eberles_constants(target, kappa, beta, r_a, r_b, weight, c, gap):
    found = Eberle.of(kappa, beta, reach=50)
    assert (found.r_a, found.r_b, found.weight, found.rate) == pytest.approx((r_a, r_b, weight, c), abs=5e-7)
    computed = vs.bounds("rslmc", target).constants
    assert computed["gap"] == pytest.approx(gap, abs=5e-6)
    assert (computed["r_a"], computed["r_b"], computed["eberle_c"]) == pytest.approx((r_a, r_b, c), abs=2e-6)


@pytest.mark.parametrize(
    ("sampler", "target", "guaranteed", "exact"),
    [
        ("lmc", "logcosh", [0.74, 0.69, 0.64], [1.6511, 1.5897, 1.5448]),
        ("rslmc", "logcosh", [0.70, 0.68, 0.64], [1.5294, 1.5330, 1.5340]),
        ("rslmc", "double-well", [0.03, 0.22, 0.31], [0.8294, 0.7752, 0.7501]),
    ],
)
def test_rates_at_a_finite_step(sampler, target, guaranteed, exact):
    points = vs.bounds(sampler, target, tau=[0.1, 0.05, 0.01]).points
    assert [math.floor(100 * point["guaranteed_rate"]) / 100 for point in points] == guaranteed
    assert [point["kernel_gap"] for point in points] == pytest.approx(exact, abs=6e-5)


def test_the_papers_function():
    rates = [paper_rate(double_well, 1, c_f, math.sqrt(5)) for c_f in (0.8, 1, 2)]
    assert [round(rates[0], 3), round(rates[1], 3), round(rates[2], 4)] == [0.063, 0.336, 0.0008]
    slopes = np.diff(paper_distance(np.linspace(0, 10, 101), 1, 2)) * 10
    assert np.all(np.diff(slopes) < 1e-12)
    assert slopes[-1] == pytest.approx(math.exp(-6))


@pytest.mark.parametrize("case", [pytest.param(case, marks=[pytest.mark.slow] * (case in PLANE)) for case in GAPS])
def test_gaps_match_an_independent_computation(case):
    target, scheme = case.split()
    expected = {float(tau): gap for tau, gap in GAPS[case].items()}
    if scheme == "diffusion":
        found = [gap_of(target).rate]
    else:
        found = [point["kernel_gap"] for point in vs.bounds(scheme, target, tau=list(expected)).points]
    assert found == pytest.approx(list(expected.values()), rel=1e-2 if target == "logistic" else 1e-4)


def test_a_tiny_gap_keeps_its_digits():
    kramers = 2 * math.sqrt(8 * 4) / (2 * math.pi) * math.exp(-40)
    assert gap_of("double-well:beta=40").rate == pytest.approx(kramers, rel=0.02, abs=0)


def test_walls_reflect():
    flat_between_walls = vs.potential(lambda x: 0 * x[0], support=(0, 2))
    assert gap_of(flat_between_walls).rate == pytest.approx(math.pi**2 / 4, rel=1e-6)


@pytest.mark.parametrize("formula", ["U=2*log(1+x^2)", "U=sqrt(1+abs(x))"])
def test_heavy_tails_have_no_gap(formula):
    with pytest.raises(NoGap):
        gap_of(formula)


@settings(max_examples=15)
@given(st.floats(1e-3, 1e3), st.floats(0.1, 10), st.floats(-20, 20))
def test_any_gaussian(curvature, beta, mean):
    U = vs.potential(lambda x: curvature * (x[0] - mean) ** 2 / 2, beta=beta)
    constants = vs.bounds("lmc", U).constants
    assert (constants["gap"], constants["eberle_c"]) == pytest.approx((curvature, curvature / 2), rel=1e-5)
    standard = np.array([[-2.0], [0.5], [1.0]])
    assert gap_of(U).mode(mean + standard / math.sqrt(beta * curvature)) == pytest.approx(standard[:, 0], abs=1e-3)


def test_secants_look_beyond_the_first_line():
    least, most = secants(lambda x: x + np.tanh(x), [np.linspace(-1, 1, 1025), np.linspace(-50, 50, 1025)])
    r = np.array([0.5, 1.5])
    assert least(r) == pytest.approx(1)
    assert most(r) == pytest.approx(1 + 2 * np.tanh(r / 2) / r, rel=1e-3)


def test_higher_dimensions_use_declared_curvature():
    constants = vs.bounds("lmc", "logcosh:d=50").constants
    assert [constants[name] for name in ("gap", "gap_lower", "gap_upper")] == [None, 1, 1.8]
    assert constants["eberle_c"] == pytest.approx(0.5)
    assert vs.bounds("lmc", "gaussian:d=50").constants["gap"] == 1


def test_the_command(cli):
    done = cli("bounds", "rslmc", "--target", "logistic", "--json", "-")
    document = json.loads(done.stdout)
    assert (done.returncode, document["format"], document["constants"]["eberle_c"]) == (0, 1, None)
    assert document["constants"]["gap"] == pytest.approx(0.25, rel=1e-2)
    assert "not strongly convex" in done.stderr
    assert "R_0" in cli("bounds", "zigzag", "--target", "gaussian").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("hmc", "--target", "logcosh"), 3, "declares no dynamics"),
        (("lmc", "--target", "double-well:d=5"), 3, "declared curvature"),
        (("baoab", "--target", "logcosh", "--tau", 0.1), 2, "overdamped samplers only"),
        (("lmc", "--target", "logcosh", "--tau", -1), 2, "positive"),
    ],
)
def test_the_command_refuses_in_a_line(cli, arguments, status, words):
    done = cli("bounds", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)
    assert words in done.stderr


@pytest.mark.parametrize(
    ("target", "broken"),
    [
        ("logcosh:d=50", ""),
        ("U=x^2/2+0.8*log(2*cosh(x))", ""),
        ("U=-log(exp(-(x-2)^2)+exp(-(x+2)^2))", ""),
        ("U=x1^2+x2^2+x1*x2+log(cosh(x3))+x3^2", ""),
        ("double-well", "lipschitz_gradient start_tails"),
        ("U=x^4", "lipschitz_gradient start_tails"),
        ("U=x^2/2+abs(x)", "lipschitz_gradient"),
        ("logistic", "convex_outside_ball"),
        ("U=x^2/2+cos(3*x)", "convex_outside_ball"),
        ("mixture", "lipschitz_gradient convex_outside_ball"),  # the ridge between its modes steepens without end
        ("truncated", "whole_space"),
    ],
)
def test_assumptions(target, broken):
    found = assumptions(vs.target(target), Start())
    assert [name for name, holds in found["assumptions"].items() if not holds] == broken.split()
    assert ("caveat" in found) == bool(broken)


def test_a_point_is_no_starting_density():
    assert "no density" in assumptions(vs.target("logcosh"), Start(1, 0))["caveat"]
