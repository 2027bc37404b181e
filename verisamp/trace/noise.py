"""The `noise` argument of a step.

A step sees two numbered sequences, of normals and of uniforms. Whoever runs the step supplies them:
Philox in a simulation, quadrature nodes for a law, another chain's draws in a coupling.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Shape = int | tuple[int, ...]


class Noise:
    """Hands out draws in call order. `source(law, first, count)` returns those with the given numbers."""

    def __init__(self, source: Callable[[str, int, int], Any]) -> None:
        self._source = source
        self.drawn = {"normal": 0, "uniform": 0}

    @classmethod
    def given(cls, normals: Any = (), uniforms: Any = ()) -> Noise:
        """Noise that replays two vectors."""
        vectors = {"normal": normals, "uniform": uniforms}
        return cls(lambda law, first, count: vectors[law][first : first + count])

    def normal(self, size: Shape = ()) -> Any:
        """Standard normal draws: one number, or an array of shape `size`."""
        return self._draw("normal", size)

    def uniform(self, size: Shape = ()) -> Any:
        """Uniform draws on (0, 1)."""
        return self._draw("uniform", size)

    def exponential(self, size: Shape = ()) -> Any:
        """Exponential draws with mean 1."""
        return -np.log(self.uniform(size))

    def coin(self, p: Any = 0.5) -> Any:
        """True with probability `p`; one coin for each element of `p`."""
        return self.uniform(np.shape(p)) < p

    def _draw(self, law: str, size: Shape) -> Any:
        shape = tuple(size) if isinstance(size, tuple | list) else (size,)
        first, count = self.drawn[law], math.prod(shape)
        if count == 0:
            return np.zeros(shape)
        self.drawn[law] += count
        return self._source(law, first, count).reshape(shape).copy()[()]
