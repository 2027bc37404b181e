"""What a step's transition operator says about rates, with no sampling error."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from verisamp.laws.diffusion import diffuse
from verisamp.laws.grid import Unresolved, touches_wall
from verisamp.laws.operator import Operator
from verisamp.laws.resolve import Problem
from verisamp.model.law import Law
from verisamp.registry import registry

_MAX_NODES = {1: 700, 2: 60_000}
_SOUGHT, _USABLE = 2e-5, 3e-3  # relative differences between the gaps on two grids
_SPILL = 1e-8
_NIL = 1e-9  # a W1 error this small, beside the target's spread, is rounding


def kernel_gap(problem: Problem, tau: float, precise: bool = True) -> tuple[float, float]:
    """-log |second eigenvalue| / tau, and its error. Raises `Unresolved` or `Unsupported` if there is none to give.

    For an even U and an increasing drift map, this is the exact rate at which mirrored chains meet.
    """
    sought = _SOUGHT if precise else _USABLE
    rate, error = _settled(problem, tau, lambda operator: np.array([_gap_per_step(operator) / tau]), sought, _USABLE)
    return float(rate[0]), float(error * rate[0])


def is_cheap(problem: Problem, tau: float) -> bool:
    """In the plane, noise in the middle of a step takes so many quadrature nodes that chains are quicker."""
    if problem.U.dim == 1:
        return True
    probe = problem.probe(tau)
    return not probe.accepts and not any(outcome.inner for outcome in probe.outcomes(smooth_nodes=2))


def _gap_per_step(operator: Operator) -> float:
    grid = operator.grid
    if grid.dim == 1:
        values = np.linalg.eigvals(operator.matrix)
    else:
        step = LinearOperator((grid.size,) * 2, lambda m: operator.apply(m.reshape(grid.counts)).ravel(), dtype=float)
        try:
            values = eigs(step, 2, v0=np.random.default_rng(0).random(grid.size), ncv=60, tol=1e-10, maxiter=60)[0]
        except ArpackError:
            return math.nan
    second, first = np.sort(np.abs(values))[-2:]
    # A chain that loses mass quickly is unstable, and one that all but keeps two masses is lost in rounding.
    return (
        math.log(first / second)
        if abs(1 - first) < 0.01 * (first - second) and 0 < second < first - 1e-11
        else math.nan
    )


@dataclass(frozen=True)
class ErrorInTime:
    """W1 between a sampler's law and the diffusion's at some `times`, in units of the target's spread."""

    problem: Problem
    times: Sequence[float]
    _truths: dict[tuple[int, ...], list[Law]] = field(default_factory=dict)

    def at(self, tau: float) -> np.ndarray:
        """The times must be multiples of the first, and that of tau."""
        w1, start = registry().metrics["w1"], self.problem.start

        def errors(operator: Operator) -> np.ndarray:
            grid, U = operator.grid, self.problem.U
            if grid.counts not in self._truths:
                multiples = [round(t / self.times[0]) for t in self.times]
                self._truths[grid.counts] = diffuse(U, grid, grid.start(start), self.times[0], multiples)
            mass, found = grid.start(start).mass, []
            for span, truth in zip(np.diff([0, *self.times]), self._truths[grid.counts], strict=True):
                mass = operator.evolve(mass, round(span / tau))
                found.append(w1(Law(grid.axes, mass), truth) if abs(1 - mass.sum()) < 1e-6 else math.nan)
            return np.maximum(found / np.sqrt(grid.target(U).variance()), _NIL)

        return _settled(self.problem, tau, errors, 0.02, 0.02)[0]

    @staticmethod
    def nil(errors: np.ndarray) -> bool:
        return bool(errors.max() < 100 * _NIL)


def _settled(
    problem: Problem, tau: float, measure: Callable[[Operator], np.ndarray], sought: float, usable: float
) -> tuple[np.ndarray, float]:
    """Positive numbers from finer and wider grids, and how far the last two grids differ, relative to the largest."""
    grid, U = problem.grid, problem.U
    values, error = np.full(1, math.nan), math.nan
    with np.errstate(all="ignore"):
        probe = problem.probe(tau)
        while grid.size <= _MAX_NODES[grid.dim] and not error <= sought:
            try:
                operator = problem.operator(probe, grid)
            except Unresolved:
                if error <= usable:
                    break
                raise
            # The grid is periodic, so a large step that reaches its rim would come in at the other side.
            spilling = (grid.rim(operator.evolve(grid.target(U).mass, 3)) > _SPILL) & (not touches_wall(U))
            coarse, values = values, measure(operator)
            error = float(np.abs(values - coarse).max() / values.max())
            grid = grid.refined(U, spilling)
    if not error <= usable:
        raise Unresolved("finer and wider grids do not agree on it")
    return values, error
