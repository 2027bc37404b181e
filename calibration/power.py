"""How often `invariant` and two customary tests reject, at an equal number of chain-steps and alpha = 0.01.

The target is a standard Gaussian, and the sampler a random-walk Metropolis for a slightly different one. The
customary tests get exact starts too, and see where the chains are once they have moved as far as verisamp's do.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import stats

import verisamp as vs

from . import ALPHA

TAU = 0.25

FAULTS = {
    "none, d = 1": np.eye(1),
    "variance 3% high, d = 1": 1.03 * np.eye(1),
    "variance 8% high, d = 1": 1.08 * np.eye(1),
    "variance 15% high, d = 1": 1.15 * np.eye(1),
    "none, d = 4": np.eye(4),
    "every variance 3% high, d = 4": 1.03 * np.eye(4),
    "one variance 8% high, d = 4": np.diag([1, 1, 1.08, 1]),
    "correlation 0.05, d = 4": 0.95 * np.eye(4) + 0.05,
}


def rejections(covariance: np.ndarray, seed: int) -> tuple[bool, bool, bool, int]:
    """By verisamp, by KS and by moments; and the chain-steps that each had."""
    precision, d, costs = np.linalg.inv(covariance), len(covariance), []

    @vs.black_box
    def metropolis(x, U, tau, steps, seed):
        rng, here = np.random.default_rng(seed), np.einsum("ni,ni->n", x @ precision, x) / 2
        costs.append(len(x) * steps)
        for _ in range(steps):
            y = x + np.sqrt(2 * tau) * rng.standard_normal(x.shape)
            moves = (there := np.einsum("ni,ni->n", y @ precision, y) / 2) - here < rng.standard_exponential(len(x))
            x, here = np.where(moves[:, None], y, x), np.where(moves, there, here)
        return x

    (result,) = vs.check(metropolis, f"gaussian:d={d}", "invariant", tau=TAU, alpha=ALPHA, seed=seed, threads=1)
    cost, steps = sum(costs), max(5, *(point["steps"] for point in result.points))
    x = metropolis(np.random.default_rng([seed, 1]).standard_normal((cost // steps, d)), None, TAU, steps, seed)
    by_ks = min(stats.kstest(column, "norm").pvalue for column in x.T) < ALPHA / d
    by_moments = max(np.abs(x.mean(axis=0)).max(), np.abs(x.var(axis=0) - 1).max()) > 0.1
    return result.verdict == "fail", by_ks, by_moments, cost


def main() -> None:
    parser = argparse.ArgumentParser("python -m calibration.power", description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    print("| Fault | `invariant` | KS, each coordinate | Moments within 10% | Chain-steps |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(options.processes) as pool:
        for name, covariance in FAULTS.items():
            *rates, cost = np.mean(list(pool.map(partial(rejections, covariance), range(options.seeds))), axis=0)
            print(f"| {name} |", *(f"{rate:.0%} |" for rate in rates), f"{cost:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
