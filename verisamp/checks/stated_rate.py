"""`contracts=c`: from every pair of starts, W1 between the two laws is at most a constant times exp(-c t) of its first.

A pair in the bulk shows the slowest mode. One in the tails shows the curvature there, which may be less, and no
constant makes up for that, since the pair can start ever further out. An observable's mean bounds W1 from below,
and so can refute a rate. The distance between coupled chains bounds it from above.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from verisamp.engine import generator
from verisamp.estimators.coupled_decay import Diverged, along
from verisamp.model.result import Verdict
from verisamp.stats.rates import Rate, sustained_rate
from verisamp.stats.stages import critical, looks

from .assumptions import shape_of
from .measured_rate import Measurement
from .rate_study import Study

_REACHES = (50, 15)  # in spreads; the second serves where U overflows at the first
_DIRECTIONS = 3
_MAX_UNITS = 1 << 15


@dataclass(frozen=True)
class Origin:
    """What pairs from one place say of the stated rate. Those that diverge have the rate -inf."""

    where: str
    rate: Rate
    verdict: Verdict


@dataclass(frozen=True)
class StatedRate:
    """`least` is the stated rate, less the margin."""

    study: Study
    tau: float
    least: float

    def from_bulk(self, measured: Measurement) -> Origin:
        columns = measured.slowest, measured.decay.upper_bound(measured.slowest)
        rate, bound = map(measured.sustained, columns)
        if self._refuted_by(rate):
            return Origin("the bulk", rate, Verdict.FAIL)
        if measured.forgotten and min(rate.low, bound.low) >= self.least:
            return Origin("the bulk", rate, Verdict.PASS)
        # A curve that bends has no one slope, but a quick first drop does not double its mean over so long.
        overall = min((measured.decay.overall(column, measured.z) for column in columns), key=lambda r: r.low)
        if measured.forgotten and overall.low >= 2 * self.least:
            return Origin("the bulk", overall, Verdict.PASS)
        return Origin("the bulk", rate, Verdict.INCONCLUSIVE)

    def from_elsewhere(self, relaxation: int, alpha: float) -> Iterator[Origin]:
        """Far out on either side of the widest axis and a few others, and in a well that holds next to no mass."""
        study, dim = self.study, self.study.case.U.dim
        axes = [study.axis, *generator(("tails",)).standard_normal((_DIRECTIONS - 1 if dim > 1 else 0, dim))]
        half = int(np.clip(1 / (self.least * self.tau), 1, relaxation))
        for axis in (sign * axis / np.linalg.norm(axis) for axis in axes for sign in (1, -1)):
            shifts = (reach * np.std(study.points @ axis) * axis for reach in _REACHES)
            if (shift := next(filter(self._is_open, shifts), None)) is not None:
                found = self._from_far(shift, half, alpha / (2 * len(axes)))
                excused = found.verdict == Verdict.FAIL and self._step_is_to_blame(shift)
                yield replace(found, verdict=Verdict.INCONCLUSIVE) if excused else found
        if study.hidden_gap is not None and (gap := study.hidden_gap.rate) < self.least:
            yield Origin("where the target has little mass", Rate(gap, 0, math.inf), Verdict.INCONCLUSIVE)

    def _from_far(self, shift: np.ndarray, half: int, alpha: float) -> Origin:
        study, points = self.study, self.study.points
        where = " and ".join(_place(np.median(points, axis=0) + k * shift) for k in (1, 2))

        def starts(rng: np.random.Generator, count: int) -> np.ndarray:
            return points[rng.integers(len(points), size=count), None] + np.outer([1, 2], shift)

        decay = study.decay(study.pairs(self.tau), [along(shift)], [0, half, 2 * half], f"from {where}", starts)
        for units, level in looks(alpha, decay.pairs.fewest, _MAX_UNITS):
            try:
                means = decay.grow(units).replicates
            except Diverged:
                return Origin(where, Rate(-math.inf, -math.inf, -math.inf), Verdict.FAIL)
            z = critical(level, len(means))
            overall, rate = decay.overall(decay.upper_bound(0), z), sustained_rate(means[..., 0], decay.times, z)
            if overall.low >= self.least:
                return Origin(where, overall, Verdict.PASS)
            if self._refuted_by(rate):
                return Origin(where, rate, Verdict.FAIL)
        return Origin(where, rate, Verdict.INCONCLUSIVE)

    def _refuted_by(self, rate: Rate) -> bool:
        """With momentum a decay starts slowly and speeds up, so it must be straight or fall far short."""
        straight = self.study.overdamped or rate.high - rate.low < 0.1 * rate.value
        return rate.high < (self.least if straight else self.least / 2)

    def _is_open(self, shift: np.ndarray) -> bool:
        """Whether the support has no end in this direction, and U can be evaluated where the pairs start."""
        U, furthest = self.study.case.U, self.study.points[:32] + 2.5 * shift
        endless = np.isinf(np.where(shift > 0, U.bounds[1], U.bounds[0])).all()
        with np.errstate(all="ignore"):
            return bool(endless and np.isfinite(U.value(furthest)).all() and np.isfinite(U.grad(furthest)).all())

    def _step_is_to_blame(self, shift: np.ndarray) -> bool:
        """Whether a step of our own choosing is too large out there, although a smaller one would do everywhere."""
        case = self.study.case
        near, far = case.U.grad(np.median(self.study.points, axis=0) + np.outer([1, 2], shift))
        stiff = self.tau * np.linalg.norm(far - near) > np.linalg.norm(shift)
        return bool(stiff and not case.settings.taus and shape_of(case.U).lipschitz_gradient)


def _place(x: np.ndarray) -> str:
    shown = ", ".join(f"{coordinate:.3g}" for coordinate in x[:3]) + ", ..." * (len(x) > 3)
    return f"x = {shown}" if len(x) == 1 else f"({shown})"
