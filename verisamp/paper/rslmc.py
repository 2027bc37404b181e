"""The RSLMC paper's protocol: the KL divergence between kernel density estimates of chains' ends and of the target."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import logsumexp

from verisamp.engine import Engine, Seed
from verisamp.laws.grid import Grid
from verisamp.model.chain import Chain
from verisamp.trace import Program

SAMPLER = "rslmc"
CHAINS, HORIZON = 10**7, 50

_FLOOR = 1e-12  # inside logarithms
_KERNEL_REACH = 8  # bandwidths
_BINS_A_BANDWIDTH = 8
_HISTOGRAM_CELLS = 500  # on each axis
_HISTOGRAM_CHAINS, _HISTOGRAM_LOOKS = 1 << 17, 32


@dataclass(frozen=True)
class Experiment:
    """One figure. `reported` holds the two values that the paper's text gives, by step size.

    The estimates have `widening` times Silverman's bandwidth, on `nodes` points an axis. These span the reference
    sample's quantiles from `tail` to 1 - `tail`, or else the `interval`. From the step `folding` on, Heun's map
    folds the plane, so that the density is singular and no grid resolves it.
    """

    figure: int
    target: str
    taus: tuple[float, ...]
    reported: dict[float, float]
    nodes: int
    widening: float = 1.0
    tail: float = 0.0
    interval: tuple[float, float] | None = None
    folding: float = math.inf

    def kde_kl(self, draws: np.ndarray, reference: np.ndarray) -> float:
        """The paper's estimate of KL(draws || reference). Both have shape (count, d)."""
        if self.interval is None:
            low, high = np.quantile(reference, [self.tail, 1 - self.tail], axis=0)
        else:
            low, high = np.transpose([self.interval])
        p, q = (kde(x, low, high, self.nodes, self.widening * silverman(x)) for x in (draws, reference))
        cell = np.prod((high - low) / (self.nodes - 1))
        return float(cell * np.sum(p * np.log(np.maximum(p, _FLOOR) / np.maximum(q, _FLOOR))))


EXPERIMENTS = {
    experiment.target: experiment
    for experiment in (
        Experiment(1, "logcosh", (1, 2**-1, 2**-2, 2**-3, 2**-4), {1: 0.35, 2**-4: 1e-5}, 512, 2, tail=1e-4),
        Experiment(
            2, "double-well", (2**-4, 2**-5, 2**-6, 2**-7, 2**-8), {2**-4: 0.15, 2**-8: 4e-6}, 1024, interval=(-4, 4)
        ),
        Experiment(3, "logistic", (1, 0.8, 0.6, 0.4, 0.2), {1: 2e-3, 0.2: 3e-6}, 512, 3, tail=1e-4),
        # The paper does not say which quantiles bound this grid. These give its value at the largest step.
        Experiment(4, "mixture", (0.8, 0.6, 0.4, 0.2, 0.1), {0.8: 0.85, 0.1: 2e-4}, 300, tail=1e-3, folding=0.6),
    )
}


def steps_to_horizon(tau: float) -> int:
    return math.ceil(HORIZON / tau - 1e-9)


def silverman(x: np.ndarray) -> float:
    count, dim = x.shape
    return float(x.std(axis=0, ddof=1).mean() * (4 / (dim + 2) / count) ** (1 / (dim + 4)))


def kde(x: np.ndarray, low: np.ndarray, high: np.ndarray, nodes: int, bandwidth: float) -> np.ndarray:
    """A Gaussian kernel density estimate at evenly spaced nodes from `low` to `high`, normalised over them.

    The sample is first binned, finely enough that the bandwidth is out by under 0.1%.
    """
    spacing = (high - low) / (nodes - 1)
    split = math.ceil(_BINS_A_BANDWIDTH * spacing.max() / bandwidth)
    width = spacing / split
    margin = math.ceil(_KERNEL_REACH * bandwidth / width.min())
    box = list(zip(low - (margin + 0.5) * width, high + (margin + 0.5) * width, strict=True))
    counts, _ = np.histogramdd(x, (nodes - 1) * split + 1 + 2 * margin, box)
    smooth = ndimage.gaussian_filter(counts, bandwidth / width, mode="constant", truncate=_KERNEL_REACH)
    density = smooth[(slice(margin, -margin, split),) * len(low)]
    return density / (density.sum() * spacing.prod())


def histogram_kl(chain: Chain, engine: Engine, seed: Seed) -> float:
    """The stationary KL from the entropy of a histogram, for a law that is far from the target and rough.

    The tails count in full. Miller's correction removes the leading bias that the cells' noise gives. What the
    cells smooth away is lost, so the result is a little low.
    """
    U, looks = chain.U, (steps_to_horizon(chain.tau) + np.arange(_HISTOGRAM_LOOKS)).tolist()
    program = Program(lambda x, noise: chain.init(x, noise=noise), lambda x, noise: chain.step(x, noise=noise))
    draws = engine.run(program, U.draw, _HISTOGRAM_CHAINS, looks, seed).reshape(-1, U.dim)
    counts, edges = np.histogramdd(draws, _HISTOGRAM_CELLS)
    shares, cell = counts[counts > 0] / len(draws), math.prod(axis[1] - axis[0] for axis in edges)
    entropy = -shares @ np.log(shares / cell) + (len(shares) - 1) / (2 * len(draws))
    grid = Grid.holding(U)
    log_normaliser = logsumexp(U.log_density(grid.nodes)) + np.log(grid.spacing.prod())
    return float(log_normaliser - U.log_density(draws).mean() - entropy)
