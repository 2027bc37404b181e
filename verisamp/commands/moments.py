"""Moments and histograms of any number of chains, which are summed as they finish."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp import specs
from verisamp.engine import Seed, Starts, Tally, checked_count, open_engine
from verisamp.errors import InputError, VerisampWarning
from verisamp.estimators.population import Population
from verisamp.estimators.walk import Walk
from verisamp.model.sampler import position
from verisamp.model.start import Start
from verisamp.runner import Progress
from verisamp.trace import Array, Noise, Program

from .arguments import silent

MAX_CELLS = 100_000  # of a histogram, over all coordinates


@dataclass(frozen=True, eq=False)
class Moments:
    """Each coordinate's estimates, and their standard errors, which come from independent groups of chains.

    `histogram[i, k]` is the share of positions with bins[k] <= x[i] < bins[k + 1].
    """

    chains: int
    mean: np.ndarray
    mean_error: np.ndarray
    variance: np.ndarray
    variance_error: np.ndarray
    histogram: np.ndarray | None = None
    histogram_error: np.ndarray | None = None


def moments(
    sampler: Any,
    target: Any,
    *,
    tau: float,
    chains: int,
    steps: int,
    bins: Any = None,
    average_after: int | None = None,
    start: Any = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Moments:
    """The means and variances of the positions that `sample` would return, in memory that does not grow.

    `bins` are the edges of a histogram of each coordinate. With `average_after`, all estimates are also
    averaged over time: over the positions after each step that follows that many.
    `start` is "target" for draws from it, or `(mean, variance)` for each coordinate.
    """
    chains, seed = checked_count("chains", chains, 2), checked_count("the seed", seed, 0, 2**64 - 1)
    made, U = specs.sampler(sampler), specs.target(target)
    edges = np.zeros(1) if bins is None else _edges(bins, U.dim)
    centre = np.median(U.probes, axis=0)  # squares about the origin would cancel for a distant target

    def features(x: Array) -> Array:
        cells = [(edges[:-1, None] <= x) & (x < edges[1:, None])] if bins is not None else []
        return np.vstack([x - centre, (x - centre) ** 2, *cells])

    with open_engine(backend, threads, scheduler) as engine:
        walk, key = Walk(made, U, tau, engine), (seed, "sample")
        units = checked_count("the number of ensembles", -(-chains // walk.walkers), 2)
        chains = units * walk.walkers
        if isinstance(start, str) and start == "target":
            starts = Population.of(U, engine).starts(chains, (seed, "start"))
        else:
            starts = Start.parse(start).draws(U)
        engine.progress = lambda fraction: progress(f"{made.name} on {U.name}", fraction)
        if average_after is None:
            tally = walk.tally(lambda before, after: features(after), starts, units, steps, key)
        else:
            tally = _time_average(walk, features, starts, chains, average_after, steps, key)
    if not np.isfinite(tally.sums).all():
        warnings.warn("some chains ended at NaN or infinity; try a smaller tau", VerisampWarning, stacklevel=2)
    with np.errstate(all="ignore"):
        mean, error = tally.mean, tally.error
        linearised = Tally(tally.sums[:, 1] - 2 * mean[0] * tally.sums[:, 0], tally.counts)  # the delta method
        variance = np.maximum(mean[1] - mean[0] ** 2, 0)
        histogram = () if bins is None else (mean[2:].T, error[2:].T)
        return Moments(chains, centre + mean[0], error[0], variance, linearised.error, *histogram)


def _time_average(
    walk: Walk, features: Callable[[Array], Array], starts: Starts, chains: int, after: int, steps: int, seed: Seed
) -> Tally:
    if walk.sampler.black_box or walk.sampler.dynamics == "pdmp":
        raise InputError(f"average_after needs the position after every step, and {walk.sampler.name} gives the last")
    steps = checked_count("steps", steps, 1)
    after = checked_count("average_after", after, 0, steps - 1)

    def init(x: Array, noise: Noise) -> Any:
        return walk.chain.init(x, noise=noise), 0.0, np.zeros_like(features(x), dtype=float)

    def step(running: Any, noise: Noise) -> Any:
        state, done, total = running
        state = walk.chain.step(state, noise=noise)
        return state, done + 1, np.where(done < after, total, total + features(walk.U.wrap(position(state))))

    program = Program(init, step, lambda running: running[2] / float(steps - after))
    return walk.engine.tally(program, starts, chains, steps, seed)


def _edges(bins: Any, dim: int) -> np.ndarray:
    try:
        edges = np.array(bins, float)
    except (TypeError, ValueError):
        edges = np.zeros(0)
    if edges.ndim != 1 or len(edges) < 2 or not (edges[:-1] < edges[1:]).all():
        raise InputError("bins must be two or more rising edges, as in np.linspace(-3, 3, 61)")
    if (cells := dim * (len(edges) - 1)) > MAX_CELLS:
        raise InputError(f"the histogram would have {cells} cells, and the limit is {MAX_CELLS}")
    return edges
