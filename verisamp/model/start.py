"""Where chains begin."""

import math
import numbers
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.errors import InputError

from .potential import Draws, Potential


@dataclass(frozen=True)
class Start:
    """A normal law with this mean and variance in each coordinate, folded into the target's support."""

    mean: float = 1.0
    variance: float = 0.25

    def __post_init__(self) -> None:
        if not (math.isfinite(self.mean) and 0 <= self.variance < math.inf):
            raise InputError("a start needs a finite mean, and a variance that is finite and not negative")

    @classmethod
    def parse(cls, start: Any) -> "Start":
        """From None, a pair, or text: `MEAN,VARIANCE` or `N(MEAN,VARIANCE)`. One number is a point."""
        if start is None or isinstance(start, Start):
            return start or cls()
        parts = re.sub(r"^\s*N\((.*)\)\s*$", r"\1", start).split(",") if isinstance(start, str) else start
        try:
            mean, variance = (start, 0) if isinstance(start, numbers.Real) else [*parts, 0][: max(2, len(parts))]
            mean, variance = float(mean), float(variance)
        except (TypeError, ValueError):
            raise InputError(f"a start is written MEAN,VARIANCE, as in 1,0.25, not {start!r}") from None
        return cls(mean, variance)

    def __str__(self) -> str:
        return f"{self.mean:.12g},{self.variance:.12g}"

    def draws(self, U: Potential) -> Draws:
        def draw(rng: np.random.Generator, count: int) -> np.ndarray:
            x = rng.normal(self.mean, math.sqrt(self.variance), (count, U.dim))
            if U.support is None:
                return x
            low, high = U.bounds
            x = np.where(x < low, 2 * low - x, np.where(x > high, 2 * high - x, x))
            return np.where((low <= x) & (x <= high), x, U.probes[0])

        return draw
