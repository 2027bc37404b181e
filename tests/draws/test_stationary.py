import json
import shlex

import numpy as np
import pytest

import verisamp as vs
from calibration.draws import GRADIENT_ONLY, autoregressive, exact, mala_chains, one_mode, target, without_rejections


def judge(draws, U=GRADIENT_ONLY, **options):
    (result,) = vs.check(target=target(U), draws=draws, threads=1, **options)
    return result


def test_nuts_passes_but_not_with_one_coordinate_scaled():
    import blackjax
    import jax

    U = vs.potential(lambda x: np.sum(np.logaddexp(0, 2 * np.cumsum(x)) + x**2 / 2), dim=4)
    with jax.enable_x64(True):
        nuts = blackjax.nuts(lambda x: -U.jax(x), 0.4, np.ones(4))
        run = blackjax.util.run_inference_algorithm
        draws = np.array(run(jax.random.key(0), nuts, 30_000, initial_position=np.zeros(4))[1][0].position[100:])
    result = judge(draws, U)
    assert result.passed
    assert "where the draws went" in result.reason
    assert [judge(draws * scales, U).verdict for scales in 1 + 0.15 * np.eye(4)] == ["fail"] * 4


@pytest.mark.parametrize("spec", ["gaussian:d=3", GRADIENT_ONLY])
def test_a_scaled_coordinate_is_named(spec):
    draws = autoregressive(0, 0, 2500)
    assert judge(draws, spec).passed
    result = judge(draws * [1, 1.15, 1], spec)
    assert result.verdict == "fail"
    assert result.reason.startswith("the variance of x2 is")
    assert "high" in result.reason
    assert result.interval[0] > 0


def test_mala_fails_if_its_rejections_are_left_out():
    chains = mala_chains("gaussian", 0, 1.0, 16, 2000)
    assert judge(chains, "gaussian").passed
    assert judge(without_rejections(chains), "gaussian").verdict == "fail"


def test_a_missing_mode_fails_where_there_are_exact_draws():
    assert judge(exact("mixture", 0, 8000), "mixture").passed
    assert judge(one_mode(0), "mixture").verdict == "fail"


@pytest.mark.parametrize(
    "spoil",
    [lambda x: x + 1000, lambda x: x / 1000, lambda x: x * 100, lambda x: x + 0.15 * x[..., ::-1] * [1, 0, -0.1]],
    ids=["far away", "too narrow", "too wide", "correlated"],
)
def test_other_wrong_laws_fail(spoil):
    assert judge(spoil(autoregressive(0, 0, 2500))).verdict == "fail"


def test_the_right_mean_and_variance_are_not_enough():
    assert judge(np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, (10_000, 3))).verdict == "fail"


@pytest.mark.parametrize(("rho", "draws"), [(0.9, 1000), (0.99, 2500), (0.99, 10_000), (0.999, 10_000)])
def test_strong_autocorrelation_is_no_fault(rho, draws):
    assert "fail" not in {judge(autoregressive(seed, rho, draws)).verdict for seed in range(10)}


def test_enough_autocorrelated_draws_pass():
    assert judge(autoregressive(0, 0.95, 50_000)).passed


def test_whitening_does_not_bias_many_correlated_coordinates():
    spec = "gaussian:d=100,correlation=0.9"
    U = vs.potential(target(spec).function, dim=100)
    assert "fail" not in {judge(exact(spec, seed, 2000), U).verdict for seed in range(3)}


@pytest.mark.parametrize(
    ("draws", "reason"),
    [
        (autoregressive(0, 0, 1), "too few"),
        (autoregressive(0, 0, 150), "too few"),
        (np.ones((5000, 3)), "hardly moves"),
        (autoregressive(0, 0, 2500) + np.reshape([0, 0, 0, 2], (4, 1, 1)), "chains disagree"),
        (autoregressive(0, 0.99, 100, chains=64).transpose(1, 0, 2).reshape(-1, 3), "too few"),
    ],
    ids=["four", "six hundred", "frozen", "one chain apart", "interleaved"],
)
def test_draws_that_settle_nothing(draws, reason):
    result = judge(draws)
    assert result.verdict == "inconclusive"
    assert reason in result.reason


def test_many_chains_that_stay_in_their_modes_do_not_pass_on_the_gradient_alone():
    U = vs.potential(lambda x: -np.logaddexp(-np.sum((x - 3) ** 2) / 2, -np.sum((x + 3) ** 2) / 2), dim=3)
    sides = np.random.default_rng(1).choice([-3, 3], (2000, 1, 1), p=[0.3, 0.7])
    assert "chains disagree" in judge(autoregressive(0, 0, 10, chains=2000) + sides, U).reason


def test_chains_with_one_random_stream_fail():
    result = judge(np.repeat(autoregressive(0, 0.5, 1000, chains=1), 4, axis=0))
    assert (result.verdict, "one random stream" in result.reason) == ("fail", True)


def test_walls_are_allowed_for():
    U = vs.potential(lambda x: np.sum(x), dim=3, support=(0, None))
    draws = np.random.default_rng(0).exponential(size=(20_000, 3))
    assert judge(draws.round(4), U).passed  # a few are rounded onto the wall
    assert judge(draws * [1, 1, 1.15], U).verdict == "fail"
    draws[41, 0] = -0.5
    result = judge(draws, U)
    assert (result.verdict, "draw 42" in result.reason) == ("fail", True)


def test_a_wall_that_is_not_declared_is_not_blamed_on_the_draws():
    draws = np.random.default_rng(0).exponential(size=(10_000, 3))
    walled = lambda x: np.sum(np.where(x > 0, x, np.inf))  # noqa: E731
    assert "declare its support" in judge(draws, vs.potential(walled, dim=3)).reason
    assert judge(draws[:, 0], vs.potential(walled)).passed


def test_the_command_reads_several_files_and_its_replay_gives_the_same_numbers(cli, tmp_path):
    files = [tmp_path / f"chain {k}.csv" for k in range(4)]
    for file, draws in zip(files, autoregressive(0, 0, 1000) * [1.3, 1, 1], strict=True):
        np.savetxt(file, draws, delimiter=",", header="mu,nu,xi", comments="")
    run = cli("check", "--draws", *files, "--target", "gaussian:d=3", "--seed", 5, "--json", "-")
    (result,) = json.loads(run.stdout)["results"]
    assert (run.returncode, result["details"]["chains"]) == (1, 4)
    assert "the columns mu, nu, xi" in run.stderr
    again = cli(*shlex.split(result["replay"])[1:], "--json", "-")
    assert json.loads(again.stdout)["results"][0]["estimate"] == result["estimate"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--draws a.csv", "one target"),
        ("--draws a.csv ./a.csv --target gaussian", "given twice"),
        ("--draws a.csv --target gaussian", "cannot read a.csv"),
        ("--draws a.csv --target gaussian:d=3000", "limit for draws"),
        ("--draws a.csv --target gaussian --tau 0.1", "leave out --tau"),
        ("--before a.csv --target gaussian", "both --before and --after"),
    ],
)
def test_bad_usage(cli, arguments, message):
    run = cli("check", *arguments.split())
    assert (run.returncode, message in run.stderr) == (2, True)
