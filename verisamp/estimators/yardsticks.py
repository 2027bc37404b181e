"""The host's own second-order steps, against which a sampler is run on the same Brownian path."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.chain import Chain
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler, part_of, position
from verisamp.trace import Array, Noise


def _overdamped(x: Array, U: Potential, tau: float, noise: Noise) -> Array:
    """Drift, noise, drift, with Heun's map."""

    def drift(x: Array) -> Array:
        slope = U.grad(x)
        return x - tau / 4 * (slope + U.grad(x - tau / 2 * slope))

    return drift(drift(x) + math.sqrt(2 * tau / U.beta) * noise.normal(U.dim))


@dataclass(frozen=True)
class _Kinetic:
    """BAOAB."""

    friction: float

    def init(self, x: Array, U: Potential, noise: Noise) -> dict[str, Array]:
        return {"x": x, "v": noise.normal(U.dim) / math.sqrt(U.beta)}

    def step(self, state: dict[str, Array], U: Potential, tau: float, noise: Noise) -> dict[str, Array]:
        v, decay = state["v"] - tau / 2 * U.grad(state["x"]), math.exp(-self.friction * tau)
        fresh = decay * v + math.sqrt((1 - decay**2) / U.beta) * noise.normal(U.dim)
        x = state["x"] + tau / 2 * (v + fresh)
        return {"x": x, "v": fresh - tau / 2 * U.grad(x)}


def yardstick(sampler: Sampler) -> Sampler:
    """A step of weak order 2 and strong order 1 for the dynamics that the sampler declares."""
    if sampler.dynamics == "overdamped":
        return Sampler("the reference scheme", "", _overdamped)
    if sampler.dynamics == "kinetic" and hasattr(sampler.code, "friction"):
        return Sampler("the reference scheme", "", _Kinetic(sampler.code.friction), dynamics="kinetic")
    raise Unsupported(f"{sampler.name} declares neither overdamped dynamics, nor kinetic ones with a field `friction`")


@dataclass(frozen=True, eq=False)
class Increment:
    """The Brownian increment that a step's normals stand for, as a standard normal vector.

    It is a fixed mixture of blocks of d normals, and so exactly standard whatever the sampler does with them.
    It is `faithful` if the sampler's noise really is that mixture, to leading order.
    """

    weights: np.ndarray
    dim: int
    faithful: bool

    @classmethod
    def of(cls, sampler: Sampler, U: Potential, unit: float) -> "Increment":
        chain = Chain(sampler, U, unit * 2.0**-24)
        if (blocks := chain.step.normals // U.dim) == 0:
            raise Unsupported(f"{sampler.name} draws fewer normals in a step than there are coordinates")
        rng, count = np.random.default_rng(0), len(U.probes)
        state = chain.init.batch(
            U.probes, normals=np.zeros((count, chain.init.normals)), uniforms=np.full((count, chain.init.uniforms), 0.5)
        )
        driven: Callable[[Any], Any] = position if part_of(state, "v") is None else lambda state: part_of(state, "v")
        z, u = rng.standard_normal((count, chain.step.normals)), rng.random((count, chain.step.uniforms))
        change = np.ravel(
            driven(chain.step.batch(state, normals=z, uniforms=u))
            - driven(chain.step.batch(state, normals=-z, uniforms=u))
        )
        design = z[:, : blocks * U.dim].reshape(count, blocks, U.dim).transpose(0, 2, 1).reshape(-1, blocks)
        weights = np.linalg.lstsq(design, np.nan_to_num(change))[0]
        if not weights.any():
            return cls(np.eye(blocks)[0], U.dim, False)
        faithful = np.linalg.norm(design @ weights - change) < 1e-4 * np.linalg.norm(change)
        return cls(weights / np.linalg.norm(weights), U.dim, bool(faithful))

    def __call__(self, normals: Array) -> Array:
        return sum(weight * normals[k * self.dim : (k + 1) * self.dim] for k, weight in enumerate(self.weights))
