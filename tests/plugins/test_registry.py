import types

import pytest

import mutants
import verisamp as vs


@vs.sampler(claims=["kl=4"])
def theirs(x, U, tau, noise):
    return mutants.rslmc(x, U, tau, noise)


def named(name):
    return vs.sampler(name=name)(lambda x, U, tau, noise: x)


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        ({"load": lambda: __import__("no_such_module")}, "failed to load with ModuleNotFoundError"),
        ({"verisamp_samplers": lambda: 1 / 0}, "verisamp_samplers failed with ZeroDivisionError"),
        ({"verisamp_sampler": lambda: [len]}, "did you mean verisamp_samplers"),
        ({"verisamp_samplers": lambda config: []}, "failed to load"),
        ({"verisamp_metrics": lambda: [len]}, "is not a Metric"),
        ({"verisamp_samplers": lambda: [named("rslmc")]}, "both define the sampler rslmc"),
        ({"load": lambda: types.SimpleNamespace(verisamp_samplers=list)}, "lacks @vs.hookimpl"),
    ],
)
def test_a_bad_plugin_is_named_and_stops_no_other(plugins, cli, plugin, message):
    plugins("bad", **plugin)
    plugins("good", verisamp_samplers=lambda: [theirs])
    done = cli("check", "theirs", "rslmc", "--target", "logcosh", "--claim", "kl=4")
    assert (done.returncode, done.stdout.count("PASS rslmc")) == (0, 1)
    assert message in done.stderr
    assert "bad" in done.stderr
    with pytest.raises(AssertionError, match=message):
        vs.assert_conforms("bad")


def test_neither_of_two_strangers_wins_a_name(plugins, cli):
    plugins("one", verisamp_samplers=lambda: [named("same")])
    plugins("two", verisamp_samplers=lambda: [named("same")])
    done = cli("check", "same", "--claim", "kl=2")
    assert done.returncode == 2
    assert "plugins one and two" in done.stderr


@pytest.mark.parametrize("plugin", ["potentials", "metrics", "numpy"])
def test_first_party_plugins_conform(plugin):
    vs.assert_conforms(plugin)


def test_conformance_finds_broken_contracts(plugins):
    wrong_draws = vs.potential(lambda x: x @ x, name="narrow", draws=lambda rng, n: rng.normal(size=(n, 1)))
    wrong_power = vs.metric(power=2, name="shift")(lambda law, truth: abs(law.mean() - truth.mean()).max())
    plugins(
        verisamp_samplers=lambda: [named("still"), theirs],
        verisamp_potentials=lambda: [wrong_draws],
        verisamp_metrics=lambda: [wrong_power],
    )
    with pytest.raises(AssertionError) as failure:
        vs.assert_conforms("extra")
    for problem in ("still does not move", "narrow gives draws", "shift declares the power 2"):
        assert problem in str(failure.value)
    assert "theirs" not in str(failure.value)


def test_the_pytest_plugin_shows_the_witness_and_the_replay(pytester):
    pytester.makepyfile(
        """
        def test_true(verisamp):
            verisamp("lmc", "kl=2", "logcosh")

        def test_false(verisamp):
            verisamp("lmc", "kl=4", "logcosh")
        """
    )
    outcome = pytester.runpytest_subprocess("--verisamp-seed=7")
    outcome.assert_outcomes(passed=1, failed=1)
    outcome.stdout.fnmatch_lines(
        ["*first-order term*", "*replay: verisamp check lmc --target logcosh --claim kl=4 --seed=7*"]
    )
