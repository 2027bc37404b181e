"""Scenarios for `contracts`, and the samplers that they need."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs
from calibration import Scenario
from verisamp_langevin import RSLMC


@dataclass(frozen=True)
class Mistimed:
    """RSLMC that advances time by `clock` times tau. Its law is right."""

    clock: float = 0.5

    def step(self, x, U, tau, noise):
        return RSLMC().step(x, U, self.clock * tau, noise)


@vs.black_box(dynamics="overdamped")
@dataclass(frozen=True)
class Boxed:
    """LMC with its own generator, which it seeds so that runs from different starts share no noise."""

    clock: float = 1.0
    heat: float = 0.0  # added to its temperature

    def __call__(self, x, U, tau, steps, seed):
        rng, t = np.random.default_rng([seed, *x[0].view(np.uint64)]), self.clock * tau
        for _ in range(steps):
            x = x - t * U.grad(x) + np.sqrt(2 * t * (1 + self.heat) / U.beta) * rng.standard_normal(x.shape)
        return x


SAMPLED = {"method": "sampled"}
EULER = -np.log(1 - 0.1) / 0.1  # LMC's rate on the standard Gaussian at tau = 0.1, the default step there

# Leimkuhler-Matthews is conjugate to the step x - tau grad U(x + kick / 2) + kick. This is that kernel's gap.
AVERAGED = 1.60834
ROTATED, WIDE = "logcosh:d=3,rotated=true", {"margin": 0.1}

SCENARIOS = [
    Scenario("reflection", "rslmc, double well, sampled", "rslmc", "double-well", "contracts", True, 0.7538, SAMPLED),
    Scenario("reflection", "rslmc, logcosh", "rslmc", "logcosh", "contracts", True, 1.5330, {"tau": 0.05}, brief=True),
    Scenario("reflection", "clock 10% fast", Mistimed(1.1), "logcosh", "contracts", False),
    Scenario("reflection", "clock 10% slow, sampled", Mistimed(0.9), "double-well", "contracts", False, None, SAMPLED),
    Scenario("synchronous", "Leimkuhler-Matthews", "leimkuhler-matthews", "logcosh", "contracts", True, AVERAGED),
    Scenario("simulated diffusion", "lmc, d = 3", "lmc", ROTATED, "contracts"),
    Scenario("simulated diffusion", "clock 10% fast", Mistimed(1.1), ROTATED, "contracts", False),
    Scenario("relaxation", "black-box LMC, Gaussian", Boxed(), "gaussian", "contracts", True, EULER, WIDE),
    Scenario("relaxation", "black box, clock 20% slow", Boxed(0.8), "gaussian", "contracts", False, None, WIDE),
    Scenario("stated rate", "rslmc, at its gap", "rslmc", "double-well", "contracts=0.75", True, 0.7538, WIDE),
    Scenario("stated rate", "rslmc, at its gap", "rslmc", "double-well", "contracts=0.75", True, 0.7538, brief=True),
    Scenario("stated rate", "10% above the gap", "rslmc", "double-well", "contracts=0.84", False, None, SAMPLED),
    Scenario("stated rate", "10% above the tails' rate", "rslmc", "logcosh", "contracts=1.11", False),
]
