"""Scenarios for sampled orders and for `invariant`."""

import math
from dataclasses import dataclass

import numpy as np

import verisamp as vs
from calibration import Scenario
from verisamp_langevin import MALA, RSLMC, LeimkuhlerMatthews

from .contraction import Boxed


@dataclass(frozen=True)
class Heated:
    """A sampler of the target at the temperature 1 + heat tau^power, so that its bias has a term of that order."""

    inner: object
    heat: float
    power: float = 1.0

    def init(self, x, U, noise):
        return self.inner.init(x, U, noise) if hasattr(self.inner, "init") else x

    def step(self, state, U, tau, noise):
        scale = math.sqrt(1 + self.heat * tau**self.power)
        return self.inner.step(state, U, tau, vs.Noise.given(scale * noise.normal(U.dim), noise.uniform(1)))


@vs.black_box
@dataclass(frozen=True)
class Metropolis:
    """Random-walk Metropolis with its own generator, for the target with `heat` times its variance added."""

    heat: float = 0.0

    def __call__(self, x, U, tau, steps, seed):
        rng, here = np.random.default_rng(seed), U.log_density(x)
        for _ in range(steps):
            y = x + math.sqrt(2 * tau) * rng.standard_normal(x.shape)
            moves = ((there := U.log_density(y)) - here) / (1 + self.heat) > -rng.standard_exponential(len(x))
            x, here = np.where(moves[:, None], y, x), np.where(moves, there, here)
        return x


@dataclass(frozen=True)
class WarmMALA(MALA):
    """MALA for the target at the temperature 1 + heat."""

    heat: float = 0.0

    def init(self, x, U, noise):
        here = super().init(x, U, noise)
        return here._replace(value=here.value / (1 + self.heat))


def _rows(method, label, sampler, target, claim, fault, faulty, **options):
    covers = 1.0 if claim == "strong=1" else 0.0
    return [
        Scenario(method, label, sampler, target, claim, True, covers, options),
        Scenario(method, fault, faulty, target, claim, False, None, options),
    ]


# On the standard Gaussian, a variance that is too high by e is a bias of 0.69 e, and the unit of tau is 1. So
# this much heat is twice the margin. A stiffer target has a shorter unit, and needs more in proportion.
def _twice(margin, curvature=1.0):
    return 2 * margin * curvature / 0.69


SAMPLED = {"method": "sampled"}
WIDE = 0.06  # a margin for the methods that take seconds at the default one

SCENARIOS = [
    *_rows("one-step defect", "rslmc, `weak=2`, rotated, d = 3", "rslmc", "logcosh:d=3,rotated=true", "weak=2",
           "first-order heat", Heated(RSLMC(), _twice(0.015, 1.6))),
    Scenario("one-step defect", "rslmc, `kl=4`, double well", "rslmc", "double-well", "kl=4", True, 0.0, SAMPLED),
    *_rows("one-step defect", "black-box LMC, `weak=1`", Boxed(), "gaussian", "weak=1",
           "black box, order 0", Metropolis(_twice(0.03)), margin=0.03),
    *_rows("coupled time averages", "Leimkuhler-Matthews, `weak=2`", "leimkuhler-matthews", "logcosh", "weak=2",
           "first-order heat", Heated(LeimkuhlerMatthews(), _twice(WIDE, 1.6)), margin=WIDE),
    *_rows("reference scheme", "rslmc, `weak=2@1`", "rslmc", "logcosh", "weak=2@1",
           "first-order heat", Heated(RSLMC(), _twice(0.015, 1.6)), **SAMPLED),
    *_rows("strong order", "lmc, `strong=1`", "lmc", "logcosh", "strong=1",
           "order 0.8", Heated(RSLMC(), 4.0, 0.8)),
    *_rows("paired changes", "mala, skewed", "mala", "skewed", "invariant",
           "too warm", WarmMALA(_twice(0.05))),
    *_rows("paired changes", "black box, walls", Metropolis(), "truncated:d=2", "invariant",
           "black box, too warm", Metropolis(1.0)),
]  # fmt: skip
