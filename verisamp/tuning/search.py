"""Finds the largest step whose bound is within a limit, by secants in logarithms."""

import math
from collections.abc import Callable

import numpy as np

from verisamp.stats.stages import GROWTH

from .gauge import Gauge, Trial, rounded

_MAX_TRIALS = 30
_MAX_BLANKS = 8  # trials in a row that show nothing
_BLUR = 0.35  # the share of the limit that noise may take up


def largest_step(gauge: Gauge, limit: float, trying: Callable[[float], None]) -> Trial | None:
    """The trial at the largest step that is shown to be within the limit. Earlier trials are put to use."""
    for _ in range(_MAX_TRIALS):
        if (wanted := _next_trial(gauge, limit)) is None or not gauge.affords(*wanted):
            break
        trying(wanted[0])
        gauge.measure(*wanted)
    return _bracket(gauge.trials, limit)[0]


def _bracket(trials: list[Trial], limit: float) -> tuple[Trial | None, Trial | None]:
    """The largest step that meets the limit, and the next larger one, each with its sharpest trial."""
    good = max((t for t in trials if t.bound <= limit), key=lambda t: (t.tau, t.effort), default=None)
    above = (t for t in trials if good is None or t.tau > good.tau)
    return good, min(above, key=lambda t: (t.tau, -t.effort), default=None)


def _next_trial(gauge: Gauge, limit: float) -> tuple[float, int] | None:
    trials = gauge.trials
    if not trials:
        return gauge.ceiling if gauge.unbiased else rounded(gauge.pace.unit / 2), 1
    (good, bad), effort = _bracket(trials, limit), max(trial.effort for trial in trials)
    if good and good.tau >= gauge.ceiling:
        return None
    # Noise that blurs a step near the limit calls for more chains, and not for another step.
    for trial in (bad, good):
        if trial and trial.noise > _BLUR * limit and limit / 2 < trial.bound < limit + 1.5 * trial.noise:
            sharper = trial.tau, max(effort, GROWTH * trial.effort)
            if sharper not in ((t.tau, t.effort) for t in trials) and gauge.affords(*sharper):
                return sharper
    if good is None:
        assert bad is not None
        if _is_hopeless(trials, bad, limit):
            return None
        return rounded(bad.tau * np.clip(_factor(gauge, bad, limit), 1 / 8, 1 - gauge.precision)), effort
    if good.bound >= (1 - gauge.precision) * limit or (bad and bad.tau <= good.tau * (1 + 2 * gauge.precision)):
        return None
    tau = good.tau * np.clip(_factor(gauge, good, limit), 1 + gauge.precision, 4)
    if bad is not None:
        ratio = bad.tau / good.tau
        tau = good.tau * ratio**0.5 if bad.note and tau >= bad.tau else min(tau, good.tau * ratio**0.9)
    return min(rounded(tau), gauge.ceiling), effort


def _is_hopeless(trials: list[Trial], smallest: Trial, limit: float) -> bool:
    """Whether a still smaller step cannot help: nothing shows, or only noise, or the bias has stopped falling."""
    if smallest.note:
        return len(trials) >= _MAX_BLANKS and all(trial.note for trial in trials[-_MAX_BLANKS:])
    level = any(t.tau > 16 * smallest.tau and t.bound < 1.1 * smallest.bound for t in trials)
    return level or smallest.estimate == 0 or smallest.noise > max(2 * limit, smallest.estimate)


def _factor(gauge: Gauge, trial: Trial, limit: float) -> float:
    """By how much to scale the trial's step, if the bound is the power of it that its nearest neighbour suggests."""
    if trial.note:
        return 1 / 2
    others = [t for t in gauge.trials if not t.note and t.tau != trial.tau and t.effort == trial.effort]
    order = 2 * gauge.metric.power
    if other := min(others, key=lambda t: abs(math.log(t.tau / trial.tau)), default=None):
        order = float(np.clip(math.log(other.bound / trial.bound, other.tau / trial.tau), order / 4, 4 * order))
    return ((1 - gauge.precision / 2) * limit / trial.bound) ** (1 / order)
