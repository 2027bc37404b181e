"""What is left of exact biases at successive steps once the powers of tau that a claim allows are cancelled.

A metric's log-log slope can mislead, since a forbidden term may cancel an allowed one over a range of
steps. In the signed bias, taken over the whole grid, it cannot hide.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from verisamp.laws.resolve import Resolution
from verisamp.model.law import Law
from verisamp.model.metric import Metric
from verisamp.stats.richardson import allowed_powers, annihilator, slopes

from .wording import coordinate

_VISIBLE = 1e-3  # the total variation to which a term is scaled, to see what a metric makes of it


@dataclass(frozen=True, eq=False)
class Remainder:
    """From one window of steps. `size` and `error` are in total variation."""

    taus: np.ndarray
    weights: np.ndarray
    mass: np.ndarray
    error: float

    @property
    def size(self) -> float:
        return float(np.abs(self.mass).sum() / 2)

    def gain(self, power: float) -> float:
        """What a term tau^power contributes."""
        return float(self.weights @ self.taus**power)


@dataclass(frozen=True, eq=False)
class Remainders:
    """Those of the last three windows at most, coarsest first, on the grid of `truth`."""

    windows: list[Remainder]
    truth: Law

    @classmethod
    def of(cls, rungs: Sequence[Resolution], order: float, cancelled: int, rate: float) -> Remainders:
        """`rate` is the target's, and sets the rounding error: that of one step, over the steps to relax."""
        rungs = rungs[-(cancelled + 3) :]
        solutions = [rung.fine for rung in rungs if rung.fine is not None]
        truth, taus = solutions[-1].truth, np.array([rung.tau for rung in rungs])
        biases = np.array([solution.bias_on(truth) for solution in solutions])
        errors = np.array([rung.error for rung in rungs]) + 1e-14 / (rate * taus)
        windows = []
        for first in range(len(rungs) - cancelled):
            span = slice(first, first + cancelled + 1)
            weights = annihilator(taus[span].tolist(), allowed_powers(order, cancelled))
            mass = np.tensordot(weights, biases[span], 1)
            windows.append(Remainder(taus[span], weights, mass, float(np.abs(weights) @ errors[span])))
        return cls(windows, truth)

    @property
    def slopes(self) -> np.ndarray:
        centres = [math.exp(np.log(window.taus).mean()) for window in self.windows]
        return slopes(centres, [window.size for window in self.windows])

    def bound(self, power: float, rate: float) -> float:
        """The most that the coefficient of (rate * tau)^power can be."""
        last = self.windows[-1]
        return (last.size + last.error) / abs(last.gain(power) * rate**power)

    def dies_faster_than(self, order: float) -> bool:
        last = self.windows[-1]
        return last.size < 3 * last.error or (len(self.windows) > 1 and self.slopes[-1] > order + 0.5)

    def leading_power(self, order: float) -> float | None:
        """The power of a forbidden term, if one stands well above the error and keeps its shape for three windows."""
        if len(self.windows) < 3 or any(window.size < 20 * window.error for window in self.windows):
            return None
        slope = float(self.slopes[-1])
        power = round(2 * slope) / 2 if abs(2 * slope - round(2 * slope)) < 0.1 else round(slope, 2)
        if not power < order - 0.05:
            return None
        *earlier, last = (window.mass / window.gain(power) for window in self.windows)
        drift = max(np.abs(term - last).sum() for term in earlier) / np.abs(last).sum()
        return power + 0.0 if drift < min(0.1, (order - power) / 4) else None

    def coefficient(self, power: float) -> float:
        return self.windows[-1].size / abs(self.windows[-1].gain(power))

    def constant(self, metric: Metric, power: float) -> float | None:
        """The C in metric = C tau^(power * metric.power), or None if the metric does not see this term."""
        found = []
        for k, window in enumerate(self.windows):
            scale = _VISIBLE / 2**k / window.size
            shift = np.where(self.truth.mass > 1e-9 * self.truth.mass.max(), window.mass, 0) * scale
            law = Law(self.truth.axes, np.maximum(self.truth.mass + np.sign(window.gain(power)) * shift, 0))
            found.append(metric(law, self.truth) / abs(scale * window.gain(power)) ** metric.power)
        return found[-1] if found[-1] > 0 and np.ptp(found) < 0.15 * metric.power * found[-1] else None

    def symptom(self, power: float) -> str:
        """The moment that the term moves most, as a clause; empty if it moves neither mean nor variance much."""
        term = self.windows[-1].mass.ravel() / self.windows[-1].gain(power)
        y = (self.truth.points - self.truth.mean()) / np.sqrt(self.truth.variance())
        shifts = np.array([term @ y, term @ y**2])
        moment, k = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
        if abs(shifts[moment, k]) < 0.3 * self.coefficient(power):
            return ""
        direction = "high" if shifts[moment, k] > 0 else "low"
        return (
            f", which makes the {('mean', 'variance')[moment]} of {coordinate(int(k), self.truth.dim)} too {direction}"
        )
