"""Scenarios for draws made elsewhere, and the chains that they need."""

import functools

import numpy as np
from scipy.signal import lfilter

import verisamp as vs
from calibration import Scenario

target = functools.cache(vs.target)

GRADIENT_ONLY = "U=(x1^2+x2^2+x3^2)/2"  # a standard Gaussian, though verisamp has no exact draws from it


def autoregressive(seed, rho, draws, dim=3, chains=4):
    """Stationary chains for the standard Gaussian, whose correlation time is (1 + rho) / (1 - rho)."""
    noise = np.random.default_rng(seed).standard_normal((chains, draws, dim))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def mala(x, U, tau, steps, rng, heat=1.0):
    """The paths (chains, steps, d) from the starts x. It is wrong unless `heat`, which scales the noise, is 1."""
    path = []
    for _ in range(steps):
        forward = heat * np.sqrt(2 * tau / U.beta) * rng.standard_normal(x.shape)
        y = x - tau * U.grad(x) + forward
        backward = x - y + tau * U.grad(y)
        cost = U.value(y) - U.value(x) + np.sum(backward**2 - forward**2, axis=1) / (4 * tau)
        x = np.where((U.beta * cost < rng.standard_exponential(len(x)))[:, None], y, x)
        path.append(x)
    return np.stack(path, axis=1)


def exact(spec, seed, count):
    return target(spec).draw(np.random.default_rng(seed), count)


def mala_chains(spec, seed, tau, chains, steps):
    return mala(exact(spec, seed, chains), target(spec), tau, steps, np.random.default_rng([seed, 1]))


def without_rejections(chains):
    return [path[np.r_[True, np.diff(path, axis=0).any(axis=1)]] for path in chains]


def one_mode(seed):
    draws = exact("mixture", seed, 8000)
    return draws[draws[:, 0] > 0]


def pairs(spec, seed, chains, heat=1.0):
    before = exact(spec, seed, chains)
    return {
        "before": before,
        "after": mala(before, target(spec), 0.4, 5, np.random.default_rng([seed, 1]), heat)[:, -1],
    }


def _draws(label, spec, make, true=True):
    return Scenario("draws", label, None, spec, None, true, options=lambda seed: {"draws": make(seed)})


def _paired(label, chains, heat=1.0):
    options = functools.partial(pairs, "skewed", chains=chains, heat=heat)
    return Scenario("before and after", label, None, "skewed", None, heat == 1, options=options)


SCENARIOS = [
    _draws("10,000 independent, gradient only", GRADIENT_ONLY, lambda seed: autoregressive(seed, 0, 2500)),
    _draws("600 independent, gradient only", GRADIENT_ONLY, lambda seed: autoregressive(seed, 0, 150)),
    _draws("rho = 0.9, 2,100 effective", GRADIENT_ONLY, lambda seed: autoregressive(seed, 0.9, 10_000)),
    _draws("rho = 0.99, 400 effective", GRADIENT_ONLY, lambda seed: autoregressive(seed, 0.99, 20_000)),
    _draws("5,000 exact, truncated", "truncated:d=2", lambda seed: exact("truncated:d=2", seed, 5000)),
    _draws("MALA, skewed, 16 chains", "skewed", lambda seed: mala_chains("skewed", seed, 0.4, 16, 500)),
    _draws("x2 scaled by 1.3", GRADIENT_ONLY, lambda seed: autoregressive(seed, 0, 1000) * [1, 1.3, 1], False),
    _draws("one mode of the mixture", "mixture", one_mode, False),
    _paired("MALA, 40,000 chains", 40_000),
    _paired("MALA, 2,000 chains", 2000),
    _paired("MALA with noise 15% too large", 40_000, 1.15),
]
