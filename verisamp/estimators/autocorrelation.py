"""Autocorrelations and integrated autocorrelation times (IACT), from independent chains in stationarity."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from verisamp.engine import GROUPS, MAX_COUNT, Seed, generator
from verisamp.stats.jackknife import Estimate, jackknife
from verisamp.trace import Array, Function, Kernel, Layout, Noise, Program, leaves, trace

from .observables import CONSERVABLE, POSITIONAL, observables
from .paths import Paths, Point

FIRST_TICKS = 32

_BATCH_FLOATS = 1 << 19
_NAMES = POSITIONAL + CONSERVABLE
_INTEGRATED = len(POSITIONAL)


@dataclass(frozen=True, eq=False)
class Autocorrelations:
    """Over the `horizon` of `chains` paths. An observable that is constant under the target is left out.

    `curves[name]` has a value for each of `lags`, and `coordinates` one for each coordinate at each late lag.
    """

    chains: int
    spacing: float
    lags: np.ndarray  # in ticks
    curves: dict[str, Estimate]
    coordinates: Estimate
    iacts: dict[str, Estimate]

    @property
    def times(self) -> np.ndarray:
        return self.lags * self.spacing

    @property
    def horizon(self) -> float:
        return float(self.times[-1])

    def late(self) -> dict[str, Estimate]:
        """What is left, over the second half of the horizon, of each observable of the position."""
        late = {name: self.curves[name].pick(_is_late(self.lags)) for name in self.iacts}
        return late | {"a coordinate": self.coordinates}

    def lingers(self, level: float) -> bool:
        """Whether something late is above `level`: clearly, or if it decays exponentially with the IACT measured.

        It guides the horizon, and is never a verdict.
        """
        seen = any(np.any(np.abs(e.value) - e.radius(0.2, e.value.size) > level) for e in self.late().values())
        return seen or any(self.horizon < -math.log(level) * iact.value for iact in self.iacts.values())

    def expected_iact(self, curve: np.ndarray) -> float:
        """What the IACT's estimate tends to, if the autocorrelation at the ticks 0, 1, ... is `curve`."""

        def variance(n: int) -> float:  # of the trapezoid rule over n ticks
            return self.spacing**2 * (np.r_[n - 0.5, 2 * np.arange(n - 1, 0, -1), 0.5] @ curve[: n + 1])

        return 2 * (variance(self.lags[-1]) - variance(self.lags[-1] // 2)) / self.horizon


class _Leg(NamedTuple):
    """A chain that stops at the tick `end`. `sums` adds up the positional observables at each tick so far."""

    end: Array
    tick: Array
    sums: Array
    point: Point


@dataclass(frozen=True, eq=False)
class Correlator:
    """Runs chains from one lag to the next. Between lags a chain is a row: its `_Leg`, observables and troubles."""

    paths: Paths

    def measure(self, chains: int, ticks: int, seed: Seed) -> Autocorrelations:
        """`chains` is a multiple of `GROUPS`, and `ticks` a power of two from `FIRST_TICKS` up.

        With A and B the integrals of f over the two halves of a time T, E[A^2 + B^2 + 4 A B] / T is the slope of
        the integral's variance between T/2 and T. It tends to the IACT times Var f as fast as f decorrelates.
        """
        early = [lag for k in range(1, ticks.bit_length() - 2) for lag in (1 << k, 3 << k >> 1)]
        lags, spacing = np.array([1, *early, *(ticks // 8 * np.arange(4, 9))]), self.paths.spacing
        size = GROUPS * max(1, _BATCH_FLOATS // (GROUPS * self.paths.U.dim))
        with np.errstate(all="ignore"):
            batches = [self._follow(min(size, chains - k), lags, (seed, k)) for k in range(0, chains, size)]
        pairs, coordinates, areas = (np.sum(sums, axis=0) / (chains // GROUPS) for sums in zip(*batches, strict=True))

        def iact(means: np.ndarray) -> np.ndarray:
            mean, slope, level, square = np.moveaxis(means, 1, 0)
            return spacing * (slope - 1.5 * ticks * mean**2) / (square - level**2)

        curves, moments = jackknife(_correlation, pairs), pairs[:, :2, :, :_INTEGRATED].mean(axis=2)
        iacts = jackknife(iact, np.concatenate([areas, moments], axis=1))
        varies = self._pilot.std(axis=0) > 1e-9 * np.abs(self._pilot).max(axis=0)
        names = {name: k for k, name in enumerate(_NAMES) if varies[k]}
        return Autocorrelations(
            chains,
            spacing,
            lags,
            {name: curves.pick(np.s_[:, k]) for name, k in names.items()},
            jackknife(_correlation, coordinates),
            {name: iacts.pick(k) for name, k in names.items() if k < _INTEGRATED},
        )

    def _follow(self, chains: int, lags: np.ndarray, seed: Seed) -> list[np.ndarray]:
        """For each group, sums for the curves, for the coordinates and for the IACTs."""
        paths, population, rng = self.paths, self.paths.population, generator(seed)
        starts = population.starts(chains, seed)
        point = paths.begin(starts(rng, chains) if callable(starts) else starts, int(rng.integers(2**63)))
        width, named = sum(self._layout.sizes), len(_NAMES)
        rows = np.column_stack(
            [np.zeros((chains, 2 + _INTEGRATED)), *(np.reshape(a, (chains, -1)) for a in leaves(point))]
        )
        rows[:, 1] = paths.spacing
        first, curves, coordinates, integrals = self._observe.batch(*paths.phase(point)).T.copy(), [], [], []
        for lag, late in zip(lags.tolist(), _is_late(lags), strict=True):
            rows[:, 0] = lag * paths.spacing
            rows = population.engine.run(self._kernel, rows[:, :width], chains, MAX_COUNT, (seed, lag))
            paths.chain.require_untroubled(rows[:, -2:].sum(axis=0), chains)
            now = rows[:, width : -2 if late else width + named].T.copy()
            curves.append(_pair_sums(first[:named], now[:named]))
            coordinates += [_pair_sums(first[named:], now[named:])] if late else []
            if lag in (lags[-1] // 2, lags[-1]):  # the trapezoid rule
                integrals.append(rows[:, 2 : 2 + _INTEGRATED].T + (first[:_INTEGRATED] - now[:_INTEGRATED]) / 2)
        A, B = integrals[0], integrals[1] - integrals[0]
        areas = _by_group([A + B, A**2 + B**2 + 4 * A * B]) / lags[-1]
        return [np.stack(curves, axis=2), np.stack(coordinates, axis=2), areas]

    @cached_property
    def _raw(self) -> Function:
        return trace(observables(self.paths), *self.paths.U.probes[:2])

    @cached_property
    def _pilot(self) -> np.ndarray:
        return self._raw.batch(*self.paths.phase(self.paths.begin(self.paths.population.pilot[:1024], 0)))

    @cached_property
    def _observe(self) -> Function:
        """Centred, so that sums of squares do not cancel."""
        return trace(lambda x, v: self._raw(x, v) - self._pilot.mean(axis=0), *self.paths.U.probes[:2])

    @cached_property
    def _layout(self) -> Layout:
        return Layout(_Leg(0.0, 0.0, np.zeros(_INTEGRATED), self.paths.blank))

    @cached_property
    def _kernel(self) -> Kernel:
        paths, layout = self.paths, self._layout

        def resume(row: Array, noise: Noise) -> _Leg:
            parts = zip(np.cumsum(layout.sizes), layout.blanks, strict=True)
            return layout.build(row[end - a.size : end].reshape(a.shape).astype(a.dtype) for end, a in parts)

        def step(leg: _Leg, noise: Noise) -> _Leg:
            point, reached = paths.towards(leg.point, leg.tick, noise)
            seen = np.where(reached, self._observe(*paths.phase(point))[:_INTEGRATED], 0)
            return _Leg(leg.end, leg.tick + np.where(reached, paths.spacing, 0), leg.sums + seen, point)

        def row(leg: _Leg) -> Array:
            seen = self._observe(*paths.phase(leg.point))
            return np.concatenate([*map(np.ravel, leaves(leg)), seen, paths.troubles(leg.point)])

        program = Program(resume, step, row, lambda leg: (leg.tick > leg.end) | np.any(paths.troubles(leg.point)))
        return program.trace(sum(layout.sizes))


def _is_late(lags: np.ndarray) -> np.ndarray:
    return 2 * lags >= lags[-1]


def _by_group(moments: list[np.ndarray]) -> np.ndarray:
    """From arrays (observables, chains), their sums with shape (groups, moments, observables)."""
    return np.stack([moment.reshape(len(moment), GROUPS, -1).sum(axis=2).T for moment in moments], axis=1)


def _pair_sums(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _by_group([a + b, a * a + b * b, 2 * a * b]) / 2


def _correlation(means: np.ndarray) -> np.ndarray:
    mean, square, product = np.moveaxis(means, 1, 0)
    return (product - mean**2) / (square - mean**2)
