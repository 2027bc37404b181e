"""Scenarios for `mixes`, and the faulty samplers that they need."""

import math
from dataclasses import dataclass, replace

import numpy as np

from calibration import Scenario
from verisamp_langevin.kinetic import BAOAB
from verisamp_pdmp import BPS, RHMC, ZigZag


@dataclass(frozen=True)
class Mistimed:
    """Mixed into a PDMP: its refreshment clock runs at `factor` times the declared rate."""

    factor: float = 0.8

    def refresh_clock(self, x, U):
        return self.factor * super().refresh_clock(x, U)


@dataclass(frozen=True)
class MistimedZigZag(Mistimed, ZigZag):
    pass


@dataclass(frozen=True)
class MistimedBPS(Mistimed, BPS):
    pass


@dataclass(frozen=True)
class MistimedRHMC(Mistimed, RHMC):
    pass


@dataclass(frozen=True)
class WeakBounces(BPS):
    """Reflects with a coefficient below 2 (vandenman/PDMPSamplers.jl#25)."""

    coefficient: float = 1.6

    def bounce(self, x, v, rung, U):
        return v + self.coefficient / 2 * (super().bounce(x, v, rung, U) - v)


@dataclass(frozen=True)
class ForgottenRefreshment(BPS):
    """Inverts the event time without the refreshment rate (vandenman/PDMPSamplers.jl#20)."""

    def envelope(self, state, U):
        return super().envelope(state, U)._replace(floor=np.float64(0))


@dataclass(frozen=True)
class LowBound(ZigZag):
    """Thins under a bound that grows too slowly."""

    factor: float = 0.9

    def envelope(self, state, U):
        envelope = super().envelope(state, U)
        return envelope._replace(growth=self.factor * envelope.growth)


@dataclass(frozen=True)
class MultipliedFriction(BAOAB):
    """Its friction is multiplied by the number of substeps (openmm/openmm#3790)."""

    substeps: float = 2.0

    def O(self, state, U, t, noise):  # noqa: E743
        return BAOAB.O(replace(self, friction=self.substeps * self.friction), state, U, t, noise)


def _false(label: str, sampler: object, target: str = "gaussian:d=2") -> Scenario:
    return Scenario("paths", label, sampler, target, "mixes", true=False)


_SKEWED = "skewed:d=2,rotated=true"

SCENARIOS = [
    Scenario("paths", "Zig-Zag, exact curves", "zigzag", "gaussian", "mixes", covers=1 + 2 * math.sqrt(2 / math.pi)),
    Scenario("paths", "BPS, clocks and bound only", "bps:velocity=sphere", "logcosh", "mixes", brief=True),
    Scenario("paths", "BAOAB, an inexact step", "baoab", "gaussian", "mixes", covers=2.0, brief=True),
    _false("Zig-Zag, refreshment 20% slow", MistimedZigZag(), _SKEWED),
    _false("BPS, refreshment 20% fast", MistimedBPS(factor=1.2)),
    _false("RHMC, refreshment 20% slow", MistimedRHMC()),
    _false("BAOAB, friction 20% high", MultipliedFriction(substeps=1.2)),
    _false("BPS, weak bounces", WeakBounces()),
    _false("BPS, refreshment left out of the event time", ForgottenRefreshment()),
    _false("Zig-Zag, rate bound too low", LowBound()),
    _false("BPS, no refreshment", "bps:refresh_rate=0"),
    _false("RHMC, no refreshment", "rhmc:refresh_rate=0"),
]
