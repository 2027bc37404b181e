import json

import pytest

import verisamp as vs


def frozen(x, U, tau, noise):
    return x


def test_higher_orders_win_at_tight_tolerances():
    found = vs.compare(["lmc", "rslmc", "mala"], "logcosh", "w1=1e-1,1e-3", threads=1)
    cost = {(point.sampler, point.tolerance): point.gradients for point in found.points}
    assert cost["lmc", 0.1] <= cost["rslmc", 0.1]
    assert cost["mala", 1e-3] < cost["rslmc", 1e-3] < cost["lmc", 1e-3]
    assert all(point.bound <= point.tolerance and point.seconds > 0 for point in found.points)
    by_gradients, by_time = found.plot().axes
    assert list(by_gradients.lines[0].get_xdata()) == [cost["lmc", 0.1], cost["lmc", 1e-3]]
    assert [line.get_label() for line in by_time.lines] == ["lmc", "rslmc", "mala"]


def test_given_steps_are_measured_as_they_are(cli):
    done = cli("compare", "lmc", "lmc", "--target", "logcosh", "--tolerance", "kl", "--tau", "0.25,9", "--json", "-")
    unstable, stable, _, twin = json.loads(done.stdout)["points"]
    assert stable["estimate"] == pytest.approx(vs.law("lmc", "logcosh", tau=0.25).points[0]["kl"])
    assert unstable["bound"] is None
    assert unstable["note"]
    assert stable["sampler"] != twin["sampler"]


def test_one_sampler_that_cannot_be_measured_does_not_stop_the_others():
    found = vs.compare([frozen, "mala"], "logcosh", threads=1)
    *measured, stuck = found.points
    assert not found
    assert "does not move" in stuck.note
    assert [point.tolerance for point in measured] == pytest.approx([1e-1, 1e-2, 1e-3, 1e-4])


def test_in_the_plane_all_are_held_to_one_distance():
    found = vs.compare(["lmc", "mala"], "gaussian:d=2", tau=0.5, threads=1)
    assert {point.method for point in found.points} == {"sampled"}


@pytest.mark.parametrize(("samplers", "options"), [([], {}), (["lmc"], {"tolerance": "w1=1e-2", "tau": 0.1})])
def test_bad_input(samplers, options):
    with pytest.raises(vs.InputError):
        vs.compare(samplers, "logcosh", **options)
