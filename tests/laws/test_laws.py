"""`reference.json` holds KL, W1 and TV from an independent solver, each with its relative error."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import mutants
import verisamp as vs

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
SCHEMES = {
    "rslmc": "rslmc",
    "lmc": "lmc",
    "strang_dnd": "strang",
    "strang_dnd_heun": "strang:flow=heun",
    "strang_ndn": "strang:first=noise",
    "lie_drift_first": "lie-trotter",
    "lie_noise_first": "lie-trotter:first=noise",
    "rslmc_euler": mutants.euler_drift,
    "rslmc_p045": mutants.splitting(0.45, lambda x, U, t: U.drift_map(x, t) if U.drift_map else mutants.heun(x, U, t)),
}


def compare(key, taus, metrics, tolerance):
    """The number of steps at which every metric was resolved. Any number that is given must be right."""
    target, scheme, horizon = key.split()
    laws = vs.law(
        SCHEMES[scheme],
        target,
        tau=[float(tau) for tau in taus],
        horizon=None if horizon == "stationary" else float(horizon),
        against="target" if horizon == "50" else "diffusion",
        start=(0, 1) if target == "mixture" else None,
        metrics=metrics,
    )
    for tau, point in zip(taus, laws.points, strict=True):
        for metric in metrics:
            value, error = REFERENCE[key][tau][metric]
            assert point[metric] is None or point[metric] == pytest.approx(value, rel=max(tolerance, 10 * error))
            assert point["resolved"] or point[metric] is None
    return sum(all(point[metric] is not None for metric in metrics) for point in laws.points)


@pytest.mark.parametrize("key", [key for key in REFERENCE if not key.startswith("mixture")])
def test_one_dimension(key):
    resolved = compare(key, REFERENCE[key], ["kl", "w1", "tv"], 1e-4)
    assert resolved >= len(REFERENCE[key]) - (0 if " rslmc " in key else 2)


@pytest.mark.parametrize("key", [key for key in REFERENCE if key.startswith("mixture")])
def test_mixture(key):
    taus = ["0.2", "0.05"] if key.endswith("stationary") else ["0.2"]
    assert compare(key, taus, ["kl"], 1e-3) == len(taus)


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in REFERENCE if key.startswith("mixture")])
def test_mixture_at_every_step(key):
    assert compare(key, REFERENCE[key], ["kl"], 1e-3) >= sum(float(tau) <= 0.2 for tau in REFERENCE[key])


@pytest.mark.parametrize("dim", [1, 2])
def test_all_metrics_against_closed_forms(dim):
    """LMC on a standard Gaussian has the variance 1 / (1 - tau / 2) in each coordinate."""
    variance = 1 / (1 - 0.1)
    crossing = variance * math.log(variance) / (variance - 1)
    expected = {
        "kl": dim * (variance - 1 - math.log(variance)) / 2,
        "w1": (math.sqrt(variance) - 1) * math.sqrt(2 / math.pi),
        "w2": math.sqrt(variance) - 1,
        "chi2": (variance * (2 - variance)) ** (-dim / 2) - 1,
        "tv": math.erf(math.sqrt(crossing / 2)) - math.erf(math.sqrt(crossing / 2 / variance))
        if dim == 1
        else math.exp(-crossing / variance) - math.exp(-crossing),
    }
    (point,) = vs.law("lmc", f"gaussian:d={dim}", tau=0.2).points
    assert {name: point[name] for name in expected} == pytest.approx(expected, rel=1e-5 if dim == 1 else 1e-3)


def test_finite_time_in_the_plane():
    """Both the scheme and the diffusion stay Gaussian."""
    mean, variance = 0.9**10, 0.25 * 0.9**20 + 0.2 * (1 - 0.9**20) / (1 - 0.81)
    true_mean, true_variance = math.exp(-1), 1 - 0.75 * math.exp(-2)
    kl = (variance + (mean - true_mean) ** 2) / true_variance - 1 - math.log(variance / true_variance)
    assert vs.law("lmc", "gaussian:d=2", tau=0.1, horizon=1, metrics="kl").points[0]["kl"] == pytest.approx(
        kl, rel=1e-4
    )


def test_the_law_is_that_of_the_simulated_chains():
    target = "U=-logaddexp(-(x-2)^2, -2*(x+2)^2):beta=1.5"
    law, _ = vs.law("randomized-midpoint", target, tau=0.1, horizon=2, metrics="tv").densities[0.1]
    x = vs.sample("randomized-midpoint", target, tau=0.1, chains=400_000, steps=20)
    for function in (np.tanh, np.cos):
        assert law.expect(function)[0] == pytest.approx(
            function(x).mean(), abs=4.5 * function(x).std() / math.sqrt(len(x))
        )


@pytest.mark.parametrize(
    ("sampler", "target", "tau", "why"),
    [
        ("lmc", "double-well", 0.125, "escapes"),
        ("lmc", "gaussian", 3.0, "escapes|unstable"),
        (mutants.euler_drift, "logcosh", 1.0, "do not agree"),
        (mutants.lmc_wrong_noise, "logcosh", 0.001, "do not agree"),
        (mutants.not_a_number, "logcosh", 0.1, "NaN"),
    ],
)
def test_an_unresolved_law_gets_no_number(sampler, target, tau, why):
    (point,) = vs.law(sampler, target, tau=tau).points
    assert (point["resolved"], point["kl"], point["w1"]) == (False, None, None)
    assert any(word in point["note"] for word in why.split("|"))


def test_an_infinite_divergence_gets_no_number():
    (point,) = vs.law("rslmc", "double-well", tau=1 / 16).points
    assert point["chi2"] is None
    assert point["kl"] > 0
