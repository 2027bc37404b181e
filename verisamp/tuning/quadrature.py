"""Distances and burn-ins from the sampler's law on a grid, in one and two dimensions."""

import math
from functools import cached_property

import numpy as np

from verisamp.checks.case import Case
from verisamp.errors import Unsupported
from verisamp.laws.grid import Grid, Unresolved
from verisamp.laws.operator import Operator
from verisamp.laws.resolve import MAX_STEPS, Problem, Solution
from verisamp.model.metric import Metric

from .gauge import Gauge, Trial, rounded

_SAFETY = 10  # times the difference that two grids may have, and times the rounding level
_SETTLED = 0.5  # of the room between the bound and the goal


class Quadrature(Gauge):
    method = "exact"

    def __init__(self, case: Case, metric: Metric) -> None:
        self.problem = Problem(case.sampler, case.U)
        self.precision = 0.01 if self.problem.grid.dim == 1 else 0.05
        super().__init__(case, metric)
        try:
            with np.errstate(all="ignore"):
                self.problem.operator(self.problem.probe(self.pace.unit / 4), self.problem.grid)
        except Unresolved:
            pass  # another step may do; only `Unsupported` rules the method out

    @property
    def distance(self) -> str:
        meaning = f" ({self.metric.summary.rstrip('.')})" if self.metric.summary else ""
        return f"{self.metric.name} of the whole law from the target{meaning}."

    @property
    def basis(self) -> str:
        return "There is no sampling error: the law is computed by quadrature, on grids that must agree."

    def affords(self, tau: float, effort: int) -> bool:
        return self.case.can_afford()

    def _measure(self, tau: float, effort: int) -> Trial:
        resolution, accuracy = self.problem.resolve(tau, [self.metric]), self.problem.grid.accuracy
        if (value := resolution.distances.get(self.metric.name)) is None:
            return Trial(
                tau, note=resolution.problem or f"grids do not agree on {self.metric.name}; it may be infinite"
            )
        spread = max(1.0, float(self.case.population.pilot.std(axis=0).max()))
        floor = (_SAFETY * accuracy.rounding * spread) ** self.metric.power
        return Trial(tau, value, value * (1 + _SAFETY * accuracy.agreement) + floor)

    def tolerances(self) -> list[float]:
        """The distances of the target from itself, tilted by 10%, 1% and so on."""
        grid, U = self.problem.grid, self.case.U
        truth = grid.target(U)
        tilt = np.tanh((grid.nodes - truth.mean()) / np.sqrt(truth.variance())).sum(axis=1)
        tilted = (grid.law(U.log_density(grid.nodes) + 2 * 10.0**-k * tilt) for k in range(1, 6 - grid.dim))
        return [rounded(value, 1) for law in tilted if 0 < (value := self.metric(law, truth)) < math.inf]

    @cached_property
    def _transient(self) -> Problem:
        return Problem(self.case.sampler, self.case.U, 1.0, self.case.settings.start, against_target=True)

    def burn_in(self, trial: Trial, goal: float) -> int:
        grid = self._transient.grid
        while (grid := grid.refined(self.case.U, np.full((2, 1), grid.level > 0))).size <= grid.accuracy.max_nodes:
            try:
                with np.errstate(all="ignore"):
                    operator = self._transient.operator(self._transient.probe(trial.tau), grid)
                    if (steps := self._arrival(operator, grid, trial, goal)) is not None:
                        return steps
            except Unresolved as problem:
                raise Unsupported(str(problem)) from None
        raise Unsupported("the law from this start does not settle on any grid")

    def _arrival(self, operator: Operator, grid: Grid, trial: Trial, goal: float) -> int | None:
        """None if, on this grid, the law does not come to the distance that the trial found.

        The start's error can cancel the bias in passing, so the first step within the goal need not be the answer.
        """
        truth, mass = grid.target(self.case.U), grid.start(self.case.settings.start).mass
        room, steps, arrival = _SETTLED * (goal - trial.estimate), 0, 0
        while steps < MAX_STEPS:
            if self.overdue:
                raise Unsupported(f"the budget ran out after {steps} steps on the grid")
            # Mass that has left the box is counted against the law, by not normalising it.
            distance = Solution(mass - truth.mass, truth, 0.0).distance(self.metric)
            if steps > 1.5 * arrival and abs(distance - trial.estimate) <= room:
                return arrival
            stride = 1 + steps // 32
            before, mass, steps = mass, operator.evolve(mass, stride), steps + stride
            arrival = arrival if distance <= goal else steps
            stalled = np.abs(mass / mass.sum() - before / before.sum()).sum() < 1e-13 * stride
            if not mass.sum() > 0.99 or (stalled and abs(distance - trial.estimate) > room):
                return None
        return None
