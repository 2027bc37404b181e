import math
from dataclasses import dataclass
from functools import partial

import numpy as np

import verisamp as vs

from .harmonic import Curved, oscillate


@vs.sampler(name="boomerang", claims=["invariant", "mixes"])
@dataclass(frozen=True)
class Boomerang(Curved):
    """Hamiltonian BPS: ellipses of the Gaussian N(0, 1/precision), which bounce off the rest of the force.

    Bierkens, Grazzi, Kamatani and Roberts, "The Boomerang sampler".
    """

    precision: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.precision < math.inf:
            raise vs.InputError(f"precision must be positive and finite, not {self.precision}")

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        return (U.beta * U.grad(x) - self.precision * x)[None]

    def flow(self, x: vs.Array, v: vs.Array, t: vs.Array, U: vs.Potential) -> tuple[vs.Array, vs.Array]:
        return oscillate(x, v, t, math.sqrt(self.precision))

    def process(self, U: vs.Potential) -> vs.Process:
        if U.periodic:
            raise vs.Unsupported(f"{U.name} is periodic, and the Gaussian that the Boomerang follows is not")
        gaussian = U.quadratic
        if gaussian and not gaussian.centre.any() and np.all(U.beta * gaussian.curvatures == self.precision):
            return self.declare("none" if self.rate == "canonical" else partial(self.forces, U=U), sum_a=0.0)
        # If the Hessian is at least m > 0, then m |x| <= |grad U(x)| + |grad U(0)|.
        m = gaussian.curvatures.min() if gaussian else U.curvature[0] if U.curvature else 0.0
        ratio = self.precision / (U.beta * m) if m > 0 else math.inf
        at_origin = U.beta * np.linalg.norm(U.grad(np.zeros(U.dim)))
        return self.declare(partial(self.forces, U=U), sum_a=max(1 + ratio, ratio * max(at_origin, 1.0)))
