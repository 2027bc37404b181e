"""A smooth step as a linear map on the masses at a grid's nodes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab

from .grid import Grid, Unresolved
from .outcomes import NotANumber, Outcome, Probe
from .sources import Sources
from .splines import sharpening, spread

_MAX_SOURCES = 600_000
_MAX_IMAGES = 40_000_000
_MAX_WORK = 2e10  # steps times nodes times the splines that reach a node, for a law at a finite time in 2-D


class Operator(ABC):
    """One step of a chain on a grid. Mass that leaves the box is lost."""

    grid: Grid

    @abstractmethod
    def apply(self, mass: np.ndarray) -> np.ndarray:
        """The masses a step later. Leading axes are a batch."""

    @abstractmethod
    def stationary(self, guess: np.ndarray) -> np.ndarray:
        """The fixed point, with lost mass put back as `guess`. If there are several, it depends on `guess`."""

    @cached_property
    def matrix(self) -> np.ndarray:
        """Row j holds the masses a step after a unit mass at node j. In one dimension only."""
        return self.apply(np.eye(self.grid.size))

    def evolve(self, mass: np.ndarray, steps: int) -> np.ndarray:
        if self.grid.dim == 1 and steps > 4 * self.grid.size:
            return mass @ np.linalg.matrix_power(self.matrix, steps)
        if self.grid.dim == 1 and steps > self.grid.size // 8:
            return reduce(np.matmul, [self.matrix] * steps, mass)
        if steps * self.grid.size * self.grid.accuracy.order**self.grid.dim > _MAX_WORK:
            raise Unresolved(f"{steps} steps on {self.grid.size} nodes would take too long")
        for _ in range(steps):
            mass = self.apply(mass)
        return mass


class Smooth(Operator):
    """For each outcome of the uniforms: blur, push the nodes through the rest of the step, blur again."""

    def __init__(self, probe: Probe, grid: Grid) -> None:
        self.grid = grid
        self._outcomes = probe.outcomes(smooth_nodes=4 + 2 * min(grid.level, 2))
        target = grid.target(probe.chain.U).mass.ravel()
        ends = np.array([probe(grid.nodes, np.zeros(probe.move.normals), o.uniforms) for o in self._outcomes])
        self._sources = Sources(grid, ends, target > grid.accuracy.spectrum * target.max())
        if len(self._sources.nodes) > _MAX_SOURCES:
            raise Unresolved("the step stretches space too much for a grid to follow")
        self._parts, sharpen = [], sharpening(grid)
        made: list[tuple[np.ndarray, Any]] = []
        for outcome in self._outcomes:
            images, weights = _images(probe, grid, self._sources.nodes, outcome)
            # Outcomes often differ only in where the noise goes, and can then share the push.
            push = next((push for known, push in made if np.array_equal(known, images)), None)
            if push is None:
                made.append((images, push := spread(grid, images, weights).T))
            before = grid.blur(outcome.before) if outcome.before.any() else None
            self._parts.append((before, push, outcome.weight * sharpen * grid.blur(outcome.after)))

    def apply(self, mass: np.ndarray) -> np.ndarray:
        grid, total = self.grid, np.zeros(())
        for before, push, after in self._parts:
            blurred = mass if before is None else grid.mass(grid.spectrum(mass) * before)
            total = total + grid.spectrum((push @ self._sources.masses(blurred)).T.reshape(mass.shape)) * after
        return grid.mass(total)

    def stationary(self, guess: np.ndarray) -> np.ndarray:
        grid, size = self.grid, self.grid.size

        def defect(mass: np.ndarray, following: np.ndarray) -> np.ndarray:
            return mass - following + guess * following.sum(axis=tuple(range(-grid.dim, 0)), keepdims=True)

        residual = guess - defect(guess, self.apply(guess))
        if grid.dim == 1:
            try:
                return guess + np.linalg.solve(defect(np.eye(size), self.matrix).T, residual)
            except np.linalg.LinAlgError:
                raise Unresolved("the chain has no single stationary law") from None

        # At a small step the map is mostly the identity plus a slight blur, whose inverse is known.
        covariance = sum(outcome.weight * outcome.covariance for outcome in self._outcomes)
        slowest = np.trace(covariance) / ((grid.nodes - guess.ravel() @ grid.nodes) ** 2).sum(axis=1).dot(guess.ravel())
        if not slowest > 0:
            raise Unresolved("the chain has no single stationary law")
        inverse = 1 / (1 - grid.blur(np.asarray(covariance)) + 4 * slowest)
        inverse[0, 0] = 1

        def precondition(vector: np.ndarray) -> np.ndarray:
            return grid.mass(grid.spectrum(vector.reshape(grid.counts)) * inverse)

        def product(vector: np.ndarray) -> np.ndarray:
            mass = precondition(vector)
            return defect(mass, self.apply(mass)).ravel()

        tolerance = max(1e-11 * min(slowest, 1), 1e-15) * np.linalg.norm(guess)
        system = LinearOperator((size, size), product, dtype=float)
        scale = np.linalg.norm(residual) + tolerance
        solution, failed = bicgstab(system, residual.ravel() / scale, rtol=0, atol=tolerance / scale, maxiter=400)
        if failed:
            raise Unresolved("the solver did not converge; the chain may have no single stationary law")
        return guess + scale * precondition(solution)


def _images(probe: Probe, grid: Grid, sources: np.ndarray, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Where each source goes at each node of the inner normals, and the weights of those."""
    draws, weights = np.zeros((1, probe.move.normals)), np.ones(1)
    for k, gain in zip(outcome.inner, outcome.gains.T, strict=True):
        # The trapezoidal rule must integrate the finest wave that the grid holds, stretched by the gain.
        spacing = 2 * math.pi / (1.5 * math.pi * float((gain / grid.spacing).max()) + 8)
        reach = int(math.sqrt(2 * grid.accuracy.depth) / spacing)
        if (2 * reach + 1) * len(draws) * len(sources) > _MAX_IMAGES:
            raise Unresolved("its noise needs too many quadrature nodes at this step size")
        nodes = spacing * np.arange(-reach, reach + 1)
        draws = (draws[:, None] + nodes[:, None] * np.eye(probe.move.normals)[k]).reshape(-1, draws.shape[1])
        draws = draws[(draws**2).sum(axis=1) <= 2 * grid.accuracy.depth]
        weights = np.exp(-(draws**2).sum(axis=1) / 2)
    images = probe(sources[:, None], draws, outcome.uniforms)
    # Overflow, far out and at a large step, is escape. A NaN where the chain does go is a fault.
    if (broken := np.isnan(images).any(axis=2) @ weights / weights.sum()).any():
        density = probe.chain.U.log_density(sources)
        if (lost := broken * np.exp(density - density.max())).max() > 1e-12:
            raise NotANumber(f"the step returns NaN from x = {np.array2string(sources[lost.argmax()], precision=3)}")
    return images, weights / weights.sum()
