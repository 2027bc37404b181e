"""Chains made elsewhere are stationary for the target.

The chains are joined end to end, so that one which disagrees with the others shows as a long memory. Stein's
residuals cannot see a missing mode, so wherever there are exact draws, the features' means are compared too.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from verisamp.engine import generator
from verisamp.estimators.features import MAX_DENSE, Features
from verisamp.estimators.stein import Residuals, has_cliff
from verisamp.model.potential import Potential
from verisamp.model.result import Finding, Verdict
from verisamp.stats.batches import BLOCKS, batch_means, block_means, effective_size, regrouped, witness
from verisamp.stats.estimates import Estimates
from verisamp.stats.stages import critical

from .case import Settings
from .wording import coordinate

MARGIN = 0.15
MIN_EFFECTIVE = 200
_PILOT = 1 << 13
_MANY_EXACT = 1 << 17  # past this many, exact draws no longer outnumber the effective ones
_MAX_RHAT = 1.1
_STREAM_SHARE = 0.1  # of alpha, for the test across chains
_COUPLED = 0.2  # chains that correlate more than this share their noise


@dataclass(frozen=True)
class _Evidence:
    """The mean of each of a set of statistics, which is 0 for right draws, and their names."""

    statistics: Features | Residuals
    estimates: Estimates

    @classmethod
    def of(
        cls, statistics: Features | Residuals, parts: list[np.ndarray], exact: np.ndarray | None = None
    ) -> _Evidence | None:
        """From the means over blocks of the draws, less those over blocks of `exact` ones."""
        if (batches := batch_means(*parts)) is None:
            return None
        return cls(statistics, Estimates.of(batches if exact is None else batches - regrouped(exact, len(batches))))

    def bounds(self, alpha: float) -> np.ndarray:
        """Every coordinate is held to the margin. One that is outside it passes with probability at most alpha."""
        return np.abs(self.estimates.mean) + critical(2 * alpha, self.estimates.replicates) * self.estimates.error

    def finding(self, verdict: Verdict, reason: str, place: tuple[int, int], alpha: float) -> Finding:
        estimate, interval = float(self.estimates.mean[place]), self.estimates.interval(alpha, place)
        return Finding(verdict=verdict, reason=reason, estimate=estimate, interval=interval)


def check_stationarity(U: Potential, x: np.ndarray, lengths: Sequence[int], settings: Settings) -> Finding:
    """`x` holds chains of these lengths, one after another, all strictly inside the support."""
    margin = settings.margin or MARGIN
    finding = _check(U, x, lengths, settings.alpha, margin, settings.seed)
    method = "draws: Stein residuals" + " and exact draws" * U.has_draws
    details = {"draws": len(x), "chains": len(lengths)} | finding.details
    return replace(finding, method=method, expected=0.0, margin=margin, details=details)


def _check(U: Potential, x: np.ndarray, lengths: Sequence[int], alpha: float, margin: float, seed: int) -> Finding:
    if len(x) < MIN_EFFECTIVE:
        return _unsettled(f"too few draws: there are {len(x)}, and a pass takes some thousands")
    if (stuck := np.equal(*np.quantile(x, [0.3, 0.7], axis=0))).any():
        name = coordinate(int(stuck.argmax()), U.dim)
        return _unsettled(f"{name} hardly moves: two in five of its draws, or more, are the same number")
    y = _squashed(x)
    if (shared := _coupling(y, lengths, alpha * _STREAM_SHARE)) is not None:
        reason = f"the chains share one random stream: at equal times they have a correlation of {shared:.2f}"
        return Finding(verdict=Verdict.FAIL, reason=reason)

    effective, rhat = min(effective_size(y), effective_size(y * y)), max(_rhat(y, lengths), _rhat(y * y, lengths))
    worth = f"{len(x):,} draws are worth about {float(f'{effective:.2g}'):,.0f} independent ones"
    found = _evidence(U, x, effective, seed)
    evidence, level = [each for each in found if each is not None], alpha * (1 - _STREAM_SHARE) / len(found)
    if (finding := _fault(evidence, level)) is not None:
        if not U.has_draws and has_cliff(U, x):
            finding = _unsettled("U jumps or ends near the draws, where Stein's identity fails; declare its support=")
    elif len(evidence) < len(found) or (rhat > _MAX_RHAT and not U.has_draws):
        cause = f"the chains disagree (R-hat {rhat:.3g})" if rhat > _MAX_RHAT else "too few draws, or they drift"
        finding = _unsettled(f"{cause}: {worth}; run longer, and leave out any warmup")
    else:
        finding = _bound(U, evidence, level, margin, worth)
    return replace(finding, details={"effective": effective, "rhat": rhat})


def _unsettled(reason: str) -> Finding:
    return Finding(verdict=Verdict.INCONCLUSIVE, reason=reason)


def _fault(evidence: list[_Evidence], alpha: float) -> Finding | None:
    for each in evidence:
        if (place := witness(each.estimates, alpha)) is not None:
            reason = each.statistics.deviation(*place, float(each.estimates.mean[place]))
            return each.finding(Verdict.FAIL, reason, place, alpha)
    return None


def _bound(U: Potential, evidence: list[_Evidence], alpha: float, margin: float, worth: str) -> Finding:
    """A pass, if even the least certain statistic is inside the margin."""
    worst = max(evidence, key=lambda each: each.bounds(alpha).max())
    bounds = worst.bounds(alpha)
    place = divmod(int(bounds.argmax()), bounds.shape[1])
    if bounds[place] <= margin:
        scope = "" if U.has_draws else " where the draws went (a mode that they missed would not show)"
        reason = f"consistent with the target{scope}: no error exceeds {bounds[place]:.2g} standard deviations; {worth}"
        return worst.finding(Verdict.PASS, reason, place, alpha)
    reason = (
        f"too few draws: {worth}, which bound the error in {worst.statistics.name(*place)} only by "
        f"{bounds[place]:.2g} standard deviations, and the margin is {margin:g}; run longer, or raise --margin"
    )
    return worst.finding(Verdict.INCONCLUSIVE, reason, place, alpha)


def _evidence(U: Potential, x: np.ndarray, effective: float, seed: int) -> list[_Evidence | None]:
    """None stands for statistics whose errors the draws are too few to show."""
    if effective < (MIN_EFFECTIVE if U.has_draws else max(MIN_EFFECTIVE, 5 * min(U.dim, MAX_DENSE))):
        return [None]
    if U.has_draws:
        pilot = U.draw(generator((seed, "pilot")), _PILOT)
        exact = U.draw(generator((seed, "exact draws")), int(min(4 * effective, max(effective, _MANY_EXACT))))
        features, residuals = Features.of(pilot), Residuals.of(U, pilot)
        # The residuals are centred too, so that they hold for a target with jumps or undeclared walls.
        return [
            _Evidence.of(statistics, [block_means(evaluate, x)], block_means(evaluate, exact))
            for statistics, evaluate in ((features, features.function.batch), (residuals, residuals.batch))
        ]
    # Whitening that is fitted to the very draws that it tests biases the residuals, so each half serves the other.
    halves, stride = np.array_split(x, 2), math.ceil(len(x) / min(effective, _PILOT))
    fits = [Residuals.of(U, half[::stride]) for half in reversed(halves)]
    blocks = [block_means(fit.batch, half, blocks=BLOCKS // 2) for fit, half in zip(fits, halves, strict=True)]
    return [_Evidence.of(fits[0], blocks)]


def _squashed(x: np.ndarray) -> np.ndarray:
    """Standardised and bounded."""
    low, centre, high = np.quantile(x, [0.16, 0.5, 0.84], axis=0)
    return np.tanh((x - centre) / (high - low))


def _rhat(y: np.ndarray, lengths: Sequence[int]) -> float:
    """The spread of all draws over that within a chain, for the worst coordinate. NaN for a single chain."""
    if not 1 < len(lengths) < len(y):
        return math.nan
    means = np.add.reduceat(y, np.cumsum(lengths) - lengths) / np.array(lengths)[:, None]
    within = ((y - np.repeat(means, lengths, axis=0)) ** 2).sum(axis=0) / (len(y) - len(lengths))
    return float(np.sqrt(y.var(axis=0) / np.maximum(within, 1e-12)).max())


def _coupling(y: np.ndarray, lengths: Sequence[int], alpha: float) -> float | None:
    """The correlation between neighbouring chains at equal times, if it is surely large."""
    # More chains than draws may be an array (draws, chains, d), whose "chains" are successive steps.
    if len(lengths) < 2 or min(lengths) < max(len(lengths), MIN_EFFECTIVE):
        return None
    chains = np.stack([y[end - min(lengths) : end] for end in np.cumsum(lengths)])
    chains -= chains.mean(axis=1, keepdims=True)
    products = (chains[1:] * chains[:-1]).mean(axis=0) / np.maximum((chains**2).mean(axis=(0, 1)), 1e-12)
    if (batches := batch_means(block_means(np.asarray, products.mean(axis=1)[:, None, None]))) is None:
        return None
    estimates = Estimates.of(batches)
    return estimates.mean.item() if estimates.interval(alpha, (0, 0))[0] > _COUPLED else None
