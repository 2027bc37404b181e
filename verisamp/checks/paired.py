"""The `invariant` claim for a sampler that ran elsewhere, from where its chains began and ended."""

import math
from functools import partial

import numpy as np

from verisamp.engine import GROUPS, Tally
from verisamp.estimators.features import Features
from verisamp.estimators.population import Population
from verisamp.model.result import Finding, Verdict
from verisamp.stats.batches import block_means, witness
from verisamp.stats.estimates import Estimates
from verisamp.trace import trace

from .case import Settings
from .invariance import MARGIN, implied_biases, paired_changes

_MOBILITY = 0.3  # a run bounds the bias only once half the mean square change of every feature is this large


def check_pairs(population: Population, before: np.ndarray, after: np.ndarray, settings: Settings) -> Finding:
    """Groups are runs of consecutive rows, so that the walkers of a small ensemble count together."""
    alpha, margin = settings.alpha, settings.margin or MARGIN
    finding = partial(Finding, method="draws: paired changes", expected=0.0, margin=margin)
    features = Features.of(population.pilot)
    moved = np.count_nonzero(np.abs(features.whiten((after - before).T)).max(axis=0) > 1e-3)  # and not just rounded
    if moved < 4 * GROUPS:
        reason = f"only {moved:,} of {len(before):,} chains moved, and a verdict takes at least {4 * GROUPS:,}"
        return finding(verdict=Verdict.INCONCLUSIVE, reason=reason)

    changes = trace(partial(paired_changes, features), features.centre, features.centre)
    means = block_means(changes.batch, before, after, blocks=GROUPS)
    estimates = Estimates.of(implied_biases(Tally(means, np.ones(len(means), int))))
    mobility = means[:, 1].mean(axis=0)
    found = witness(estimates, alpha)
    place = found or estimates.worst(alpha)
    bias, bound = float(estimates.mean[place]), float(estimates.bounds(alpha)[place])
    if found is not None:
        verdict, reason = Verdict.FAIL, features.deviation(*place, bias)
    elif mobility.min() < _MOBILITY:
        slowest = features.name(*divmod(int(mobility.argmin()), features.dim))
        verdict = Verdict.INCONCLUSIVE
        reason = (
            f"the chains remember their starts: {slowest} keeps a correlation of {1 - mobility.min():.2f}, "
            f"and a pass needs {1 - _MOBILITY:g} or less; take more steps"
        )
    elif bound > margin:
        needed = 1000 * math.ceil(len(before) * max(estimates.shortfall(alpha, margin), 2) / 1000)
        verdict = Verdict.INCONCLUSIVE
        reason = (
            f"too few chains: the bias of {features.name(*place)} may be {bound:.2g} standard deviations, and the "
            f"margin is {margin:g}; run about {needed:,}, or raise --margin"
        )
    else:
        verdict, reason = Verdict.PASS, f"no feature's bias exceeds {bound:.2g} standard deviations"
    return finding(
        verdict=verdict,
        reason=reason + population.basis,
        estimate=bias,
        interval=estimates.interval(alpha, place),
        details={"chains": len(before)},
    )
