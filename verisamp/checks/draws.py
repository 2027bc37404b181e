"""Chains made elsewhere are stationary for the target.

The chains are joined end to end, so that one which disagrees with the others shows as a long memory. Stein's
residuals cannot see a missing mode, so wherever there are exact draws, the features' means are compared too.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from verisamp.engine import generator
from verisamp.estimators.features import MAX_DENSE, Features
from verisamp.estimators.stein import Residuals, has_cliff
from verisamp.model.potential import Potential
from verisamp.model.result import Finding, Verdict
from verisamp.stats.batches import batch_means, block_means, effective_size, regrouped, witness
from verisamp.stats.estimates import Estimates
from verisamp.stats.stages import critical

from .case import Settings
from .wording import coordinate

MARGIN = 0.15
MIN_EFFECTIVE = 200
_PILOT = 1 << 13
_MAX_RHAT = 1.1
_STREAM_SHARE = 0.1  # of alpha, for the test across chains
_COUPLED = 0.2  # chains that correlate more than this share their noise


@dataclass(frozen=True)
class _Evidence:
    """The mean of each of a set of statistics, which is 0 for right draws, and their names."""

    statistics: Features | Residuals
    estimates: Estimates

    def bounds(self, alpha: float) -> np.ndarray:
        """Every coordinate is held to the margin. One that is outside it passes with probability at most alpha."""
        return np.abs(self.estimates.mean) + critical(2 * alpha, self.estimates.replicates) * self.estimates.error


def check_stationarity(U: Potential, x: np.ndarray, lengths: Sequence[int], settings: Settings) -> Finding:
    """`x` holds chains of these lengths, one after another, all strictly inside the support."""
    margin, rhat = settings.margin or MARGIN, _rhat(x, lengths)
    details: dict[str, Any] = {"draws": len(x), "chains": len(lengths), "rhat": rhat}
    method = "draws: Stein residuals" + " and exact draws" * U.has_draws
    unsettled = partial(
        Finding, verdict=Verdict.INCONCLUSIVE, method=method, expected=0.0, margin=margin, details=details
    )
    disagreement = f"the chains disagree (R-hat {rhat:.3g})" if rhat > _MAX_RHAT else ""
    if len(x) < MIN_EFFECTIVE:
        return unsettled(reason=f"too few draws: there are {len(x)}, and a pass takes some thousands")
    if (stuck := np.equal(*np.quantile(x, [0.3, 0.7], axis=0))).any():
        name = coordinate(int(stuck.argmax()), U.dim)
        return unsettled(reason=f"{name} hardly moves: two in five of its draws, or more, are the same number")
    if (shared := _coupling(x, lengths, settings.alpha * _STREAM_SHARE)) is not None:
        reason = f"the chains share one random stream: at equal times they have a correlation of {shared:.2f}"
        return unsettled(verdict=Verdict.FAIL, reason=reason)

    details["effective"] = effective = effective_size(np.tanh(_standardised(x)))
    worth = f"{len(x):,} draws are worth about {float(f'{effective:.2g}'):,.0f} independent ones"
    found = list(_evidence(U, x, effective, settings.seed))
    if not (evidence := [each for each in found if each is not None]):
        cause = disagreement or "the draws are too few for their autocorrelation"
        return unsettled(reason=f"{cause}: {worth}; run longer, and leave out any warmup")

    alpha = settings.alpha * (1 - _STREAM_SHARE) / len(found)

    def about(each: _Evidence, place: Any, **fields: Any) -> Finding:
        estimate, interval = float(each.estimates.mean[place]), each.estimates.interval(alpha, place)
        return unsettled(estimate=estimate, interval=interval, **fields)

    for each in evidence:
        if (place := witness(each.estimates, alpha)) is not None:
            if not U.has_draws and has_cliff(U, x):
                reason = "U jumps or ends near the draws, where Stein's identity does not hold; declare its support="
                return unsettled(reason=reason)
            reason = each.statistics.deviation(*place, float(each.estimates.mean[place]))
            return about(each, place, verdict=Verdict.FAIL, reason=reason)

    if len(evidence) < len(found) or (disagreement and not U.has_draws):
        return unsettled(reason=f"{disagreement or 'the draws forget too slowly'}, and {worth}; run longer")
    worst = max(evidence, key=lambda each: each.bounds(alpha).max())
    bounds = worst.bounds(alpha)
    place = divmod(int(bounds.argmax()), bounds.shape[1])
    if not bounds[place] <= margin:
        reason = (
            f"too few draws: {worth}, which bound the error in {worst.statistics.name(*place)} only by "
            f"{bounds[place]:.2g} standard deviations, and the margin is {margin:g}; run longer, or raise --margin"
        )
        return about(worst, place, reason=reason)
    scope = "" if U.has_draws else " where the draws went (a mode that they missed would not show)"
    reason = f"consistent with the target{scope}: no error exceeds {bounds[place]:.2g} standard deviations; {worth}"
    return about(worst, place, verdict=Verdict.PASS, reason=reason)


def _evidence(U: Potential, x: np.ndarray, effective: float, seed: int) -> Iterator[_Evidence | None]:
    """None stands for statistics whose errors the draws are too few to show."""
    if effective < MIN_EFFECTIVE:
        return
    tests: list[Features | Residuals] = []
    if U.has_draws:
        pilot = U.draw(generator((seed, "pilot")), _PILOT)
        tests = [Features.of(pilot), Residuals.of(U, pilot)]
    elif effective >= 10 * min(U.dim, MAX_DENSE):  # whitening that is fitted to fewer would bias the residuals
        tests = [Residuals.of(U, x[:: math.ceil(len(x) / min(effective, _PILOT))])]
    for statistics in tests:
        evaluate = statistics.function.batch if isinstance(statistics, Features) else statistics
        batches = batch_means(block_means(evaluate, x))
        if batches is not None and U.has_draws:
            # The residuals are centred too, so that they hold for a target with jumps or undeclared walls.
            exact = U.draw(generator((seed, "exact draws")), int(min(4 * effective, max(effective, 1 << 17))))
            batches -= regrouped(block_means(evaluate, exact), len(batches))
        yield None if batches is None else _Evidence(statistics, Estimates.of(batches))


def _standardised(x: np.ndarray) -> np.ndarray:
    low, centre, high = np.quantile(x[:: len(x) // _PILOT + 1], [0.16, 0.5, 0.84], axis=0)
    return (x - centre) / np.maximum(high - low, 1e-150)


def _rhat(x: np.ndarray, lengths: Sequence[int]) -> float:
    """The spread of all draws over that within a chain, for the worst coordinate. NaN for a single chain."""
    if not 1 < len(lengths) < len(x):
        return math.nan
    y = np.tanh(_standardised(x))
    means = np.add.reduceat(y, np.cumsum(lengths) - lengths) / np.array(lengths)[:, None]
    within = ((y - np.repeat(means, lengths, axis=0)) ** 2).sum(axis=0) / (len(x) - len(lengths))
    return float(np.sqrt(y.var(axis=0) / np.maximum(within, 1e-12)).max())


def _coupling(x: np.ndarray, lengths: Sequence[int], alpha: float) -> float | None:
    """The correlation between neighbouring chains at equal times, if it is surely large."""
    # More chains than draws may be an array (draws, chains, d), whose "chains" are successive steps.
    if len(lengths) < 2 or min(lengths) < max(len(lengths), MIN_EFFECTIVE):
        return None
    y = np.tanh(_standardised(x))
    chains = np.stack([y[end - min(lengths) : end] for end in np.cumsum(lengths)])
    chains -= chains.mean(axis=1, keepdims=True)
    products = (chains[1:] * chains[:-1]).mean(axis=0) / np.maximum((chains**2).mean(axis=(0, 1)), 1e-12)
    if (batches := batch_means(block_means(np.asarray, products.mean(axis=1)[:, None, None]))) is None:
        return None
    estimates = Estimates.of(batches)
    return estimates.mean.item() if estimates.interval(alpha, (0, 0))[0] > _COUPLED else None
