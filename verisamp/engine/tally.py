"""Sums of what chains observed, in a size that does not grow with their number."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

GROUPS = 256  # sums are kept for this many interleaved groups of chains, which are independent replicates


def group_sizes(chains: int) -> np.ndarray:
    return (chains + GROUPS - 1 - np.arange(GROUPS)) // GROUPS


@dataclass(frozen=True, eq=False)
class Tally:
    """`sums[g]` adds up the observations of the `counts[g]` chains in group g."""

    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, observations: np.ndarray) -> Tally:
        """From observations made on the host, one row a chain."""
        spare = np.zeros((-len(observations) % GROUPS, *observations.shape[1:]))
        with np.errstate(all="ignore"):
            sums = np.concatenate([observations, spare]).reshape(-1, GROUPS, *spare.shape[1:]).sum(axis=0)
        return cls(sums, group_sizes(len(observations)))

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.sums + other.sums, self.counts + other.counts)

    @property
    def chains(self) -> int:
        return int(self.counts.sum())

    @property
    def mean(self) -> np.ndarray:
        return self.sums.sum(axis=0) / self.chains

    @property
    def replicates(self) -> np.ndarray:
        """The groups' means. They are independent, and alike if the chains are a multiple of `GROUPS`."""
        used = self.counts > 0
        return (self.sums[used].T / self.counts[used]).T

    @property
    def error(self) -> np.ndarray:
        """The standard error of `mean`."""
        return self.replicates.std(axis=0, ddof=1) / np.sqrt(len(self.replicates))
