"""Distances between laws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verisamp.errors import InputError, blaming

from .law import Law
from .naming import summary_of


@dataclass(frozen=True)
class Metric:
    """A distance of a law from the truth. A bias of order p makes it fall with order `power` * p."""

    name: str
    function: Callable[[Law, Law], float]
    power: float
    sampled: bool = False
    summary: str = ""

    def __call__(self, law: Law, truth: Law) -> float:
        with blaming(f"the metric {self.name}"), np.errstate(all="ignore"):
            return float(self.function(law, truth))


def metric(
    *, power: float, sampled: bool = False, name: str | None = None
) -> Callable[[Callable[[Law, Law], float]], Metric]:
    """Declare `function(law, truth)` a metric. `power` is 2 for KL and its like, and 1 for a norm.

    Sampling can decide its order only if it is `sampled`: it sees every difference in the bulk of the laws, and
    gives their far tails little weight.
    """
    if not power > 0:
        raise InputError(f"a metric's power must be positive, not {power}")
    return lambda code: Metric((name or code.__name__).lower(), code, power, sampled, summary_of(code))
