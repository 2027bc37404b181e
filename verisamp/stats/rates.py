"""Intervals for the rate of a decay, and for its limit as the step size falls."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RUNG_RATIO = 4  # between step sizes: an error of order 1/2 or more then at least halves from rung to rung


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def ratio(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratio of two means over replicates (the first axis), and each replicate's first-order effect on it."""
    with np.errstate(all="ignore"):
        value = after.mean(axis=0) / before.mean(axis=0)
        return value, (after - value * before) / before.mean(axis=0)


def standard_error(replicates: np.ndarray) -> np.ndarray:
    return replicates.std(axis=0, ddof=1) / math.sqrt(len(replicates))


def rate_of(remaining: float, time: float) -> float:
    """The rate at which 1 falls to `remaining`."""
    return -math.log(remaining) / time + 0.0 if remaining > 0 else math.inf


def decay_rate(before: np.ndarray, after: np.ndarray, time: float, z: float) -> Rate:
    """The rate at which a mean falls in size, from its replicates at two times, to within z standard errors."""
    if not abs(before.mean()) > 2 * z * standard_error(before):
        return Rate(math.nan, -math.inf, math.inf)
    value, effects = ratio(before, after)
    size, half = abs(float(value)), z * float(standard_error(effects))
    return Rate(rate_of(size, time), rate_of(size + half, time), rate_of(size - half, time))


def sustained_rate(replicates: np.ndarray, times: np.ndarray, z: float, caution: float = 2) -> Rate:
    """As `decay_rate` over three times, widened by `caution` times the difference between the window's halves.

    The slope of a transient or of an oscillation is no rate, and such a curve shows itself by bending.
    """
    whole, early, late = (
        decay_rate(replicates[:, i], replicates[:, j], times[j] - times[i], z) for i, j in ((0, 2), (0, 1), (1, 2))
    )
    bend = caution * abs(late.value - early.value)
    if not bend < math.inf:  # the signal was gone by the middle
        return Rate(whole.value, whole.low, math.inf)
    return Rate(whole.value, whole.low - bend, whole.high + bend)


@dataclass(frozen=True)
class Rung:
    """At the step size `tau`, the share of an observable's mean that `remains` after a `time`, and the diffusion's.

    `noise` bounds the error in their difference.
    """

    tau: float
    time: float
    remains: float
    expected: float
    noise: float

    @property
    def unit(self) -> float:
        """The fall in `remains` for each unit of relative excess in the rate, to first order."""
        return -self.expected * math.log(self.expected)

    @property
    def excess(self) -> float:
        """The rate over the diffusion's, less 1. Being linear in `remains`, it is finite even if nothing does."""
        return (self.expected - self.remains) / self.unit

    def rate(self, excess: float) -> float:
        return rate_of(self.expected - excess * self.unit, self.time)


@dataclass(frozen=True)
class Limit:
    """Where the excess tends as tau falls, if it converges steadily and with an order of at least 1/2.

    It then goes on from the fine rung's by no more than it came from the coarse one's.
    """

    coarse: Rung
    fine: Rung

    @property
    def drift(self) -> float:
        return self.fine.excess - self.coarse.excess

    @property
    def noise(self) -> float:
        return math.hypot(2 * self.fine.noise / self.fine.unit, self.coarse.noise / self.coarse.unit)

    @property
    def interval(self) -> tuple[float, float]:
        ends = (self.fine.excess, self.fine.noise / self.fine.unit), (self.fine.excess + self.drift, self.noise)
        return min(end - noise for end, noise in ends), max(end + noise for end, noise in ends)

    def inside(self, margin: float) -> bool:
        return -margin <= self.interval[0] and self.interval[1] <= margin

    def outside(self, margin: float) -> bool:
        return self.interval[0] > margin or self.interval[1] < -margin


def settles_outside(rungs: Sequence[Rung], margin: float) -> bool:
    """Whether the last three rungs put the limit outside the margin twice, on one side, and are not speeding up."""
    if len(rungs) < 3:
        return False
    early, late = (Limit(*pair) for pair in itertools.pairwise(rungs[-3:]))
    slowing = abs(late.drift) <= abs(early.drift) + late.noise
    return early.outside(margin) and late.outside(margin) and early.interval[0] * late.interval[0] > 0 and slowing
