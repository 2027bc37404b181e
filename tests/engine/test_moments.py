import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import verisamp as vs
from verisamp.commands.moments import moments

RUN = {"tau": 0.2, "chains": 5000, "steps": 6, "backend": "numpy"}
EDGES = [-np.inf, -1, 0, 0.5, 3]


@vs.black_box
def box(x0, U, tau, steps, seed):
    return x0 + np.random.default_rng(seed).normal(size=x0.shape)


def assert_describes(found, positions):
    np.testing.assert_allclose(found.mean, positions.mean(axis=0), rtol=1e-9)
    np.testing.assert_allclose(found.variance, positions.var(axis=0), rtol=1e-9)
    counts = [np.histogram(column, EDGES)[0] for column in positions.T]
    np.testing.assert_allclose(found.histogram * len(positions), counts)


@pytest.mark.parametrize(("sampler", "more"), [("rslmc", {}), ("mala", {"start": "target"}), (box, {})])
def test_they_are_those_of_the_sample(sampler, more):
    run = RUN | more
    assert_describes(moments(sampler, "mixture", **run, bins=EDGES), vs.sample(sampler, "mixture", **run))


def test_a_time_average_pools_the_later_steps():
    later = [vs.sample("lmc", "mixture", **RUN | {"steps": steps}) for steps in (4, 5, 6)]
    found = moments("lmc", "mixture", **RUN | {"backend": "numba"}, bins=EDGES, average_after=3)
    assert_describes(found, np.concatenate(later))


def test_errors_are_those_of_a_gaussian():
    """256 groups estimate each error, so its square is the true one times chi-squared over 255."""
    chains, low, high = 2**16, *np.sqrt(stats.chi2.interval(1 - 1e-6, 255) / np.float64(255))
    found = moments("lmc", "gaussian", **RUN | {"chains": chains, "steps": 0}, start=(5, 4), bins=[5, np.inf])
    errors = np.concatenate([found.mean_error, found.variance_error, found.histogram_error[0]])
    ratios = errors / np.sqrt(np.array([4, 2 * 4**2, 1 / 4]) / chains)
    assert ((low < ratios) & (ratios < high)).all()


def test_a_distant_target_keeps_its_variance():
    run = RUN | {"start": (1e6, 1)}
    found, positions = (command("lmc", "U=(x-1e6)^2/2", **run) for command in (moments, vs.sample))
    np.testing.assert_allclose(found.variance, positions.var(axis=0), rtol=1e-9)


def test_lost_chains_are_reported():
    with pytest.warns(vs.VerisampWarning, match="NaN or infinity"):
        found = moments("lmc", "double-well", **RUN | {"tau": 5, "steps": 20})
    assert np.isnan(found.variance).all()


@pytest.mark.parametrize(
    ("sampler", "more", "cause"),
    [
        ("lmc", {"chains": 1}, "chains must"),
        ("lmc", {"bins": 10}, "rising edges"),
        ("lmc", {"bins": [0, np.nan]}, "rising edges"),
        ("lmc", {"bins": "auto"}, "rising edges"),
        ("lmc", {"bins": range(10**6)}, "the limit is"),
        ("lmc", {"average_after": 6}, "from 0 to 5"),
        (box, {"average_after": 0}, "after every step"),
    ],
)
def test_bad_input_is_refused(sampler, more, cause):
    with pytest.raises(vs.InputError, match=cause):
        moments(sampler, "gaussian", **RUN | more)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_hundred_million_chains_take_under_500_mb():
    script = """
from verisamp.commands.moments import moments
found = moments("rslmc", "logcosh", tau=0.1, chains=10**8, steps=2, threads=2)
print(found.chains, next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    chains, kibibytes = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert chains == 10**8
    assert kibibytes * 1024 < 500e6
