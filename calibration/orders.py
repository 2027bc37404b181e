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


def _twice(margin, curvature=1.0):
    """The heat that makes a bias of twice the margin.

    On a Gaussian, a variance that is too high by e is a bias of 0.69 e, and tau is measured in 1 / curvature.
    """
    return 2 * margin * curvature / 0.69


def _true(method, label, sampler, target, claim, /, brief=False, **options):
    return Scenario(
        method, f"{label}, `{claim}`", sampler, target, claim, True, float("strong" in claim), options, brief
    )


def _false(method, label, sampler, target, claim, /, **options):
    return Scenario(method, f"{label}, `{claim}`", sampler, target, claim, False, None, options)


DEFECT, BOX, AVERAGES, HORIZON = "one-step defect", "black-box defect", "coupled time averages", "reference scheme"
ROTATED = "logcosh:d=3,rotated=true"
WIDE = 0.06  # a margin for the methods that take seconds at the default one

SCENARIOS = [
    _true(DEFECT, "rslmc, double well", "rslmc", "double-well", "kl=4", method="sampled"),
    _true(DEFECT, "rslmc, rotated, d = 3", "rslmc", ROTATED, "weak=2", brief=True),
    _false(DEFECT, "first-order heat", Heated(RSLMC(), _twice(0.015, 1.6)), ROTATED, "weak=2"),
    _true(BOX, "LMC, Gaussian", Boxed(), "gaussian", "weak=1", margin=WIDE),
    _true(BOX, "LMC, Gaussian", Boxed(), "gaussian", "weak=1", brief=True),
    _false(BOX, "too warm", Boxed(heat=_twice(WIDE)), "gaussian", "weak=1", margin=WIDE),
    _true(AVERAGES, "Leimkuhler-Matthews", "leimkuhler-matthews", "logcosh", "weak=2", margin=WIDE),
    _true(AVERAGES, "Leimkuhler-Matthews", "leimkuhler-matthews", "logcosh", "weak=2", brief=True),
    _false(
        AVERAGES, "first-order heat", Heated(LeimkuhlerMatthews(), _twice(WIDE, 1.6)), "logcosh", "weak=2", margin=WIDE
    ),
    _true(HORIZON, "rslmc, logcosh", "rslmc", "logcosh", "weak=2@1", method="sampled", margin=WIDE),
    _true(HORIZON, "rslmc, logcosh", "rslmc", "logcosh", "weak=2@1", brief=True, method="sampled"),
    _false(
        HORIZON,
        "first-order heat",
        Heated(RSLMC(), _twice(WIDE, 1.7)),
        "logcosh",
        "weak=2@1",
        method="sampled",
        margin=WIDE,
    ),
    _true("strong order", "lmc, logcosh", "lmc", "logcosh", "strong=1"),
    _false("strong order", "order 0.7", Heated(RSLMC(), 4.0, 0.7), "logcosh", "strong=1"),
    _true("paired changes", "black-box Metropolis", Metropolis(), "gaussian", "invariant"),
    _true("paired changes", "mala, skewed", "mala", "skewed", "invariant", brief=True),
    _false("paired changes", "black box, too warm", Metropolis(_twice(0.05)), "gaussian", "invariant"),
    _false("paired changes", "mala, too warm", WarmMALA(_twice(0.05)), "skewed", "invariant"),
]
