"""Means of an autocorrelated series: short blocks show its memory, and far longer batches are its replicates."""

import math
from collections.abc import Callable

import numpy as np

from .estimates import Estimates

BLOCKS = 1024  # a series is cut into this many, or up to twice as many
MIN_BATCHES = 20
_BATCH_LENGTH = 8  # in correlation times; the batch means then understate the variance by at most about 6%
_CHUNK_FLOATS = 1 << 16
_SKEWNESS = 6  # the most that is allowed for, in a statistic of one effective draw


def block_means(statistic: Callable[..., np.ndarray], *series: np.ndarray, blocks: int = BLOCKS) -> np.ndarray:
    """The means of `statistic(*rows)` over consecutive blocks of equal size. Left-over rows are the first."""
    count, size = len(series[0]), max(len(series[0]) // blocks, 1)
    step = size * math.ceil(_CHUNK_FLOATS / (size * series[0][0].size))
    chunks = (statistic(*(rows[k : k + step] for rows in series)) for k in range(count % size, count, step))
    return np.concatenate([chunk.reshape(-1, size, *chunk.shape[1:]).mean(axis=1) for chunk in chunks])


def winsorised(values: np.ndarray) -> np.ndarray:
    """With the outer 1% on each side of each column drawn in."""
    return np.clip(values, *np.quantile(values, [0.01, 0.99], axis=0))


def correlation_times(series: np.ndarray) -> np.ndarray:
    """For each column, 1 + 2 times the sum of its autocorrelations, and at least 1. Columns are of about unit size.

    The sum stops as in Geyer, "Practical Markov chain Monte Carlo". That would miss an echo at a later lag, such as
    interleaved chains give, so the time is also at least the last lag whose correlation is beyond chance.
    """
    count, clipped = len(series), winsorised(series)
    power = np.abs(np.fft.rfft(clipped - clipped.mean(axis=0), 2 * count, axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[: count - count % 2]
    # A column that is constant, to rounding, has nothing to remember.
    correlations = covariances / (covariances[0] + count * 1e-24)
    pairs = np.minimum.accumulate(correlations[0::2] + correlations[1::2], axis=0)
    times = np.maximum(2 * np.maximum(pairs, 0).sum(axis=0) - 1, 1)
    beyond_chance = correlations > 7 * np.sqrt(times / count)
    return np.maximum(times, (beyond_chance.T * np.arange(len(correlations))).max(axis=-1).T)


def effective_size(series: np.ndarray) -> float:
    """How many independent rows would give as good a mean of the worst column. No column may be constant."""
    blocks = block_means(np.asarray, series)
    variances = blocks.var(axis=0) * correlation_times(blocks) / len(blocks)
    return float(min(len(series), (series.var(axis=0) / np.maximum(variances, 1e-300)).min()))


def batch_means(*parts: np.ndarray) -> np.ndarray | None:
    """Nearly independent means, or None if the series is too short to give enough.

    It comes in parts, each of blocks (count, families, d). A difference between their means is not taken for memory.
    """
    centred = np.concatenate([part - part.mean(axis=0) for part in parts])
    memory = max(correlation_times(family).max() for family in np.moveaxis(centred, 1, 0))
    count = int(len(centred) / (_BATCH_LENGTH * memory))
    return regrouped(np.concatenate(parts), count) if count >= MIN_BATCHES else None


def regrouped(blocks: np.ndarray, count: int) -> np.ndarray:
    return np.array([batch.mean(axis=0) for batch in np.array_split(blocks, count)])


def witness(estimates: Estimates, alpha: float) -> tuple[int, int] | None:
    """A statistic whose mean is surely not 0, from the first family that has one. Each has a variance of about 1.

    The sample is what it is, and may be small, so Student's half-width h is widened by h^2 times a third of the
    skewness (Johnson, "Modified t tests and confidence intervals for asymmetrical populations").
    """
    half = estimates.half_widths(alpha)
    excess = np.abs(estimates.mean) / (half * (1 + _SKEWNESS / 3 * np.minimum(half, 1)) + 1e-9)
    families = np.flatnonzero(excess.max(axis=1) > max(1, excess.max() / 2))
    return (int(families[0]), int(excess[families[0]].argmax())) if families.size else None
