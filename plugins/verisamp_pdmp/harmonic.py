"""What the samplers with curved paths share."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs

from .engine import PDMP, State


def oscillate(x: vs.Array, v: vs.Array, t: vs.Array, frequency: vs.Array) -> tuple[vs.Array, vs.Array]:
    """The exact flow of dx/dt = v, dv/dt = -frequency^2 x."""
    cos, sin = np.cos(frequency * t), np.sin(frequency * t)
    return x * cos + v * (sin / frequency), v * cos - x * (sin * frequency)


@dataclass(frozen=True)
class Curved(PDMP):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.velocity != "gaussian":
            raise vs.InputError("a force that bends the path needs velocity=gaussian")

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> State:
        if U.has_walls:
            raise vs.Unsupported(f"{U.name} has walls, which only a sampler with straight paths can bounce off")
        return super().init(x, U, noise)
