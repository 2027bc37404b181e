import math

import numpy as np
import pytest

import verisamp as vs
from calibration.contraction import Boxed, Mistimed
from mutants import frozen, not_a_number
from verisamp_langevin import lmc


def result(sampler, target="logcosh", claim="contracts", **options):
    (found,) = vs.check(sampler, target, claim, **options)
    return found


def last_coordinate_stuck(x, U, tau, noise):
    return np.concatenate([lmc(x, U, tau, noise)[:-1], x[-1:]])


def lazy(x, U, tau, noise):
    return lmc(x, U, tau, noise) if noise.coin() else x


def too_hot(x, U, tau, noise):
    return x - tau * U.grad(x) + 2 * np.sqrt(tau) * noise.normal(len(x))


def untraceable(x, U, tau, noise):
    return np.array([math.fsum(lmc(x, U, tau, noise))])


@vs.sampler(dynamics=None)
def brownian(x, U, tau, noise):
    return x + np.sqrt(tau) * noise.normal(len(x))


@vs.sampler(dynamics=None)
def keeps_its_energy(x, U, tau, noise):
    return np.where(noise.coin(), x, -x)


@vs.black_box
def casts_and_returns(x, U, tau, steps, seed):
    return x.astype(np.float32)


@pytest.mark.parametrize(
    ("sampler", "target", "method"),
    [
        ("lmc", "logcosh", "reflection coupling"),
        ("rslmc", "logcosh:d=50", "reflection coupling"),
        ("rslmc", "double-well", "reflection coupling"),
        ("rslmc", "double-well:beta=4", "reflection coupling"),
        ("rslmc", "logistic", "reflection coupling"),
        ("mala", "truncated", "synchronous coupling"),
        ("leimkuhler-matthews", "logcosh", "synchronous coupling"),
        ("baoab", "logcosh", "synchronous coupling"),
        (Boxed(), "logcosh", "relaxation"),
        ("rslmc", "U=10*(x^2-1)^2+6*x", "kernel gap"),  # its slowest mode is in a well that no chain visits
    ],
)
def test_right_samplers_pass(sampler, target, method):
    found = result(sampler, target)
    assert (found.verdict, found.method) == ("pass", method), found.reason


@pytest.mark.slow
@pytest.mark.parametrize(
    "sampler", ["rslmc", "lmc", "mala", "lie-trotter", "strang", "leimkuhler-matthews", "randomized-midpoint", "hmc"]
)
def test_built_in_samplers_pass_on_the_default_targets(sampler):
    assert vs.check(sampler, claims="contracts").passed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::verisamp.VerisampWarning")
@pytest.mark.parametrize(
    ("sampler", "target"),
    [("lmc", "logcosh:d=50"), ("rslmc", "mixture"), ("rwm", "logcosh:d=20"), (untraceable, "U=x^2/2+cos(x)")],
)
def test_slower_cases_pass(sampler, target):
    assert result(sampler, target).verdict == "pass"


def test_the_measured_rate_stands_beside_theory():
    found = result("rslmc", tau=0.05)
    low, high = found.interval
    assert found.verdict == "pass"
    assert 1.35 < low < 1.533 < high < 1.7
    assert found.expected == pytest.approx(1.5330, abs=1e-4)
    assert found.details["slack"] == pytest.approx(found.estimate / 0.68, rel=0.01)
    assert found.details["uniform_in_time"]["order"] == pytest.approx(2, abs=0.1)
    for point in found.points:
        assert point["distance"] <= point["eberle"]
        assert point["memory"] == pytest.approx(point["exact"], abs=4.5 * point["memory_error"] + 1e-3)


def test_a_large_step_is_not_held_against_the_limit():
    found = result("rslmc", "double-well:beta=4", tau=0.1)
    assert found.verdict == "pass"
    assert found.interval[0] > 1.5 * found.details["gap"]


@pytest.mark.parametrize("clock", [0.5, 2])
@pytest.mark.parametrize(
    ("target", "method"),
    [("logcosh", "auto"), ("logcosh", "sampled"), ("double-well", "auto"), ("logcosh:d=50", "auto")],
)
def test_a_wrong_clock_fails(clock, target, method):
    found = result(Mistimed(clock), target, method=method)
    assert found.verdict == "fail"
    assert found.estimate / found.expected == pytest.approx(clock, rel=0.05)


def test_a_clock_inside_the_margin_passes_and_no_further():
    assert result(Mistimed(1.02)).verdict == "pass"
    assert result(Mistimed(1.02), margin=0.01).verdict == "fail"


@pytest.mark.parametrize(
    ("sampler", "target", "options", "witness"),
    [
        (frozen, "logcosh", {}, "the chains are frozen"),
        (casts_and_returns, "logcosh", {}, "the chains are frozen"),
        (last_coordinate_stuck, "logcosh:d=3", {}, "x3 is frozen"),
        (not_a_number, "logcosh", {}, "NaN"),
        ("lmc", "gaussian", {"tau": 2.1}, "infinity"),
        (lazy, "logcosh", {}, "0.5"),
        (Boxed(0.5), "logcosh", {}, "times the diffusion's gap"),
        (too_hot, "gaussian", {}, "W1 error"),  # its rate is right
    ],
)
def test_a_failure_names_its_witness(sampler, target, options, witness):
    found = result(sampler, target, **options)
    assert found.verdict == "fail"
    assert witness in found.reason


@pytest.mark.parametrize(("sampler", "remembered"), [(brownian, "x1"), (keeps_its_energy, "the energy")])
def test_chains_that_never_forget_do_not_pass(sampler, remembered):
    found = result(sampler)
    assert found.verdict == "inconclusive"
    assert f"{remembered} keeps 100%" in found.reason


@pytest.mark.parametrize(
    ("sampler", "target", "rate", "verdict", "witness"),
    [
        ("rslmc", "logcosh", 3, "fail", "spectral gap is 1.53"),
        ("rslmc", "logcosh", 1.3, "fail", "rate 0.999"),  # the bulk is faster than that, but not the tails
        ("rslmc", "logcosh", 0.9, "pass", "rate 0.999"),
        ("rslmc", "logcosh:d=50", 3, "fail", "rate 1.0"),
        ("rslmc", "double-well", 0.7, "pass", "the bulk"),
        ("lmc", "double-well", 0.3, "fail", "infinity"),  # Euler's step is transient there
        (Boxed(), "logcosh", 1.3, "fail", "rate 1.0"),
        (Boxed(), "logcosh", 0.8, "pass", "rate 1.0"),
        ("baoab", "gaussian", 0.2, "pass", "rate 0.49"),
    ],
)
def test_a_stated_rate(sampler, target, rate, verdict, witness):
    found = result(sampler, target, f"contracts={rate}")
    assert (found.verdict, found.expected) == (verdict, rate)
    assert witness in found.reason


def test_a_slow_start_does_not_refute_a_rate():
    """At critical damping the decay is (1 + t) exp(-t), whose slope only tends to 1."""
    assert result("baoab:friction=2", "gaussian", "contracts=0.95", tau=0.02).verdict != "fail"


@pytest.mark.parametrize(
    ("sampler", "target", "options", "why"),
    [
        ("zigzag", "logcosh", {}, "mixes"),
        ("rslmc", "U=2*log(1+x^2)", {}, "no spectral gap"),
        ("baoab", "logcosh", {"method": "exact"}, "--method auto"),
    ],
)
def test_where_the_claim_does_not_apply(sampler, target, options, why):
    found = result(sampler, target, **options)
    assert found.verdict == "skip"
    assert why in found.reason


def test_a_spent_budget_is_inconclusive():
    found = result("rslmc", "logcosh:d=50", budget=1e-3)
    assert found.verdict == "inconclusive"
    assert "--budget" in found.reason


def test_the_seed_alone_fixes_the_numbers():
    one, two, other = (result("rslmc", threads=threads, seed=seed) for threads, seed in ((1, 3), (2, 3), (1, 4)))
    assert (one.interval, one.points) == (two.interval, two.points)
    assert one.interval != other.interval
