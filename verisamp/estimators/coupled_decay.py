"""How much pairs of chains remember of the difference between their starts.

For an observable f, the memory at time t is E[(f(X_t) - f(Y_t)) s] / E|f(X_0) - f(Y_0)|, where s is the sign of
the starting difference. It depends on each chain's law alone, so a coupling only makes it less noisy. For an
eigenfunction it is exactly an exponential, from any starts.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from verisamp.engine import GROUPS, Seed, Tally, generator
from verisamp.stats.rates import Rate, decay_rate, ratio, standard_error

from .coupling import Pairs
from .population import Population

Observable = Callable[[np.ndarray], np.ndarray]  # of points with shape (..., d)
PairStarts = Callable[[np.random.Generator, int], np.ndarray]  # gives shape (count, 2, d)

DISTANCE, APART = -2, -1  # the columns that follow the observables'
_BATCH_WORK, _BATCH_FLOATS = 4e9, 1 << 21
_MAX_COORDINATES = 64


class OutOfTime(Exception):
    """The next batch would not fit the budget."""


class Diverged(Exception):
    """Some chains reached infinity or NaN."""


@dataclass
class Pace:
    """Foretells a batch's time from the quickest so far, since any of them may have had to compile."""

    can_afford: Callable[[float], bool]
    seconds_per_work: float = math.inf

    def run(self, work: float, batch: Callable[[], np.ndarray]) -> np.ndarray:
        if not self.can_afford(work * self.seconds_per_work if self.seconds_per_work < math.inf else 0.0):
            raise OutOfTime
        began, result = time.perf_counter(), batch()
        self.seconds_per_work = min(self.seconds_per_work, (time.perf_counter() - began) / work)
        return result


@dataclass(eq=False)
class Decay:
    """Sums over a growing number of pairs, seen after each number of `steps`. The first of those is 0."""

    pairs: Pairs
    starts: PairStarts
    observables: Sequence[Observable]
    steps: Sequence[int]
    seed: Seed
    pace: Pace
    units: int = 0
    _tallies: list[Tally] = field(default_factory=list)

    @property
    def times(self) -> np.ndarray:
        return np.array(self.steps) * self.pairs.walk.tau

    @property
    def work(self) -> int:
        """Of one unit. A black box begins again for each time."""
        return self.pairs.cost * (sum(self.steps) if self.pairs.program is None else self.steps[-1])

    @property
    def floats(self) -> int:
        return 2 * len(self.steps) * self.pairs.walk.walkers * self.pairs.walk.U.dim

    def units_for(self, work: float, most: int) -> int:
        """A first number of units that takes about this much work. A black box's work is only a guess."""
        affordable = min(work / self.work, 2 * _BATCH_FLOATS / self.floats, most) if self.pairs.program else 0
        return max(self.pairs.fewest, _power_of_two(affordable))

    def grow(self, units: int) -> Decay:
        """Go on to this many units in all: pairs, or pairs of ensembles."""
        largest = _power_of_two(min(max(_BATCH_WORK / self.work, GROUPS), max(_BATCH_FLOATS / self.floats, 32)))
        while self.units < units:
            self._add(min(largest, units - self.units))
        return self

    def _add(self, units: int) -> None:
        walkers, seed = self.pairs.walk.walkers, (self.seed, self.units)
        starts = self.starts(generator(seed), units * walkers)
        ends = self.pace.run(units * self.work, lambda: self.pairs.follow(starts, self.steps, seed))
        with np.errstate(all="ignore"):
            distance = np.linalg.norm(ends[:, :, 0] - ends[:, :, 1], axis=-1)
        if not (distance < 1e100).all():
            lost = (~(distance < 1e100)).any(axis=1).sum()
            raise Diverged(f"{lost} of {len(starts)} pairs of chains reach infinity or NaN")
        differences = [np.diff(observable(ends))[..., 0] for observable in self.observables]
        seen = np.stack([*(d * np.sign(d[:, :1]) for d in differences), distance, distance > 0], axis=-1)
        self._tallies = [sum(self._tallies, Tally.of(seen.reshape(units, walkers, *seen.shape[1:]).mean(axis=1)))]
        self.units += units

    @property
    def replicates(self) -> np.ndarray:
        """Independent means, with shape (replicates, times, columns)."""
        return self._tallies[0].replicates

    def overall(self, column: int, z: float) -> Rate:
        """The mean rate from the start to the end."""
        return decay_rate(self.replicates[:, 0, column], self.replicates[:, -1, column], self.times[-1], z)

    def upper_bound(self, column: int) -> int:
        """The column that bounds W1 from above. Without a coupling there is none, and this one must stand in."""
        return column if self.pairs.program is None else DISTANCE

    def remaining(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's mean over its first, and the standard error of that, with shape (times, columns)."""
        value, effects = ratio(self.replicates[:, :1], self.replicates)
        return np.nan_to_num(value), np.nan_to_num(standard_error(effects))


def _power_of_two(most: float) -> int:
    return 1 << (max(int(most), 1).bit_length() - 1)


def bulk(population: Population, slow: Observable) -> np.ndarray:
    """Draws from the target in the order of an observable, less the most extreme 1%: its tails may be heavy."""
    order = np.argsort(slow(population.pilot), kind="stable")
    trimmed = len(order) // 200
    return population.pilot[order[trimmed : len(order) - trimmed]]


def opposed(points: np.ndarray) -> PairStarts:
    """One start from the first quarter of some ordered points, and one from the last."""
    quarter = len(points) // 4
    return lambda rng, count: points[rng.integers(quarter, size=(count, 2)) + np.array([0, len(points) - quarter])]


def widest_axis(population: Population) -> np.ndarray:
    """The direction in which the target spreads most, by power iteration."""
    centred = population.pilot - population.pilot.mean(axis=0)
    axis = generator(("axis",)).standard_normal(centred.shape[1])
    for _ in range(30):
        axis = (centred @ axis) @ centred
        axis /= np.linalg.norm(axis)
    return axis


def along(axis: np.ndarray) -> Observable:
    return lambda x: x @ axis


def common_observables(population: Population) -> dict[str, Observable]:
    """Coordinates, which see a chain that stays put, and the energy, which sees one that only circles."""
    U, energies = population.U, population.U.value(population.pilot[:1024])
    middle, chosen = np.median(energies), np.unique(np.linspace(0, U.dim - 1, _MAX_COORDINATES).astype(int))

    def coordinate(k: int) -> Observable:
        return lambda x: x[..., k]

    def energy(x: np.ndarray) -> np.ndarray:
        """Tamed in the tails, and finite beyond a wall."""
        found = U.value(x)
        return np.arcsinh(U.beta * (np.where(np.isfinite(found), found, energies.max()) - middle))

    return {f"x{k + 1}": coordinate(k) for k in chosen} | {"the energy": energy}
