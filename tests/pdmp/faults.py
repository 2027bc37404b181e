"""Faulty samplers beyond those of `calibration.mixing`, and samplers that a third party might write."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs
from verisamp_langevin.kinetic import BAOAB
from verisamp_pdmp import BPS, PDMP, RHMC


@dataclass(frozen=True)
class EulerFlow(RHMC):
    """Its integrator is of first order. Symplectic or not, it has a bias of order tau."""

    symplectic: bool = False

    def flow(self, x, v, t, U):
        kicked = v - t * U.beta * U.grad(x)
        return x + t * (kicked if self.symplectic else v), kicked


@dataclass(frozen=True)
class ColdRefreshment(RHMC):
    """Partial refreshment a v + (1 - a^2) z, with no square root (TuringLang/AdvancedHMC.jl#280)."""

    refreshment: str = "ou"

    def refresh(self, v, noise):
        return 0.5 * v + 0.75 * noise.normal(len(v))


@dataclass(frozen=True)
class Hasty(BPS):
    """Its time runs a fifth too fast, and so its law is right."""

    def step(self, state, U, tau, noise):
        moved = super().step(state._replace(t=1.2 * state.t), U, 1.2 * tau, noise)
        return moved._replace(t=np.where(moved.t < 1.2 * tau, moved.t / 1.2, tau))


@dataclass(frozen=True)
class StartsAtRest(BAOAB):
    def init(self, x, U, noise):
        return super().init(x, U, noise)._replace(v=0 * x)


@vs.sampler(dynamics="kinetic")
@dataclass(frozen=True)
class NamesItGamma:
    """Correct, but its friction goes by another name."""

    gamma: float = 1.0

    def init(self, x, U, noise):
        return BAOAB(self.gamma).init(x, U, noise)

    def step(self, state, U, tau, noise):
        return BAOAB(self.gamma).step(state, U, tau, noise)


@dataclass(frozen=True)
class Halves(PDMP):
    """Correct: the example of docs/pdmp.md."""

    def forces(self, x, U):
        first = np.arange(U.dim) < U.dim // 2
        return U.beta * U.grad(x) * np.stack([first, ~first])


@vs.sampler(dynamics="pdmp")
@dataclass(frozen=True)
class Telegraph:
    """Correct on the standard Gaussian: Zig-Zag on a line, written without the engine."""

    def init(self, x, U, noise):
        return {"x": x, "v": np.where(noise.uniform(1) < 0.5, -1.0, 1.0), "t": 0.0}

    def step(self, state, U, tau, noise):
        x, v, left = state["x"], state["v"], tau - state["t"]
        wait = np.sqrt(np.maximum(x @ v, 0) ** 2 + 2 * noise.exponential()) - x @ v
        if wait < left:
            return {"x": x + wait * v, "v": -v, "t": state["t"] + wait}
        return {"x": x + left * v, "v": v, "t": tau}
