"""What a sampler with a velocity says that it simulates, and what the theory needs to know of a target.

The terms are those of Andrieu, Durmus, Nüsken and Roussel, "Hypocoercivity of piecewise deterministic Markov
process-Monte Carlo". The force is the gradient of beta U, split as F_0 + F_1 + ... + F_K, and the generator is

    v . grad_x - m2 F_0 . grad_v + sum over k of phi(v . F_k) (mirror v in F_k - identity) + refreshment.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from verisamp.errors import InputError

FORCES = ("none", "gradient", "coordinates")
VELOCITIES = ("gaussian", "sphere", "rademacher")
REFRESHMENTS = ("full", "ou", "flips")


class RateFunction(NamedTuple):
    """phi(s) - phi(-s) = s, and phi(s) is at most max(s, 0) + phi(0)."""

    phi: Callable[[Any], Any]
    at_zero: float


RATES = {
    "canonical": RateFunction(lambda s: np.where(s > 0, s, 0), 0.0),
    "softplus": RateFunction(lambda s: np.logaddexp(s, 0), math.log(2)),
}


@dataclass(frozen=True, kw_only=True)
class Process:
    """A member of the family. A sampler gives its own by a method `process(U)`.

    forces          what bounces: "none", the whole "gradient", its "coordinates" one by one, or the rows of
                    `forces(x)`, with shape (K, d) or (d,) for a diagonal. The rest, F_0, bends the path
    refresh_rate    the rate at which refreshment damps the velocity, whichever `refreshment` it is
    refresh_growth  c, if that rate at x is refresh_rate (1 + c |force|)
    refreshment     "full" redraws v; "flips" negates each coordinate at half the rate; "ou" is Ornstein-Uhlenbeck
    memory          for "ou", the share of v that each of its jumps keeps; 1 is the limit, a diffusion
    velocity, m2    the law of v, and the mean square of a coordinate
    sum_a           for a function `forces`, the sum of numbers a_k with |F_k| <= a_k (1 + |force|), if known
    exact           false if a step of size tau only approximates the process
    """

    forces: str | Callable[[Any], Any]
    refresh_rate: float = 1.0
    refresh_growth: float = 0.0
    refreshment: str = "full"
    memory: float = 0.0
    velocity: str = "gaussian"
    m2: float = 1.0
    rate: str = "canonical"
    sum_a: float = math.inf
    exact: bool = True

    def __post_init__(self) -> None:
        choices = {"velocity": VELOCITIES, "refreshment": REFRESHMENTS, "rate": tuple(RATES)}
        for name, allowed in (choices | ({} if callable(self.forces) else {"forces": FORCES})).items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")
        for name in ("refresh_rate", "refresh_growth"):
            if not 0 <= getattr(self, name) < math.inf:
                raise InputError(f"{name} must be finite and not negative, not {getattr(self, name)!r}")
        if not (0 < self.m2 < math.inf and 0 <= self.memory <= 1):
            raise InputError("m2 must be positive and finite, and memory from 0 to 1")
        needed = {"ou": "gaussian", "flips": "rademacher"}.get(self.refreshment, self.velocity)
        if self.velocity != needed:
            raise InputError(f"refreshment={self.refreshment} needs velocity={needed}")

    @property
    def straight(self) -> bool:
        """Whether F_0 is known to vanish."""
        return self.forces in ("gradient", "coordinates")

    @property
    def quadratic_damping(self) -> float:
        """The rate at which refreshment damps a quadratic function of v."""
        return self.refresh_rate * (1 + {"full": 0.0, "flips": 1.0, "ou": self.memory}[self.refreshment])

    def quickening(self, force: Any) -> Any:
        """The factor on `refresh_rate` at a point with this force."""
        return 1 + self.refresh_growth * np.linalg.norm(force) if self.refresh_growth else 1

    def turning(self, x: Any, v: Any, force: Any) -> tuple[Any, Any]:
        """At one state: the rate of bounces, and the mean rate of change of v from all but refreshment."""
        phi = RATES[self.rate].phi
        if self.forces == "none":
            return 0, -self.m2 * force
        rows = self.forces(x) if callable(self.forces) else force[None] if self.forces == "gradient" else force
        if rows.ndim == 1:
            return np.sum(phi(v * rows)), -2 * phi(v * rows) * v - self.m2 * (force - rows)
        slopes, squares = rows @ v, np.sum(rows**2, axis=1)
        pushes = np.where(squares > 0, -2 * phi(slopes) * slopes / squares, 0)
        return np.sum(phi(slopes)), pushes @ rows - self.m2 * (force - np.sum(rows, axis=0))


@dataclass(frozen=True, kw_only=True)
class Regularity:
    """Constants of the potential V = beta U at one `beta`. Any valid bound will do, and infinity where none is known.

    C_P          E |grad g|^2 >= C_P Var g for every g: the gap, and not its reciprocal
    c1           the Hessian of V is at least -c1
    c2, varpi    the Laplacian of V is at most c2 d^(1 + varpi) + |grad V|^2 / 2
    c3           the Hessian of V, less its diagonal, is at least -c3
    """

    C_P: float
    c1: float
    c2: float
    varpi: float = 0.0
    c3: float = math.inf
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not all(value >= 0 for value in vars(self).values()):
            raise InputError(f"the constants of a target cannot be negative or NaN: {self}")
