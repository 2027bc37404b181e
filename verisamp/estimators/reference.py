"""Draws from a target that has no exact ones, by preconditioned HMC and never by the sampler under test."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from verisamp.engine import Engine, Seed
from verisamp.errors import Unsupported
from verisamp.model.potential import Potential
from verisamp.trace import Array, Noise, Program

_PILOTS = 1024
_ROUNDS = 12
_LEAPS = 4
_MAX_DENSE = 200  # above this dimension the preconditioner is diagonal
_FORGOTTEN = 1e-3  # the correlation with its start at which a chain counts as a fresh draw

_tuned: weakref.WeakKeyDictionary[Potential, Reference] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Reference:
    """HMC in the coordinates `root^-1 x`, from the `pilots`. After `iterations` it has forgotten them."""

    U: Potential
    root: np.ndarray
    step: float
    pilots: np.ndarray
    iterations: int = _LEAPS * 2

    @classmethod
    def of(cls, U: Potential, engine: Engine) -> Reference:
        if U not in _tuned:
            _tuned[U] = _tune(U, engine)
        return _tuned[U]

    def draw(self, count: int, seed: Seed, engine: Engine) -> np.ndarray:
        return self.advance(self.pilots[np.arange(count) % len(self.pilots)], seed, engine)[0]

    def advance(self, starts: np.ndarray, seed: Seed, engine: Engine) -> tuple[np.ndarray, float]:
        """The chains' ends, and the share of proposals that were accepted."""
        U, root = self.U, self.root

        def times(matrix: np.ndarray, v: Array) -> Array:
            return matrix @ v if matrix.ndim == 2 else matrix * v

        def point(x: Array) -> tuple[Array, Array, Array]:
            return x, U.beta * U.value(x), times(U.beta * root.T, U.grad(x))

        def step(state: Array, noise: Noise) -> Array:
            here, accepted = state
            size, first = self.step * (0.5 + noise.uniform()), noise.normal(U.dim)
            there, p = here, first
            for _ in range(_LEAPS):
                p = p - size / 2 * there[2]
                there = point(there[0] + size * times(root, p))
                p = p - size / 2 * there[2]
            if there[1] - here[1] + (p @ p - first @ first) / 2 < noise.exponential():
                return there, accepted + 1
            return state

        program = Program(lambda x, noise: (point(x), 0), step, lambda state: np.append(state[0][0], state[1]))
        ends = engine.run(program, starts, len(starts), self.iterations, ("reference", seed))
        return ends[:, :-1], float(ends[:, -1].mean() / self.iterations)


def _tune(U: Potential, engine: Engine) -> Reference:
    """Fit the preconditioner and the step to an ensemble as it spreads, then see how fast it forgets."""
    dense = U.dim <= _MAX_DENSE
    pilots = U.probes[np.arange(_PILOTS) % len(U.probes)]
    root, step = _inverse_root(U, dense), U.dim**-0.25
    for round_ in range(_ROUNDS):
        pilots, acceptance = Reference(U, root, step, pilots).advance(pilots, round_, engine)
        step *= np.exp(np.clip(2 * (acceptance - 0.85), -1.5, 0.3))
        if round_ >= 2 and acceptance > 0.3:
            root = np.linalg.cholesky(np.atleast_2d(np.cov(pilots.T))) if dense else pilots.std(axis=0)

    moved, iterations = pilots, 0
    while iterations < 400:
        moved, _ = Reference(U, root, step, moved, 2).advance(moved, ("forgetting", iterations), engine)
        iterations += 2
        memory = _correlations(_summaries(U, pilots), _summaries(U, moved)).max()
        if memory < 0.2:  # still far above the noise of 1,024 pairs, and so a usable rate
            return Reference(U, root, step, moved, int(np.ceil(iterations * np.log(_FORGOTTEN) / np.log(0.2))))
    raise Unsupported(f"{U.name} has no exact draws, and HMC does not mix on it well enough to stand in for them")


def _inverse_root(U: Potential, dense: bool) -> np.ndarray:
    """A first preconditioner: from the Hessian among the probes, if that is positive definite."""
    spread = U.probes.std(axis=0)
    if not dense:
        return spread
    centre, steps = np.median(U.probes, axis=0), np.diag(1e-3 * spread)
    hessian = np.nan_to_num(U.beta * (U.grad(centre + steps) - U.grad(centre - steps)) * spread / 2e-3)
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return spread[:, None] * axes / np.sqrt(np.maximum(curvatures, 1e-8)) if curvatures[0] > 0 else np.diag(spread)


def _summaries(U: Potential, x: np.ndarray) -> np.ndarray:
    return np.column_stack([x, np.abs(x - np.median(x, axis=0)), U.value(x)])


def _correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    return np.abs((a * b).sum(axis=0)) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0) + 1e-300)
