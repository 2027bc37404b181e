"""Seeded errors, and the gradient evaluations that a verdict takes. Lower is better for all of them."""

import math

import numpy as np

import verisamp as vs

_TAU = 0.1
_A = 1 - _TAU + _TAU**2 / 2
_VARIANCE = _TAU * (1 + _A**2) / (1 - _A**2)  # RSLMC's on the standard Gaussian, in closed form


def track_kl_error_of_quadrature():
    """Relative, and no less than 1e-9, so that rounding is not flagged."""
    found, variance = vs.law("lmc", "gaussian", tau=_TAU, metrics="kl").points[0]["kl"], 1 / (1 - _TAU / 2)
    return max(abs(2 * found / (variance - 1 - math.log(variance)) - 1), 1e-9)


def track_error_of_the_order():
    (result,) = vs.check("rslmc", "logcosh", "w1=2")
    return round(abs(result.estimate - 2), 6)


def track_variance_error_of_chains():
    """The root mean square over 100 independent coordinates."""
    x = vs.sample("rslmc", "gaussian:d=100", tau=_TAU, chains=4096, steps=200)
    return float(np.sqrt(np.mean((x.var(axis=0) - _VARIANCE) ** 2)))


def track_width_of_the_rate_interval():
    (result,) = vs.check("rslmc", "logcosh", "contracts", tau=0.05)
    return result.interval[1] - result.interval[0]


class Cost:
    """A black box counts its own gradients, one for each step of each chain."""

    params, param_names, unit = ["weak=1", "weak=2", "invariant"], ["claim"], "gradients"

    def track_gradients_to_a_verdict(self, claim):
        counts = []

        @vs.black_box
        def lmc(x, U, tau, steps, seed):
            rng = np.random.default_rng(seed)
            counts.append(len(x) * steps)
            for _ in range(steps):
                x = x - tau * U.grad(x) + math.sqrt(2 * tau) * rng.standard_normal(x.shape)
            return x

        vs.check(lmc, "logcosh", claim)
        return sum(counts)
