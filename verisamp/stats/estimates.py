"""Estimates of many features' biases at once, and what they allow one to conclude."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .stages import critical

SINGLE = 2  # one coordinate's feature may be this many margins off, if the mean over coordinates is within one


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays (families, coordinates). With several coordinates, a last column holds the mean over them.

    `drift` is how much each changes when the steps that it is fitted to are doubled, which is three times
    the fit's own error if that is of second order; it is zero where there is no fit.
    """

    mean: np.ndarray
    error: np.ndarray
    replicates: int
    drift: np.ndarray
    drift_error: np.ndarray

    @classmethod
    def of(cls, replicates: np.ndarray, drifts: np.ndarray | None = None) -> Estimates:
        """From independent, nearly normal replicates along the first axis."""
        mean, error = _mean_and_error(replicates)
        drift, drift_error = (0 * mean, 0 * mean) if drifts is None else _mean_and_error(drifts)
        return cls(mean, error, len(replicates), np.abs(drift), drift_error)

    def half_widths(self, alpha: float) -> np.ndarray:
        """Of intervals that all hold their true values, except with probability alpha."""
        z = critical(alpha, self.replicates, self.mean.size)
        return z * (self.error + self.drift_error) + self.drift

    def witness(self, alpha: float, floor: float = 0.0) -> tuple[int, int] | None:
        """The feature that is most clearly further from zero than `floor`, if any is."""
        excess = np.abs(self.mean) / (self.half_widths(alpha) + floor + np.finfo(float).tiny)
        return _place(excess) if excess.max() > 1 else None

    def is_suspicious(self, alpha: float, floor: float = 0.0) -> bool:
        """Whether a bias is nearly significant, so that a larger sample should look before anything passes."""
        z = critical(min(20 * alpha, 0.2), self.replicates, self.mean.size)
        return bool(np.any(np.abs(self.mean) > z * self.error + self.drift + floor))

    def bounds(self, alpha: float) -> np.ndarray:
        """Upper bounds on the biases, scaled to be held against the margin. Each is too low with probability alpha.

        A pass needs all to be inside, so a feature that is really outside passes no more often than that.
        """
        return (np.abs(self.mean) + critical(2 * alpha, self.replicates) * self.error + self.drift / 3) / self._slack

    def worst(self, alpha: float) -> tuple[int, int]:
        return _place(self.bounds(alpha))

    def interval(self, alpha: float, place: tuple[int, int]) -> tuple[float, float]:
        half = float(self.half_widths(alpha)[place])
        return float(self.mean[place]) - half, float(self.mean[place]) + half

    def shortfall(self, alpha: float, margin: float) -> float:
        """How many times more samples would bring the bounds inside the margin, if there is no bias."""
        largest = np.sqrt(2 * np.log(self.mean.size + 1))  # of so many normal errors
        width = (critical(2 * alpha, self.replicates) + largest) * self.error + largest * self.drift_error / 3
        return float((width / self._slack).max() / margin) ** 2

    def is_unsteady(self, margin: float) -> bool:
        """Whether the fit's own error stands in the way, which smaller steps mend and more samples do not."""
        z = critical(0.01, self.replicates, self.mean.size)  # a false alarm here only costs time
        return bool(np.any(self.drift - z * self.drift_error > np.maximum(margin / 2, np.abs(self.mean) / 2)))

    @property
    def _slack(self) -> np.ndarray:
        return np.r_[np.full(self.mean.shape[1] - 1, SINGLE), 1]


def _mean_and_error(replicates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if replicates.shape[-1] > 1:
        replicates = np.concatenate([replicates, replicates.mean(axis=-1, keepdims=True)], axis=-1)
    return replicates.mean(axis=0), replicates.std(axis=0, ddof=1) / np.sqrt(len(replicates))


def _place(values: np.ndarray) -> tuple[int, int]:
    family, k = np.unravel_index(values.argmax(), values.shape)
    return int(family), int(k)
