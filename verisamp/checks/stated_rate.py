"""`contracts=c`: from every pair of starts, W1 between the two laws falls at least as fast as exp(-c t).

A pair in the bulk shows the slowest mode. One in the tails shows the curvature there, which may be less: on a
target that is only Gaussian far out, no constant in front makes up for it, since the pair can start ever further.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verisamp.engine import generator
from verisamp.estimators.coupled_decay import DISTANCE, Diverged, along
from verisamp.model.result import Verdict
from verisamp.stats.rates import Rate, decay_rate, sustained_rate
from verisamp.stats.stages import critical, looks

from .measured_rate import Measurement
from .rate_study import Study

_REACHES = (50, 15, 5)  # in spreads; the first at which U is still finite is used
_DIRECTIONS = 3
_FIRST_UNITS, _MAX_UNITS = 256, 1 << 16


@dataclass(frozen=True)
class Start:
    """What one kind of start says. Its `verdict` is on the stated rate, less the margin."""

    where: str
    rate: Rate
    verdict: Verdict
    diverges: bool = False


def from_bulk(measurement: Measurement, least: float) -> Start:
    """An observable bounds W1 from below, and so can refute a rate. The coupled distance bounds it from above."""
    rate = measurement.sustained(measurement.slowest)
    coupled = rate if measurement.decay.pairs.program is None else measurement.sustained(DISTANCE)
    holds = measurement.forgotten and min(rate.low, coupled.low) >= least
    return Start("the bulk", rate, _verdict(holds, rate.high < least))


def from_tails(study: Study, tau: float, least: float, relaxation: int, alpha: float) -> Iterator[Start]:
    """Pairs far out, on either side, along the widest axis and a few others."""
    U, points = study.case.U, study.points
    axes = [study.axis, *generator("tails").standard_normal((_DIRECTIONS - 1 if U.dim > 1 else 0, U.dim))]
    half = int(np.clip(1 / (least * tau), 1, relaxation))
    for axis in (sign * axis / np.linalg.norm(axis) for axis in axes for sign in (1, -1)):
        for reach in _REACHES:
            shift = reach * np.std(points @ axis) * axis
            with np.errstate(all="ignore"):
                furthest = points[:32] + 2.5 * shift
                finite = np.isfinite(U.value(furthest)).all() and np.isfinite(U.grad(furthest)).all()
            if finite:
                yield _from_far(study, tau, shift, half, least, alpha / (2 * len(axes)))
                break


def _from_far(study: Study, tau: float, shift: np.ndarray, half: int, least: float, alpha: float) -> Start:
    points = study.points
    ends = (
        np.array2string(np.median(points, axis=0) + k * shift, precision=1, threshold=4, edgeitems=1) for k in (1, 2)
    )
    where = "near {} and {}".format(*ends)

    def starts(rng: np.random.Generator, count: int) -> np.ndarray:
        return points[rng.integers(len(points), size=count), None] + np.outer([1, 2], shift)

    decay = study.decay(study.pairs(tau), [along(shift)], [0, half, 2 * half], f"tail {where}", starts)
    rate, verdict = Rate(math.nan, -math.inf, math.inf), Verdict.INCONCLUSIVE
    for units, level in looks(alpha, _FIRST_UNITS, _MAX_UNITS):
        try:
            means = decay.grow(units).replicates
        except Diverged:
            return Start(where, Rate(-math.inf, -math.inf, -math.inf), Verdict.FAIL, diverges=True)
        z, bound = critical(level, len(means)), 0 if decay.pairs.program is None else DISTANCE
        overall = decay_rate(means[:, 0, bound], means[:, -1, bound], decay.times[-1], z)
        rate = sustained_rate(means[..., 0], decay.times, z)
        if overall.low >= least:
            return Start(where, overall, Verdict.PASS)
        if (verdict := _verdict(False, rate.high < least)) == Verdict.FAIL:
            break
    return Start(where, rate, verdict)


def _verdict(holds: bool, refuted: bool) -> Verdict:
    return Verdict.FAIL if refuted else Verdict.PASS if holds else Verdict.INCONCLUSIVE
