import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import verisamp as vs
from verisamp.estimators.marginals import Marginals

REGRESSION = f"logistic-regression:data={Path(__file__).parents[2] / 'examples/posterior/breast_cancer.csv'}"


def w1_from_standard(variance):
    return math.sqrt(2 / math.pi) * abs(math.sqrt(variance) - 1)


def lmc_error(tau):
    return w1_from_standard(1 / (1 - tau / 2))


def strang_error(tau):
    b = 1 - tau / 2 + tau**2 / 8
    return w1_from_standard(2 * tau * b**2 / (1 - b**4))


def hot(x, U, tau, noise):
    return x - tau * U.grad(x) + 1.05 * np.sqrt(2 * tau) * noise.normal(len(x))


@vs.black_box
def boxed_lmc(x, U, tau, steps, seed):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        x = x - tau * U.grad(x) + np.sqrt(2 * tau) * rng.standard_normal(x.shape)
    return x


def test_quadrature_finds_the_largest_step_and_its_burn_in():
    found = vs.tune("lmc", "gaussian", "w1=1e-3", threads=1)
    assert (found.method, found.note) == ("exact", "")
    assert lmc_error(found.tau) <= found.bound <= 1e-3 < lmc_error(1.05 * found.tau)

    def error(steps):
        """LMC keeps a normal law normal, and W1 is then the mean of a folded normal."""
        kept, limit = (1 - found.tau) ** steps, 1 / (1 - found.tau / 2)
        spread = abs(math.sqrt(limit + (0.25 - limit) * kept**2) - 1)
        return stats.foldnorm.mean(kept / spread, scale=spread)

    assert error(found.burn_in) <= 1e-3 < error(0.95 * found.burn_in)
    assert (found.gradients, found.values) == (found.burn_in, 0)


def test_burn_in_outlasts_a_start_that_cancels_the_bias_in_passing():
    found = vs.tune("rslmc", "logcosh", "kl=1e-5", start=(0, 4), threads=1)
    for share in (1, 1.5, 4):
        options = {"horizon": share * found.burn_in * found.tau, "against": "target", "start": (0, 4), "metrics": "kl"}
        assert vs.law("rslmc", "logcosh", tau=found.tau, **options).points[0]["kl"] <= 1e-5
    assert found.gradients == 2 * found.burn_in


def test_an_unbiased_sampler_gets_a_step_that_moves():
    found = vs.tune("mala", "gaussian", "w1=1e-6", start=0, threads=1)
    assert 0.2 < found.tau < 2
    assert "no bias limits" in found.note
    assert "estimate from chains" in found.note


@pytest.mark.parametrize(
    ("sampler", "error", "tolerance"),
    [
        ("lmc", lmc_error, 0.02),
        pytest.param("strang", strang_error, 0.04, marks=pytest.mark.slow),
        (boxed_lmc, lmc_error, 0.08),
    ],
)
def test_every_sampled_bound_holds_and_the_step_is_not_timid(sampler, error, tolerance):
    found = vs.tune(sampler, "gaussian:d=3", f"w1={tolerance}", threads=1)
    assert found.method == "sampled"
    assert "any of the 3 coordinates" in found.distance
    assert all(error(trial.tau) <= trial.bound for trial in found.points)
    assert tolerance / 4 < error(found.tau) <= found.bound <= tolerance
    assert (found.gradients is None) == (sampler is boxed_lmc)


def test_a_bias_that_never_vanishes_gets_no_step():
    found = vs.tune(hot, "gaussian", "w1=1e-2", threads=1)
    assert not found
    assert found.tau is found.bound is found.burn_in is None
    assert "does not seem to vanish" in found.note


@pytest.mark.slow
def test_a_slow_direction_is_waited_for():
    (entry,) = vs.compare(hot, "gaussian:d=30,correlation=0.95", tau=0.04, threads=1).points
    assert entry.bound > w1_from_standard(1.05**2)


def test_binned_areas_give_w1():
    rng = np.random.default_rng(0)
    a, b = rng.standard_t(3, (20_000, 2)) * [1, 50] + 7, rng.normal(size=(20_000, 2)) * [1.3, 40]
    marginals = Marginals.of(a)
    expected = [stats.wasserstein_distance(*pair) for pair in zip(a.T, b.T, strict=True)]
    assert np.abs(marginals.areas(a) - marginals.areas(b)).sum(axis=1) == pytest.approx(expected, rel=1e-3)


def test_command_writes_its_files_and_says_when_it_found_nothing(cli, tmp_path):
    words = "tune", "rslmc", "--target", "logcosh", "--threads", 1, "--tolerance"
    done = cli(*words, "w1=1e-3", "--json", "-", "--plot", tmp_path / "a.png", "--html", tmp_path / "a.html")
    stored = json.loads(done.stdout)
    assert (done.returncode, stored["format"]) == (0, 1)
    assert stored["estimate"] <= stored["bound"] <= stored["tolerance"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert f"tau = {stored['tau']:g} meets" in (tmp_path / "a.html").read_text()
    assert cli(*words[:1], "mala", *words[2:], "w1=1e-30", "--html", tmp_path / "a.html").returncode == 3


@pytest.mark.parametrize("tolerance", ["w1", "1e-3", "w1=0", "w1=nan", "w1=1,2", "w9=1", "w1=small", None])
def test_bad_tolerances(tolerance):
    with pytest.raises(vs.InputError, match=r"tolerance|metric"):
        vs.tune("lmc", "gaussian", tolerance)


def test_sampling_does_not_pretend_to_bound_kl():
    with pytest.raises(vs.Unsupported, match="no upper bound on kl"):
        vs.tune("lmc", "gaussian:d=3", "kl=1e-3")


@pytest.mark.slow
def test_the_plane_is_tuned_by_quadrature():
    found = vs.tune("lmc", "gaussian:d=2", "w1=1e-2", threads=1, budget=300)
    assert found.method == "exact"
    assert 0.9e-2 < lmc_error(found.tau) <= found.bound <= 1e-2


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["mala", "zigzag", "baoab"])
def test_burn_in_from_chains_is_enough(sampler):
    found = vs.tune(sampler, "gaussian:d=3", "w1=0.03", start=(5, 1), threads=1, budget=300)
    ends = vs.sample(sampler, "gaussian:d=3", tau=found.tau, chains=200_000, steps=found.burn_in, start=(5, 1))
    quantiles = stats.norm.ppf((np.arange(len(ends)) + 0.5) / len(ends))
    assert np.abs(np.sort(ends, axis=0) - quantiles[:, None]).mean(axis=0).max() <= 0.03


@pytest.mark.slow
def test_a_long_independent_run_confirms_the_step_on_a_real_posterior():
    """The chains start as the burn-in says, and HMC takes them on to the target. It takes about ten minutes."""
    tolerance, chains, U = 0.02, 100_000, vs.target(REGRESSION)
    found = vs.tune("rslmc", U, f"w1={tolerance}", threads=1, budget=600)
    ends = vs.sample("rslmc", U, tau=found.tau, chains=chains, steps=found.burn_in, seed=1, threads=1)
    reference = vs.sample("hmc:leaps=16", U, tau=0.07, chains=chains, steps=30, start=ends, seed=2, threads=1)
    distances = np.abs(np.sort(ends, axis=0) - np.sort(reference, axis=0)).mean(axis=0)
    assert distances.max() <= tolerance
