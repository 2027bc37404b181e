"""Distances that compare densities point by point."""

import numpy as np

import verisamp as vs

from .fourier import upsampled

_TINY = 1e-300


@vs.metric(power=2, sampled=True)
def kl(law: vs.Law, truth: vs.Law) -> float:
    """KL(law || truth) in nats."""
    # The terms p log(p/q) - p + q are never negative, and near p = q a series avoids their cancellation.
    p, q = np.maximum(law.mass, _TINY), np.maximum(truth.mass, _TINY)
    r = (p - q) / q
    series = q * r * r * (1 / 2 - r * (1 / 6 - r * (1 / 12 - r / 20)))
    return float(np.where(np.abs(r) < 1e-3, series, p * np.log(p / q) - p + q).sum())


@vs.metric(power=2)
def chi2(law: vs.Law, truth: vs.Law) -> float:
    """The chi-squared divergence of the law from the truth. It is infinite if the law's tails are much heavier."""
    return float(((law.mass - truth.mass) ** 2 / np.maximum(truth.mass, _TINY)).sum())


@vs.metric(power=1, sampled=True)
def tv(law: vs.Law, truth: vs.Law) -> float:
    """Total variation: half the L1 distance between the densities."""
    return float(np.abs(upsampled(law.mass - truth.mass, 128 if law.dim == 1 else 4)).mean() * law.mass.size / 2)
