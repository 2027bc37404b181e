"""Intervals for smooth functions of means, from independent groups of chains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .stages import critical


class Estimate(NamedTuple):
    """Arrays of one shape. `skew` is that of the estimate's own sampling law."""

    value: np.ndarray
    error: np.ndarray
    skew: np.ndarray
    groups: int

    def pick(self, index: object) -> "Estimate":
        return Estimate(self.value[index], self.error[index], self.skew[index], self.groups)  # type: ignore[call-overload]

    def radius(self, alpha: float, comparisons: int = 1) -> np.ndarray:
        """Half the width of intervals, any of which misses with probability at most about alpha.

        Products of squares are so skewed that Student's quantile alone is too short far out in the tail. The
        first Cornish-Fisher term is added on both sides (Hall, "The bootstrap and Edgeworth expansion").
        """
        z = critical(alpha, self.groups, comparisons)
        return self.error * (z + np.abs(self.skew) * (2 * z**2 + 1) / 6)


def jackknife(statistic: Callable[[np.ndarray], np.ndarray], replicates: np.ndarray) -> Estimate:
    """`statistic` of the mean of the replicates, which lie along the first axis. It must keep that axis."""
    n = len(replicates)
    with np.errstate(all="ignore"):
        total = replicates.sum(axis=0, keepdims=True)
        left_out = statistic((total - replicates) / (n - 1))
        influence = (n - 1) * (left_out.mean(axis=0) - left_out)
        spread = influence.std(axis=0, ddof=1)
        skew = np.where(spread > 0, np.mean((influence / spread) ** 3, axis=0), 0)
        return Estimate(statistic(total / n)[0], spread / np.sqrt(n), skew / np.sqrt(n), n)
