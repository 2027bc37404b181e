import numpy as np
import pytest

import verisamp as vs
from calibration.draws import mala, pairs, target

U = target("skewed")


def judge(before, after):
    (result,) = vs.check(target=U, before=before, after=after, threads=1)
    return result


@pytest.mark.parametrize(("heat", "status"), [(1, 0), (1.1, 1)])
def test_a_sampler_in_another_language(cli, tmp_path, heat, status):
    before, after = tmp_path / "before.csv", tmp_path / "after.npy"
    assert "100,000 exact draws" in cli("starts", "--target", "skewed", "--out", before).stdout
    starts = np.loadtxt(before, skiprows=1, ndmin=2)
    np.save(after, mala(starts, U, 0.4, 5, np.random.default_rng(0), heat)[:, -1])
    assert cli("check", "--before", before, "--after", after, "--target", "skewed").returncode == status


def test_starts_depend_on_the_seed_alone():
    first, again, other = (vs.starts("logcosh:d=2", chains=5, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (5, 2)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "message"), [({"chains": 0}, "chains"), ({"chains": 4e9}, "limit"), ({"out": "a.txt"}, ".npy or .csv")]
)
def test_starts_refuse_bad_options(options, message):
    with pytest.raises(vs.InputError, match=message):
        vs.starts(U, **options)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (lambda x: x, "only 0 of"),
        (lambda x: x.round(5), "only 0 of"),
        (lambda x: mala(x, U, 0.01, 1, np.random.default_rng(0))[:, -1], "remember their starts"),
    ],
    ids=["frozen", "only rounded", "one small step"],
)
def test_chains_that_keep_their_starts_do_not_pass(move, reason):
    before = vs.starts(U, chains=50_000)
    result = judge(before, move(before))
    assert (result.verdict, reason in result.reason) == ("inconclusive", True)


def test_too_few_chains_are_told_how_many_to_run():
    reason = judge(**pairs("skewed", 0, 3000)).reason
    needed = int(reason.partition("run about ")[2].partition(", or")[0].replace(",", ""))
    assert judge(**pairs("skewed", 1, 2 * needed)).passed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x + 1, "does not hold independent draws"),
        (np.zeros_like, "does not hold independent draws"),
        (lambda x: np.sort(x, axis=0), "does not hold independent draws"),
        (lambda x: x[1:], "4,999 rows"),
    ],
)
def test_wrong_starts_are_not_blamed_on_the_sampler(spoil, message):
    run = pairs("skewed", 0, 5000)
    with pytest.raises(vs.InputError, match=message):
        judge(spoil(run["before"]), run["after"])
