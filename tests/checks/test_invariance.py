import numpy as np
import pytest

import mutants
import verisamp as vs

CORRELATED = "gaussian:d=3,condition=9,correlation=0.6"

FAULTS = [
    *[
        (mutants.Mala(fault), CORRELATED)
        for fault in "negated flipped-drift doubled-step no-hastings wide-noise reused-uniform".split()
    ],
    *[
        (mutants.Hmc(fault), CORRELATED)
        for fault in "kinetic-at-position diagonal-root stale-energy partial-no-root".split()
    ],
    (mutants.Metropolis("redraw"), "truncated"),
    (mutants.Metropolis("shared-stream"), "skewed"),
    ("lmc", "skewed"),
    (mutants.not_a_number, "skewed"),
]
MENDED = [mutants.Mala(), mutants.Hmc(), mutants.Hmc("partial"), mutants.Metropolis()]


@pytest.mark.parametrize(("sampler", "target"), FAULTS, ids=lambda value: getattr(value, "__name__", str(value)))
def test_each_fault_fails_on_a_default_target(sampler, target):
    assert vs.check(sampler, target, "invariant").verdict == "fail"


@pytest.mark.parametrize("sampler", MENDED, ids=str)
def test_the_mended_twins_pass(sampler):
    assert vs.check(sampler, CORRELATED, "invariant").passed


@pytest.mark.slow
def test_the_same_with_no_target_given():
    assert all(vs.check(sampler, claims="invariant").verdict == "fail" for sampler, _ in FAULTS)
    assert all(vs.check(sampler, claims="invariant").passed for sampler in MENDED)


@pytest.mark.parametrize("target", ["truncated", "U=log(1+x^2)", "double-well", "logcosh:d=30"])
@pytest.mark.slow
def test_a_right_black_box_passes_on_harder_targets(target):
    assert vs.check(mutants.Metropolis(), target, "invariant").passed


def test_the_witness_is_named_and_can_be_replayed(cli):
    (result,) = vs.check(f"{mutants.__file__}::Mala:fault=no-hastings", "gaussian", "invariant", seed=3, tau=0.5)
    assert "the variance of x is about" in result.reason
    assert "low" in result.reason
    assert result.interval[1] < 0
    assert result.reason in cli(*result.replay.split()[1:]).stdout


def test_a_frozen_chain_is_not_passed():
    (result,) = vs.check(mutants.frozen, "logcosh", "invariant", backend="numpy")
    assert result.verdict == "inconclusive"
    assert "frozen" in result.reason


def test_modes_that_never_meet_are_not_passed():
    assert vs.check(mutants.Metropolis(), "U=30*(x^2-1)^2", "invariant", tau=1e-3, budget=1).verdict == "inconclusive"


def test_one_wrong_coordinate_in_fifty_fails():
    @vs.black_box
    def one_off(x0, U, tau, steps, seed):
        return np.random.default_rng(seed).standard_normal(x0.shape) * np.where(np.arange(50) == 17, 1.08, 1)

    (result,) = vs.check(one_off, "gaussian:d=50", "invariant")
    assert result.verdict == "fail"
    assert "variance of x18" in result.reason


def spoiler(x0, U, tau, steps, seed):
    x0 += 1
    return x0


@pytest.mark.parametrize(
    ("box", "message", "status"),
    [
        (lambda x0, U, tau, steps, seed: 1 / 0, "raised ZeroDivisionError", 2),
        (lambda x0, U, tau, steps, seed: x0[:, 0], "must return positions of shape", 2),
        (spoiler, "changes its input", 2),
        (lambda x0, U, tau, steps, seed: x0 * np.nan, "returns NaN", 1),
    ],
)
def test_a_broken_black_box_is_named_and_the_rest_run(box, message, status):
    report = vs.check([vs.black_box(name="theirs")(box), mutants.Metropolis()], "skewed", "invariant")
    broken, sound = report
    assert "theirs" in broken.reason
    assert message in broken.reason
    assert (sound.verdict, report.status) == ("pass", status)


@pytest.mark.slow
def test_coordinates_are_pooled_only_if_the_sampler_treats_them_alike():
    def redraw(scales):
        return lambda x, U, tau, noise: scales * noise.normal(len(x))

    (alike,), (odd,) = (vs.check(redraw(s), "gaussian:d=50", "invariant") for s in (1, 1 + 0.08 * np.eye(50)[17]))
    assert alike.passed
    assert alike.points[-1]["error"] < 0.5 / np.sqrt(alike.points[-1]["chains"])
    assert odd.verdict == "fail"
    assert "variance of x18" in odd.reason
