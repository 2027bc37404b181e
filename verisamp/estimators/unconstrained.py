"""A target in coordinates that have no walls: a log beside one wall, and a logit between two."""

from dataclasses import dataclass

import numpy as np

from verisamp.model.potential import Potential
from verisamp.trace import Array


@dataclass(frozen=True, eq=False)
class Unconstrained:
    """Where x has the law U, `free(x)` has the density exp(-V). Each method takes one point, or rows of them."""

    U: Potential

    def free(self, x: Array) -> Array:
        above, below, _ = self._gaps(x)
        return np.where(np.isfinite(self.U.bounds).any(axis=0), np.log(above) - np.log(below), x)

    def confine(self, z: Array) -> Array:
        """The inverse of `free`."""
        if self.U.support is None:
            return z
        has_low, has_high = np.isfinite(self.U.bounds)
        low, high = np.nan_to_num(self.U.bounds, posinf=0, neginf=0)
        with np.errstate(over="ignore"):
            one_sided = np.where(has_low, low + np.exp(z), np.where(has_high, high - np.exp(-z), z))
            return np.where(has_low & has_high, low + (high - low) / (1 + np.exp(-z)), one_sided)

    def value(self, x: Array) -> Array:
        """V at `free(x)`, up to a constant."""
        above, below, _ = self._gaps(x)
        return self.U.beta * self.U.value(x) - np.sum(np.log(above * below), axis=-1)

    def grad(self, x: Array) -> Array:
        """The gradient of V at `free(x)`."""
        above, below, width = self._gaps(x)
        has_low, has_high = np.isfinite(self.U.bounds)
        return (self.U.beta * self.U.grad(x) * above * below + has_high * above - has_low * below) / width

    def _gaps(self, x: Array) -> tuple[Array, Array, np.ndarray]:
        """From the lower wall, to the upper, and between them. Each is 1 where there is no wall."""
        low, high = self.U.bounds
        width = np.where(np.isfinite(high - low), high - low, 1.0)
        if self.U.support is None:
            return width, width, width
        return np.where(np.isfinite(low), x - low, 1.0), np.where(np.isfinite(high), high - x, 1.0), width
