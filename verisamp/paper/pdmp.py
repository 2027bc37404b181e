"""Table 1 of the PDMP paper: how the best refreshment rate, and the rate alpha that it guarantees, scale with d."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from verisamp.theory import hypocoercivity as theory
from verisamp.theory.process import Regularity

_FAR = 10**6, 10**7  # dimensions at which the terms of lower order no longer show


@dataclass(frozen=True)
class Row:
    """The paper's `powers` of d, in the best rate and in 1 / alpha alike, are (a + b varpi) / 2 with these a and b."""

    name: str
    sampler: str
    velocity: str
    bounces: Callable[[int], int]
    theorem: Callable[[theory.Hypotheses], theory.Bound]
    powers: tuple[int, int]

    def stated(self, varpi: float) -> float:
        return (self.powers[0] + self.powers[1] * varpi) / 2

    def computed(self, varpi: float) -> tuple[float, float]:
        """The exponents of d in the best refreshment rate and in alpha, from the theorem's own formulas."""
        near, far = (self._best(d, varpi) for d in _FAR)
        ratio = _FAR[1] / _FAR[0]
        return math.log(far.lambda_v / near.lambda_v, ratio), math.log(far.alpha / near.alpha, ratio)

    def _best(self, d: int, varpi: float) -> theory.Bound:
        """The table holds the target's constants fixed, so any will do."""
        target, K = Regularity(C_P=1, c1=0, c2=1, c3=0, varpi=varpi), self.bounces(d)
        moments = theory.velocity_moments(self.velocity, d, 1.0)
        return theory.best_refresh(
            theory.Hypotheses(target=target, d=d, K=K, sum_a=K, refresh=1, **moments), self.theorem
        )


TABLE = (
    Row("RHMC", "rhmc", "gaussian", lambda d: 0, theory.theorem_1, (0, 0)),
    Row("BPS", "bps", "gaussian", lambda d: 1, theory.theorem_1, (1, 1)),
    Row("Zig-Zag, Theorem 1", "zigzag", "rademacher", lambda d: d, theory.theorem_1, (3, 1)),
    Row("Zig-Zag, Theorem 17", "zigzag", "rademacher", lambda d: d, theory.theorem_17, (0, 0)),
)
