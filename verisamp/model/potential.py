"""Targets: the law with density proportional to exp(-beta U)."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from verisamp.errors import InputError, Unsupported
from verisamp.theory.process import Regularity
from verisamp.trace import Function, is_traced
from verisamp.trace.enclosure import enclose

from . import energy, survey
from .line import Line
from .naming import address_of, name_of, summary_of
from .plane import Plane

MAX_DIM = 100_000

Draws = Callable[[np.random.Generator, int], np.ndarray]
Flow = Callable[[Any, float], Any]


class Quadratic(NamedTuple):
    """U is half the sum of `curvatures` times the squares of `along_axes(x - centre)`, plus a constant."""

    centre: np.ndarray
    curvatures: np.ndarray
    axes: np.ndarray | None  # one a column, or None for the coordinates

    def along_axes(self, x: Any) -> Any:
        return x if self.axes is None else x @ self.axes

    def from_axes(self, y: Any) -> Any:
        return y if self.axes is None else self.axes @ y


@dataclass(frozen=True, eq=False)
class Potential:
    """A target. `vs.potential` makes one from a function, and describes the optional fields."""

    name: str
    function: Callable[[Any], Any]
    dim: int = 1
    beta: float = 1.0
    gradient: Callable[[Any], Any] | None = None
    support: tuple[Any, Any] | None = None
    draws: Draws | None = None
    drift_map: Flow | None = None
    exact_flow: Flow | None = None
    curvature: tuple[float, float] | None = None
    periodic: bool = False
    forces: Callable[[Any], Any] | None = None
    regularity: Regularity | None = None
    factor: Potential | None = None
    rotated: bool = False
    summary: str = field(default="", repr=False)
    spec: str = field(default="", repr=False)  # finds it again from a command line, if anything does

    def __post_init__(self) -> None:
        check_dim(self.dim)
        if not (isinstance(self.beta, numbers.Real) and 0 < self.beta < math.inf):
            raise InputError(f"beta must be positive and finite, not {self.beta!r}")
        if not np.all(np.less(*self.bounds)):
            raise InputError(f"the support of {self.name} is empty: {self.support}")
        if self.periodic and not np.isfinite(self.bounds).all():
            raise InputError(f"{self.name} is periodic, so its support must be one period, as in support=(0, 1)")

    def value(self, x: Any) -> Any:
        """U at one point, with shape (d,), or at a batch, with shape (..., d). Infinite off the support."""
        return self._evaluate(self.graphs.value, x)

    __call__ = value

    def grad(self, x: Any) -> Any:
        """The gradient of U, at one point or at a batch."""
        return self._evaluate(self.graphs.grad, x)

    def _evaluate(self, function: Function, x: Any) -> Any:
        if self.dim == 1 and np.ndim(x) == 0:
            return self._evaluate(function, np.reshape(x, 1)).reshape(())[()]
        if np.shape(x)[-1:] != (self.dim,):
            raise ValueError(f"U takes points of shape ({self.dim},), but got shape {np.shape(x)}")
        if is_traced(x):
            return function(x) if np.ndim(x) == 1 else np.stack([self._evaluate(function, row) for row in x])
        result = function.batch(np.reshape(x, (-1, self.dim)))
        return result.reshape(np.shape(x)[:-1] + result.shape[1:])[()]

    @cached_property
    def jax(self) -> Callable[[Any], Any]:
        """U as a JAX function of one point. Use it with JAX's 64-bit mode on."""
        return self.graphs.jax()

    @cached_property
    def graphs(self) -> energy.Graphs:
        return energy.graphs(self.name, self.function, self.gradient, self.dim, self.support and self.bounds)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value of each coordinate."""
        try:
            low, high = self.support or (None, None)
            ends = -np.inf if low is None else low, np.inf if high is None else high
            low, high = (np.broadcast_to(np.asarray(end, float), self.dim) for end in ends)
        except (TypeError, ValueError):
            raise InputError(f"support must be (low, high), each a number or {self.dim} of them") from None
        return low, high

    @property
    def has_walls(self) -> bool:
        return not self.periodic and bool(np.isfinite(self.bounds).any())

    def wrap(self, x: Any) -> Any:
        """On a torus, the same point within the support. Elsewhere, x itself."""
        low, high = self.bounds
        return np.clip(low + (x - low) % (high - low), low, high) if self.periodic else x

    @cached_property
    def quadratic(self) -> Quadratic | None:
        """The principal axes, if the target is a Gaussian. That is read from the graph of its gradient."""
        zero = np.zeros(self.dim)
        if np.isfinite(self.bounds).any() or not self.graphs.grad.compilable:
            return None
        line = enclose(lambda t, x, v: self.grad(x + t * v), zero, zero)
        if not line.exact:
            return None
        pull, diagonal = line(1.0, zero, zero + 1)
        probe = np.random.default_rng(0).normal(size=self.dim)
        if np.allclose(line(1.0, zero, probe)[1], diagonal * probe, rtol=1e-12, atol=0):
            return Quadratic(-pull / diagonal, diagonal, None)
        curvatures, axes = np.linalg.eigh([line(1.0, zero, unit)[1] for unit in np.eye(self.dim)])
        return Quadratic(-axes @ (pull @ axes / curvatures), curvatures, axes)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """-beta U on a batch, with no mass where U is NaN."""
        values = -self.beta * self.value(x)
        return np.where(np.isnan(values), -np.inf, values)

    @cached_property
    def table(self) -> Line | Plane:
        """The density, tabulated. Raises `Unsupported` where that cannot be done."""
        if self.dim > 2:
            raise Unsupported(f"a grid reaches two dimensions, and {self.name} has {self.dim}")
        return Line.of(self) if self.dim == 1 else Plane.of(self)

    @cached_property
    def has_draws(self) -> bool:
        try:
            return self.draws is not None or self.table is not None
        except Unsupported:
            return False

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Exact, independent draws, with shape (count, d). See `has_draws`."""
        return np.reshape((self.draws or self.table.draw)(rng, count), (count, self.dim))

    @cached_property
    def probes(self) -> np.ndarray:
        """A few dozen points where the mass is. Finding them refuses a target that is ill-defined."""
        return survey.probes(self)


def check_dim(dim: Any) -> None:
    if not (isinstance(dim, numbers.Integral) and 1 <= int(dim) <= MAX_DIM):
        raise InputError(f"the dimension must be a whole number from 1 to {MAX_DIM}, not {dim!r}")


@overload
def potential(function: Callable[[Any], Any], /, **options: Any) -> Potential: ...
@overload
def potential(**options: Any) -> Callable[[Callable[[Any], Any]], Potential]: ...
def potential(
    function: Callable[[Any], Any] | None = None,
    /,
    *,
    grad: Callable[[Any], Any] | None = None,
    log_density: bool = False,
    name: str | None = None,
    **fields: Any,
) -> Any:
    """Declare `function(x)`, for x of shape (dim,), the potential U of a target.

    dim, beta     the dimension and the inverse temperature; both are 1 by default
    grad          its gradient, which is checked; derived if left out
    log_density   if true, `function` and `grad` are those of -U
    support       (low, high): a box outside which there is no mass
    draws         `(rng, count) -> (count, dim)`, exact; tabulated in one and two dimensions if left out
    drift_map     `(x, t) -> x`, following dx/dt = -grad U to second order; splittings prefer it to Heun's
    exact_flow    the same, without error
    curvature     (m, L) with m <= Hessian <= L everywhere
    periodic      if true, U repeats itself and `support` is one period: the target lives on a torus
    forces        `x -> (K, dim)`, the gradients of terms that add up to U; a local sampler bounces on each
    regularity    a `vs.Regularity`, for the hypocoercivity bounds; derived where possible if left out
    factor        a one-dimensional target, if U is its sum over the coordinates, which may be `rotated` first
    """

    def signed(code: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return (lambda x: -1 * code(x)) if log_density else code

    def declare(function: Callable[[Any], Any]) -> Potential:
        described: dict[str, Any] = {"summary": summary_of(function), "spec": address_of(function) or name_of(function)}
        described |= fields
        return Potential(name or name_of(function), signed(function), gradient=grad and signed(grad), **described)

    return declare if function is None else declare(function)
