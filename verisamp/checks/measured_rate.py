"""The rate at which pairs of chains forget their starts, at one step size."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.estimators.coupled_decay import APART, DISTANCE, Decay
from verisamp.stats.rates import Rate, rate_of, sustained_rate
from verisamp.stats.stages import critical, looks

from .rate_study import MAX_STEPS, MAX_UNITS, Study

# In relaxation times. A rate is taken over the window, once faster modes have faded and before the signal has.
_WINDOW = (0.5, 1, 1.5)
_CURVE, _BOX_CURVE = (0, 0.25, 0.75, 2, 3, 5), (0, 5)
_FIRST_WORK, _FIRST_UNITS = 2e9, 1 << 15


class Remembers(Exception):
    """The chains were not shown to forget their starts, within the limits on steps and pairs."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """`slowest` is the column of the observable called `name`, and `window` three rows."""

    decay: Decay
    name: str
    slowest: int
    window: list[int]
    z: float
    forgotten: bool  # every observable's memory is shown to end inside the margin

    @property
    def rate(self) -> Rate:
        return self.sustained(self.slowest)

    def sustained(self, column: int, caution: float = 2) -> Rate:
        means, times = self.decay.replicates[:, self.window, column], self.decay.times[self.window]
        return sustained_rate(means, times, self.z, caution)

    def points(self, bounds: dict[str, tuple[float, float]]) -> list[dict[str, Any]]:
        """The curve, beside each of the `bounds`: a prefactor and a rate."""
        (value, error), pairs = self.decay.remaining(), self.decay.pairs
        columns = {"memory": self.slowest} | ({} if pairs.program is None else {"distance": DISTANCE, "apart": APART})
        return [
            {"tau": pairs.walk.tau, "t": float(t)}
            | {name: float(value[row, k]) for name, k in columns.items()}
            | {f"{name}_error": float(error[row, k]) for name, k in columns.items()}
            | {name: prefactor * math.exp(-rate * t) for name, (prefactor, rate) in bounds.items()}
            for row, t in enumerate(self.decay.times)
        ]


def measurements(study: Study, tau: float, alpha: float) -> Iterator[Measurement]:
    """From more and more pairs, reflected where the step allows it. They end only in an exception."""
    pairs, names, observables = study.pairs(tau, reflected=True), list(study.observables), study.observables.values()
    relaxation, slowest = _relaxation(study, tau)
    for attempt in itertools.count(1):
        window = [round(relaxation * t) for t in _WINDOW] if relaxation >= 2 else [0, 1, 2]
        steps = sorted({*window, *(math.ceil(relaxation * t) for t in (_CURVE if pairs.program else _BOX_CURVE))})
        decay = study.decay(pairs, list(observables), steps, "curve")
        for units, level in looks(alpha / 2**attempt, decay.units_for(_FIRST_WORK, _FIRST_UNITS), MAX_UNITS):
            value, error = (part[-1, :DISTANCE] for part in decay.grow(units).remaining())
            z = critical(level, len(decay.replicates))
            if np.any(np.abs(value) - z * error > study.margin / 2):
                break
            # To pass, every observable must; so no one of them needs a share of the level.
            forgotten = bool(np.all(np.abs(value) + z * error <= study.margin))
            yield Measurement(decay, names[slowest], slowest, [*map(steps.index, window)], z, forgotten)
        else:
            raise Remembers(f"noise still hides the chains' memory after {decay.units} pairs")
        # A slower mode lies under the one that the pilot saw.
        relaxation, slowest = 2 * relaxation, int(np.argmax(np.abs(value)))
        if relaxation * _CURVE[-1] > MAX_STEPS:
            raise _remembers(names[slowest], value[slowest], decay)


def _relaxation(study: Study, tau: float) -> tuple[float, int]:
    """The steps in which the slowest observable's memory falls by the factor e, and which that is. It is a pilot."""
    steps = 1
    while True:
        decay = study.decay(study.pairs(tau), list(study.observables.values()), [0, steps], "pilot")
        value, error = (part[-1, :DISTANCE] for part in decay.grow(decay.pairs.fewest).remaining())
        memory = np.abs(value) - error
        # The diffusion's own mode gives the cleanest exponential, so another must be clearly slower to replace it.
        slowest = 0 if study.gap and memory.max() < abs(value[0]) + 0.1 else int(np.argmax(memory))
        if memory.max() < 0.5:
            return float(np.clip(1 / rate_of(min(abs(value[slowest]), 0.6), steps), steps / 2, 2 * steps)), slowest
        if (steps := steps * (4 if memory.max() > 0.8 else 2)) * _CURVE[-1] > MAX_STEPS:
            raise _remembers(list(study.observables)[slowest], value[slowest], decay)


def _remembers(name: str, memory: float, decay: Decay) -> Remembers:
    return Remembers(
        f"{name} keeps {abs(memory):.0%} of the difference between two starts after {decay.steps[-1]} steps"
    )
