"""Solves for a law on finer and wider grids until two in a row agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.chain import Chain
from verisamp.model.law import Law
from verisamp.model.metric import Metric
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.model.start import Start

from .accept import AcceptReject
from .diffusion import diffuse
from .grid import Accuracy, Grid, Unresolved, touches_wall
from .operator import Operator, Smooth
from .outcomes import NotANumber, Probe

T = TypeVar("T")

MAX_STEPS = 10**9
_EXTRA_GRIDS = {1: 2, 2: 1}  # to try for a metric that has not settled although the law has


@dataclass(frozen=True, eq=False)
class Solution:
    """A law's masses less the truth's, on one grid. `escaped` leaves the box: in a step, or by the horizon."""

    bias: np.ndarray
    truth: Law
    escaped: float
    _distances: dict[str, float] = field(default_factory=dict)

    @cached_property
    def law(self) -> Law:
        """Negative masses reveal the noise. In the tails, where it would swamp KL, a bias that small is dropped."""
        truth = self.truth.mass
        noise = min(-4 * (truth + self.bias).min(), 1e-4 * np.abs(self.bias).max())
        bias = np.where((np.abs(self.bias) < noise) & (truth < 1e3 * noise), 0, self.bias)
        return Law(self.truth.axes, np.maximum(truth + bias, 0))

    def distance(self, metric: Metric) -> float:
        if metric.name not in self._distances:
            self._distances[metric.name] = metric(self.law, self.truth)
        return self._distances[metric.name]

    @property
    def size(self) -> float:
        """Total variation, summed over the nodes."""
        return float(np.abs(self.bias).sum() / 2)

    def bias_on(self, other: Law) -> np.ndarray:
        """The bias as masses on another grid, by band-limited interpolation."""
        bias = self.bias
        for axis, (old, new) in enumerate(zip(self.law.axes, other.axes, strict=True)):
            weights = (
                np.sinc((new[:, None] - old) / self.law.spacing[axis]) * ((old[0] <= new) & (new <= old[-1]))[:, None]
            )
            bias = np.moveaxis(np.tensordot(weights, bias, (1, axis)), 0, axis)
        return bias * math.prod(other.spacing / self.law.spacing)


@dataclass(frozen=True, eq=False)
class Resolution:
    """The outcome at one step size. Without `fine` the law is unresolved, and `problem` says why.

    `error` is the total variation between the last two grids' biases. `distances` has only metrics that agreed.
    """

    tau: float
    fine: Solution | None = None
    error: float = math.nan
    distances: dict[str, float] = field(default_factory=dict)
    exact: bool = False
    problem: str | None = None
    not_a_number: bool = False

    @property
    def escaped(self) -> float | None:
        return None if self.fine is None else self.fine.escaped


@dataclass(frozen=True, eq=False)
class Problem:
    """A sampler's stationary law or, with a `horizon`, its law after ceil(horizon / tau) steps from `start`."""

    sampler: Sampler
    U: Potential
    horizon: float | None = None
    start: Start = field(default_factory=Start)
    against_target: bool = False  # rather than against the diffusion at the same time
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.sampler.dynamics == "pdmp":
            raise Unsupported(f"{self.sampler.name} carries a velocity, which a grid cannot hold")
        if self.horizon is not None and not self.against_target and self.sampler.dynamics != "overdamped":
            raise Unsupported(
                f"{self.sampler.name} does not declare overdamped dynamics, so its law at a time has no truth"
            )

    @cached_property
    def grid(self) -> Grid:
        return Grid.holding(self.U, None if self.horizon is None else self.start)

    @property
    def workers(self) -> int | None:
        """How many step sizes to solve at once. Only in 2-D does most of the work leave the interpreter."""
        return 1 if self.U.dim == 1 or self.U.graphs.obstacle else None

    def probe(self, tau: float) -> Probe:
        return self._once(tau, lambda: Probe(Chain(self.sampler, self.U, tau), self.grid.box))

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def operator(self, probe: Probe, grid: Grid) -> Operator:
        if touches_wall(self.U) and not (probe.accepts and self.horizon is None):
            raise Unsupported(f"{self.U.name} has mass at a wall, where a grid cannot resolve a law")
        return AcceptReject(probe, grid) if probe.accepts else Smooth(probe, grid)

    def resolve(self, tau: float, metrics: Sequence[Metric] = ()) -> Resolution:
        try:
            with np.errstate(all="ignore"):
                return self._refine(self.probe(tau), metrics)
        except Unresolved as problem:
            return Resolution(tau, problem=str(problem), not_a_number=isinstance(problem, NotANumber))

    def _refine(self, probe: Probe, metrics: Sequence[Metric]) -> Resolution:
        tau, accuracy = probe.chain.tau, self.grid.accuracy
        best, extra, errors = None, _EXTRA_GRIDS[self.U.dim], []
        for coarse, fine in self._pairs(probe):
            if max(fine.size, 1e-3 * coarse.size) < accuracy.rounding:
                return Resolution(tau, fine, fine.size, {metric.name: 0.0 for metric in metrics}, exact=True)
            errors.append(float(np.abs(fine.bias - coarse.bias_on(fine.law)).sum() / 2))
            if errors[-1] < 10 * accuracy.agreement * fine.size:
                agreed = {m.name: value for m in metrics if (value := _agreed(m, coarse, fine, accuracy)) is not None}
                best, extra = Resolution(tau, fine, errors[-1], agreed), extra - 1
                if len(agreed) == len(metrics) or extra < 0:
                    break
            elif len(errors) > 2 and errors[-1] > errors[-3] / accuracy.growth**4:
                break  # for a smooth law, the error falls far faster
        if best is None:
            raise Unresolved("finer grids do not agree on it; it may not be smooth, or its bias is lost in rounding")
        return best

    def _pairs(self, probe: Probe) -> Iterator[tuple[Solution, Solution]]:
        """Solutions on successive grids, of which the finer holds all but a negligible part of the mass."""
        grid, coarse, walled, escaping = self.grid, None, touches_wall(self.U), False
        while grid.size <= grid.accuracy.max_nodes:
            fine = self._once((probe.chain.tau, grid.level), partial(self._solve, probe, grid))
            negligible = 1e-3 * grid.accuracy.agreement * fine.size
            spilling = (grid.rim(fine.law.mass) > negligible + 1e-14) & (not walled)
            escaping = fine.escaped > negligible + 1e-13
            if coarse is not None and not escaping and not spilling.any():
                yield coarse, fine
            elif coarse is not None and escaping and grid.level > 2 and fine.escaped > coarse.escaped / 10:
                break
            coarse, grid = fine, grid.refined(self.U, spilling if spilling.any() else np.full((2, 1), escaping))
        if escaping:
            when = "at each step, so it may have no stationary law" if self.horizon is None else "by the horizon"
            raise Unresolved(f"a mass of {fine.escaped:.0e} escapes to far beyond the target {when}")

    def _solve(self, probe: Probe, grid: Grid) -> Solution:
        operator, truth, tau = self.operator(probe, grid), grid.target(self.U), probe.chain.tau
        if self.horizon is None:
            # Grids start from different guesses, so that they disagree if the chain remembers where it began.
            tilt = np.tanh((grid.nodes - truth.mean()) / np.sqrt(truth.variance()) + 0.5) @ [1.0, 0.6][: grid.dim]
            mass = operator.stationary(grid.law(self.U.log_density(grid.nodes) + (-1) ** grid.level * 1e-3 * tilt).mass)
            escaped = abs(mass.sum() - operator.apply(mass).sum())
        else:
            if (steps := math.ceil(self.horizon / tau * (1 - 1e-12))) > MAX_STEPS:
                raise Unresolved(f"it takes over {MAX_STEPS} steps to reach the horizon")
            start = grid.start(self.start)
            mass = operator.evolve(start.mass, steps)
            escaped = max(abs(1 - mass.sum()) - 4e-16 * steps, 0)
            if not self.against_target:
                key = grid.box.tobytes(), grid.counts, steps * tau
                (truth,) = self._once(key, partial(diffuse, self.U, grid, start, steps * tau))
        if not (np.isfinite(mass).all() and mass.sum() > 0):
            raise Unresolved("all the mass leaves every box; the step is unstable")
        return Solution(mass / mass.sum() - truth.mass, truth, float(escaped))


def _agreed(metric: Metric, coarse: Solution, fine: Solution, accuracy: Accuracy) -> float | None:
    """The distance if both grids give it. It is 0 if the metric is blind to this bias, as by a symmetry."""
    first, second = coarse.distance(metric), fine.distance(metric)
    if abs(second) < min(10 * accuracy.rounding, 1e-4 * fine.size) ** metric.power:
        return 0.0
    return second if abs(first - second) <= accuracy.agreement * second < math.inf else None
