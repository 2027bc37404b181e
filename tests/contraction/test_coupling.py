"""The couplings against exact facts. Each statistical comparison is at 4.5 standard errors, or the level 1e-5."""

import math
import shutil
import sys

import numpy as np
import pytest
from scipy.special import kolmogorov, ndtr

import verisamp as vs
from backends.host_cupy import HostCupy
from verisamp import specs
from verisamp.checks.known_rates import guaranteed_rate, known_rates
from verisamp.engine import Engine
from verisamp.estimators.coupling import Pairs
from verisamp.estimators.walk import Walk
from verisamp_langevin.flows import heun

TAU, PAIRS, Z = 0.1, 40_000, 4.5
SIGMA = math.sqrt(2 * TAU)


def pairs_of(sampler, target, reflected=True, backend="numpy", tau=TAU):
    return Pairs.of(Walk(specs.sampler(sampler), vs.target(target), tau, Engine(backend)), reflected)


def follow(pairs, x, y, steps, count=PAIRS):
    ends = pairs.follow(np.tile(np.reshape([x, y], (2, -1)), (count, 1, 1)).astype(float), steps, 1)
    return ends[:, :, 0], ends[:, :, 1]


def assert_mean(samples, expected):
    assert np.all(np.abs(samples.mean(axis=0) - expected) <= Z * samples.std(axis=0) / math.sqrt(len(samples)))


def assert_same_law(a, b):
    both = np.concatenate([a, b])
    cdfs = [np.searchsorted(np.sort(sample), both, "right") / len(a) for sample in (a, b)]
    assert kolmogorov(np.abs(cdfs[0] - cdfs[1]).max() * math.sqrt(len(a) / 2)) > 1e-5


@pytest.mark.parametrize("sampler", ["lmc", "rslmc", "lie-trotter:first=noise", "strang", "strang:first=noise", "mala"])
@pytest.mark.parametrize("reflected", [True, False])
def test_each_chain_keeps_its_law(sampler, reflected):
    pairs, starts = pairs_of(sampler, "skewed:d=2,rotated=true", reflected), [[0.3, -0.5], [-0.2, 0.1]]
    for start, ends in zip(starts, follow(pairs, *starts, [3], 20_000), strict=True):
        alone = pairs.walk.positions(np.tile(start, (len(ends), 1)), len(ends), 3, 2)
        for axis in ([1, 0], [0, 1], np.subtract(*starts)):
            assert_same_law(ends[:, 0] @ axis, alone @ axis)


@pytest.mark.parametrize(
    ("sampler", "drifts"),  # how long the drift has run before the noise, on each side of the coin
    [("lie-trotter", [TAU]), ("lie-trotter:first=noise", [0]), ("rslmc", [TAU, 0]), ("strang", [TAU / 2])],
)
def test_chains_meet_as_often_as_two_normals_can(sampler, drifts):
    pairs, x, y = pairs_of(sampler, "logcosh:d=3"), np.array([0.5, 0.2, -1.0]), np.array([-0.1, 0.4, -0.7])
    gaps = [np.linalg.norm(heun(x, pairs.walk.U, t) - heun(y, pairs.walk.U, t)) for t in drifts]
    met = np.all(np.equal(*follow(pairs, x, y, [1], 200_000)), axis=-1)
    assert_mean(met, np.mean(2 * ndtr(-np.array(gaps) / SIGMA / 2)))


def test_on_a_gaussian_the_whole_curve_is_known():
    steps, rho = np.array([1, 3, 10, 30]), 1 - TAU
    x, y = follow(pairs_of("lmc", "gaussian:d=4"), [1, 0, 0, 0], [0, 1, 1, 1], steps)
    distance = np.linalg.norm(x - y, axis=-1)
    spread = SIGMA * np.sqrt([np.sum(rho ** (-2.0 * np.arange(1, n + 1))) for n in steps])
    assert_mean(distance, 2 * rho**steps)
    assert_mean(distance > 0, 2 * ndtr(2 / (2 * spread)) - 1)


def test_chains_that_meet_stay_together():
    met = np.equal(*follow(pairs_of("rslmc", "logcosh"), 1, -1, range(0, 121, 4), 2000))[..., 0]
    assert np.all(met[:, 1:] >= met[:, :-1])
    assert met[:, -1].all()


@pytest.mark.parametrize("sampler", ["baoab", "hmc", "leimkuhler-matthews", "randomized-midpoint"])
def test_other_steps_are_coupled_synchronously(sampler):
    pairs = pairs_of(sampler, "logcosh")
    assert pairs.coupling == "synchronous"
    assert np.array_equal(*follow(pairs, 0.4, 0.4, [20], 64))


@pytest.mark.parametrize(("sampler", "most"), [("lmc", 1 - TAU), ("rslmc", 1 - TAU + TAU**2 / 2)])
def test_synchronous_pairs_contract_on_every_path(sampler, most):
    x, y = follow(pairs_of(sampler, "logcosh:d=5", reflected=False), np.full(5, 3), np.arange(5), range(40), 256)
    distance = np.linalg.norm(x - y, axis=-1)
    ratios = distance[:, 1:] / distance[:, :-1]
    assert 1 - 1.8 * TAU - 1e-9 <= ratios.min() <= ratios.max() <= most + 1e-9


@pytest.mark.parametrize(("target", "exact"), [("logcosh", 1.5330), ("double-well", 0.7752)])
def test_mirrored_chains_obey_the_guaranteed_and_the_exact_rate(target, exact):
    pairs, steps = pairs_of("rslmc", target, tau=0.05), np.array([5, 20, 50])
    distance = np.abs(np.subtract(*follow(pairs, 1, -1, steps)))[..., 0]
    eberle = known_rates(pairs.walk.U).eberle
    bound = np.exp(-guaranteed_rate(pairs.walk.chain, eberle) * 0.05 * steps) * eberle.distance(np.array(2.0))
    assert np.all(eberle.distance(distance).mean(axis=0) < bound)
    _, early, late = (distance > 0).sum(axis=0)
    assert abs(math.log(early / late) - exact * 1.5) < Z * math.sqrt(1 / late - 1 / early)


def test_a_step_with_its_own_scale_of_noise_is_reflected():
    def hot(x, U, tau, noise):
        return x - tau * U.grad(x) + 3 * noise.normal(len(x))

    assert_mean(np.equal(*follow(pairs_of(hot, "gaussian"), 2, 0, [1])), 2 * ndtr(-2 * (1 - TAU) / 3 / 2))


@pytest.mark.parametrize("backend", ["numba", "cupy"])
@pytest.mark.parametrize("reflected", [True, False])
def test_every_back_end_gives_the_same_pairs(backend, reflected, monkeypatch):
    if backend == "cupy":
        if not shutil.which("g++"):
            pytest.skip("running CUDA text on the host needs g++")
        monkeypatch.setitem(sys.modules, "cupy", HostCupy())
    ours, theirs = (
        follow(pairs_of("rslmc", "logcosh", reflected, name), 1, -1, [10], 512) for name in (backend, "numpy")
    )
    assert np.allclose(ours, theirs, rtol=0, atol=1e-9)
    assert np.array_equal(np.equal(*ours), np.equal(*theirs))
