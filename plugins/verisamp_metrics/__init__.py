"""The built-in distances between laws on a grid."""

import verisamp as vs

from .divergences import chi2, kl, tv
from .wasserstein import w1, w2


@vs.hookimpl
def verisamp_metrics() -> list[vs.Metric]:
    return [kl, w1, w2, tv, chi2]
