"""The two halves of the Langevin diffusion, each followed for a time t."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import verisamp as vs


def kick(U: vs.Potential, t: float, noise: vs.Noise) -> vs.Array:
    """The Brownian increment sqrt(2 t / beta) z."""
    return np.sqrt(2 * t / U.beta) * noise.normal(U.dim)


def heun(x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
    slope = U.grad(x)
    return x - t / 2 * (slope + U.grad(x - t * slope))


def midpoint(x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
    return x - t * U.grad(x - t / 2 * U.grad(x))


def rk4(x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
    k1 = U.grad(x)
    k2 = U.grad(x - t / 2 * k1)
    k3 = U.grad(x - t / 2 * k2)
    k4 = U.grad(x - t * k3)
    return x - t / 6 * (k1 + 2 * (k2 + k3) + k4)


def exact(x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
    if U.exact_flow is None:
        raise vs.Unsupported(f"flow=exact needs a target that supplies its exact flow, and {U.name} does not")
    return U.exact_flow(x, t)


def auto(x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
    """The target's own map if it supplies one, and else Heun's."""
    return heun(x, U, t) if U.drift_map is None else U.drift_map(x, t)


DRIFTS: dict[str, Callable[[vs.Array, vs.Potential, float], vs.Array]] = {
    flow.__name__: flow for flow in (auto, heun, midpoint, rk4, exact)
}


@dataclass(frozen=True)
class Splitting:
    """What the splitting schemes share: `flow` names the map that follows dx/dt = -grad U."""

    flow: str = "auto"

    def __post_init__(self) -> None:
        if self.flow not in DRIFTS:
            raise vs.InputError(f"flow must be one of {', '.join(DRIFTS)}, not {self.flow!r}")

    def drift(self, x: vs.Array, U: vs.Potential, t: float) -> vs.Array:
        return vs.merged(DRIFTS[self.flow], x, U, t)


@dataclass(frozen=True)
class OrderedSplitting(Splitting):
    """A splitting that always begins with the same half: `first` is "drift" or "noise"."""

    first: str = "drift"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.first not in ("drift", "noise"):
            raise vs.InputError(f"first must be drift or noise, not {self.first!r}")
