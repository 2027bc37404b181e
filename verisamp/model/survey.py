"""A first look at a target: where its mass is, whether that is finite, and whether its gradient is right."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from verisamp.errors import InputError, blaming

if TYPE_CHECKING:
    from .potential import Potential

_PROBES = 32
_MAX_RAYS = 64


def probes(U: Potential) -> np.ndarray:
    rng = np.random.default_rng(0)
    if U.has_draws:
        with blaming(f"drawing from {U.name}"):
            points = U.draw(rng, _PROBES)
    else:
        mode, scales = find_mode(U)
        points = mode + scales * rng.standard_normal((_PROBES, U.dim))
        low, high = U.bounds  # reflected in the walls, since the mode may lie on one
        points = np.clip(2 * np.clip(points, low, high) - points, low, high)
        for _ in range(60):
            outside = ~np.isfinite(U.value(points))
            points[outside] = (points[outside] + mode) / 2
    if U.gradient is not None:
        centre = np.median(points, axis=0)
        _require_right_gradient(U, np.concatenate([points, centre + 3 * (points - centre)]), points.std(axis=0))
    return points


def find_mode(U: Potential) -> tuple[np.ndarray, np.ndarray]:
    """A minimum of U, and for each axis a distance from it over which beta U rises by about 1/2."""
    from scipy.optimize import minimize

    low, high = U.bounds
    guesses = np.clip(np.random.default_rng(0).normal(size=(64, U.dim)) * np.logspace(-2, 2, 64)[:, None], low, high)
    if np.all(np.isfinite(high - low)):
        guesses[0] = (low + high) / 2
    guesses = np.concatenate([guesses, np.abs(guesses)])
    logs = U.log_density(guesses)
    if not np.isfinite(logs).any():
        raise InputError(f"the target {U.name} cannot be normalised: no point was found where U is finite")
    start = guesses[np.argmax(np.where(np.isfinite(logs), logs, -np.inf))]
    with np.errstate(all="ignore"):
        found = minimize(
            lambda x: min(-U.log_density(x), 1e100),
            start,
            jac=lambda x: np.nan_to_num(U.beta * U.grad(x)),
            method="L-BFGS-B",
            bounds=np.transpose(U.bounds),
        )
    mode = found.x if np.isfinite(U.value(found.x)) else start
    axes = np.eye(min(U.dim, _MAX_RAYS), U.dim)
    _require_growth(U, mode, np.concatenate([axes, _soft_directions(U, mode)]))
    return mode, np.resize(np.maximum(_reach(U, mode, axes), _reach(U, mode, -axes)), U.dim)


def _rise(U: Potential, mode: np.ndarray, directions: np.ndarray, distance: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        return U.log_density(mode) - U.log_density(mode + distance * directions)


def _reach(U: Potential, mode: np.ndarray, directions: np.ndarray) -> np.ndarray:
    distances = 2.0 ** np.arange(-30, 40)
    risen = np.array([_rise(U, mode, directions, distance) > 0.5 for distance in distances])
    return distances[np.argmax(risen, axis=0)] * 0.75


def _soft_directions(U: Potential, mode: np.ndarray) -> np.ndarray:
    """Where a flat or falling ray is likeliest: the way that the search went, and the Hessian's axes."""
    directions = [mode / (np.linalg.norm(mode) or 1.0), *np.random.default_rng(0).normal(size=(8, U.dim))]
    if U.dim <= 1000:
        steps = 1e-4 * np.eye(U.dim)
        hessian = np.nan_to_num(U.grad(mode + steps) - U.grad(mode - steps), posinf=0, neginf=0)
        directions += list(np.linalg.eigh(hessian + hessian.T)[1].T[:8])
    return np.array([direction for direction in directions if direction.any()])


def _require_growth(U: Potential, mode: np.ndarray, directions: np.ndarray) -> None:
    directions = np.concatenate([directions, -directions])
    near, far, farthest = (_rise(U, mode, directions, distance) for distance in (1e3, 1e6, 1e9))
    # A rise to -inf is taken for overflow in the code, unless U was falling before it.
    level = np.where(np.isneginf(far), near, np.where(np.isneginf(farthest), far, farthest)) < 0.5
    level |= (np.abs(near) < 1e-6) & (np.abs(far) < 1e-3)
    if level.any():
        ray = np.array2string(directions[np.argmax(level)] + 0.0, precision=2, threshold=8, separator=", ")
        raise InputError(f"the target {U.name} cannot be normalised: U does not grow in the direction {ray}")
    if np.all(np.isfinite(farthest)) and np.all(farthest - far <= (U.dim + 1e-6) * np.log(1e3)):
        raise InputError(f"the target {U.name} cannot be normalised: beta U grows no faster than d log|x|")


def _slopes(U: Potential, points: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change in U along each step, by central differences, and a bound on its error."""
    with np.errstate(all="ignore"):
        near, wide = ((U.value(points + k * steps) - U.value(points - k * steps)) / (2 * k) for k in (1, 2))
        return near, 10 * np.abs(near - wide) + 1e-13 * (1 + np.abs(U.value(points)))


def _require_right_gradient(U: Potential, points: np.ndarray, scales: np.ndarray) -> None:
    steps = 1e-5 * scales * np.random.default_rng(1).standard_normal(points.shape)
    slopes, error = _slopes(U, points, steps)
    terms = U.grad(points) * steps
    with np.errstate(invalid="ignore"):
        agrees = np.abs(terms.sum(axis=1) - slopes) <= error + 1e-6 * np.abs(terms).sum(axis=1)
    wrong = np.isfinite(error) & ~agrees
    if wrong.any():
        point = points[np.argmax(wrong)]
        count = min(U.dim, 1000)
        expected = _slopes(U, point, 1e-5 * scales * np.eye(count, U.dim))[0] / (1e-5 * scales[:count])
        k = int(np.argmax(np.abs(np.nan_to_num(U.grad(point)[:count] - expected, nan=np.inf)) * scales[:count]))
        raise InputError(
            f"the gradient of {U.name} is wrong: at x = {np.array2string(point, precision=3, threshold=8)} it gives "
            f"dU/dx{k + 1} = {U.grad(point)[k]:.6g}, but U changes by {expected[k]:.6g}. Mend it, or leave grad= out"
        )
