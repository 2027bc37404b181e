"""Draws from a target that has no exact ones, by preconditioned HMC and never by the sampler under test."""

from __future__ import annotations

import math
import weakref
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from verisamp.engine import Engine, Seed, generator
from verisamp.errors import Unsupported
from verisamp.model.potential import Potential
from verisamp.stats.batches import block_means, witness
from verisamp.stats.estimates import Estimates
from verisamp.trace import Array, Noise, Program

from .stein import Residuals, has_cliff
from .unconstrained import Unconstrained

_ENSEMBLE = 1024  # chains that tune it
_PILOTS = 4096
_ROUNDS = 12
_LEAPS = 4
_REJECTED = 0.13
_MAX_DENSE = 200  # above this dimension the preconditioner is diagonal
_MAX_MEMORY = 200  # iterations
_MEASURABLE = 0.2  # a correlation that is still far above the ensemble's noise, and so gives a rate
_FORGOTTEN = 1e-3  # the correlation with its start at which a chain counts as a fresh draw
_SHORT = 1 / 8  # the share of steps that are far shorter than the rest, for where the target is stiff
_REFUSAL = 1e-3  # the chance that right draws are taken for wrong ones

_tuned: weakref.WeakKeyDictionary[Potential, Reference] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Reference:
    """HMC in the coordinates `root^-1 free(x)`, from the `pilots`. After `iterations` it has forgotten them."""

    target: Unconstrained
    root: np.ndarray
    step: float
    pilots: np.ndarray
    iterations: int = 8

    @classmethod
    def of(cls, U: Potential, engine: Engine) -> Reference:
        """Raises `Unsupported` if its draws cannot be trusted."""
        if U not in _tuned:
            _tuned[U] = _vetted(_timed(_adapted(Unconstrained(U), engine), engine), engine)
        return _tuned[U]

    def draw(self, count: int, seed: Seed, engine: Engine) -> np.ndarray:
        return self.advance(self.pilots[np.arange(count) % len(self.pilots)], seed, engine)[0]

    def advance(self, starts: np.ndarray, seed: Seed, engine: Engine) -> tuple[np.ndarray, float]:
        """The chains' ends, and the share of proposals that were accepted."""
        target, root = self.target, self.root

        def times(matrix: np.ndarray, v: Array) -> Array:
            return matrix @ v if matrix.ndim == 2 else matrix * v

        def point(z: Array) -> tuple[Array, Array, Array]:
            x = target.confine(z)
            return z, target.value(x), times(root.T, target.grad(x))

        def step(state: Array, noise: Noise) -> Array:
            (here, accepted), u, first = state, noise.uniform(), noise.normal(target.U.dim)
            size = self.step * np.where(u < _SHORT, np.exp(-1 - 4 * u / _SHORT), 0.4 + u)
            there, p = here, first
            for _ in range(_LEAPS):
                p = p - size / 2 * there[2]
                there = point(there[0] + size * times(root, p))
                p = p - size / 2 * there[2]
            if there[1] - here[1] + (p @ p - first @ first) / 2 < noise.exponential():
                return there, accepted + 1
            return state

        program = Program(lambda z, noise: (point(z), 0), step, lambda state: np.append(state[0][0], state[1]))
        ends = engine.run(program, target.free(starts), len(starts), self.iterations, ("reference", seed))
        return target.confine(ends[:, :-1]), float(ends[:, -1].mean() / self.iterations)


def _adapted(target: Unconstrained, engine: Engine) -> Reference:
    """Fit the preconditioner and the step to an ensemble as it spreads."""
    U, rng = target.U, generator(("reference", "culling"))
    probes = U.probes + 1e-3 * (U.probes.mean(axis=0) - U.probes)  # off the walls
    hmc = Reference(target, _first_root(target, probes), U.dim**-0.25, np.resize(probes, (_ENSEMBLE, U.dim)))
    for round_ in range(_ROUNDS):
        x, acceptance = hmc.advance(hmc.pilots, round_, engine)
        root = hmc.root
        if round_ >= 2 and acceptance > 0.3:
            # A chain that began far out in a stiff tail would take for ever to come in.
            energies = target.value(x)
            lost = energies > np.median(energies) + 8 * (U.dim**0.5 + 1)
            x[lost] = rng.choice(x[~lost], lost.sum())
            root = _root(target.free(x))
        growth = min((_REJECTED / max(1 - acceptance, 1e-9)) ** 0.4, 2)  # rejections grow at least as the step squared
        hmc = Reference(target, root, hmc.step * growth, x)
    return hmc


def _timed(hmc: Reference, engine: Engine) -> Reference:
    """With as many iterations as it takes to forget, by the rate at which it begins to."""
    first, x, iterations = _scores(hmc.target, hmc.pilots), hmc.pilots, 0
    while iterations < _MAX_MEMORY:
        leg = replace(hmc, iterations=1 + iterations // 8)
        x, iterations = leg.advance(x, ("forgetting", iterations), engine)[0], iterations + leg.iterations
        if (memory := np.abs((first * _scores(hmc.target, x)).mean(axis=0)).max()) < _MEASURABLE:
            forgotten = iterations * math.log(_FORGOTTEN, max(memory, _MEASURABLE / 2))
            return replace(hmc, pilots=x, iterations=math.ceil(forgotten))
    raise _refusal(hmc.target.U, "it mixes too slowly")


def _vetted(hmc: Reference, engine: Engine) -> Reference:
    """With new pilots that satisfy Stein's identity. Wrong draws would make a right sampler look wrong."""
    U = hmc.target.U
    x = hmc.draw(_PILOTS, ("vetting",), engine)
    residuals = Residuals.of(U, hmc.pilots)
    place = witness(Estimates.of(block_means(residuals.batch, x, blocks=256)), _REFUSAL)
    if place is not None and not has_cliff(U, x):
        raise _refusal(U, f"it gets {residuals.name(*place)} wrong")
    return replace(hmc, pilots=x)


def _refusal(U: Potential, cause: str) -> Unsupported:
    return Unsupported(
        f"{U.name} has no exact draws, and HMC cannot stand in for them, because {cause}; "
        "reparameterise the target, or give it draws="
    )


def _first_root(target: Unconstrained, probes: np.ndarray) -> np.ndarray:
    """From the Hessian among the probes, if that is positive definite."""
    z = target.free(probes)
    spread = z.std(axis=0)
    if target.U.dim > _MAX_DENSE:
        return spread
    centre, steps = np.median(z, axis=0), np.diag(1e-3 * spread)
    change = target.grad(target.confine(centre + steps)) - target.grad(target.confine(centre - steps))
    hessian = np.nan_to_num(change * spread / 2e-3)
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return spread[:, None] * axes / np.sqrt(np.maximum(curvatures, 1e-8)) if curvatures[0] > 0 else np.diag(spread)


def _root(z: np.ndarray) -> np.ndarray:
    """A square root of the covariance, or of its diagonal."""
    spread = z.std(axis=0)
    if z.shape[1] > _MAX_DENSE:
        return spread
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(z.T)))
    return spread[:, None] * axes * np.sqrt(np.maximum(variances, 1e-14))


def _scores(target: Unconstrained, x: np.ndarray) -> np.ndarray:
    """The normal scores of each coordinate and of the energy, and their squares, with mean 0 and variance 1."""
    ranks = np.column_stack([x, target.value(x)]).argsort(axis=0).argsort(axis=0)
    scores = ndtri((ranks + 0.5) / len(x))
    return np.hstack([scores, (scores**2 - 1) / math.sqrt(2)])
