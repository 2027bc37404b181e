"""Whether a target and a start meet the assumptions behind the theorems on Langevin samplers.

They are Assumptions 2.1 and 2.2 of Li, Wang and Wang, "Ergodicity and error estimate of laws for a random
splitting Langevin Monte Carlo". Declared curvature bounds are believed. Otherwise the gradient is looked at along
a few paths, which can find a violation but cannot prove that there is none.
"""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from verisamp.model.potential import Potential
from verisamp.model.start import Start

_NEAR, _FAR = 8.0, 64.0  # radii, in spreads of the target
_GROWTH = 2.0  # a curvature that changes by this factor between the two has no limit

_FAULTS = {
    "whole_space": "the target has walls",
    "lipschitz_gradient": "the gradient is not Lipschitz",
    "convex_outside_ball": "U is not strongly convex outside a ball",
    "start_has_density": "the start has no density",
    "start_tails": "the start's tails are heavier than any power of the target's",
}

_found: weakref.WeakKeyDictionary[Potential, tuple[bool, bool, bool, bool]] = weakref.WeakKeyDictionary()


def assumptions(U: Potential, start: Start | None = None) -> dict[str, Any]:
    """Entries for a result's `details`: each of the `assumptions`, and a `caveat` if one is broken.

    Give the `start` for a claim that depends on it.
    """
    if U not in _found:
        with np.errstate(all="ignore"):
            _found[U] = _survey(U)
    whole, lipschitz, convex, quadratic = _found[U]
    met = {"whole_space": whole, "lipschitz_gradient": lipschitz, "convex_outside_ball": convex}
    if start is not None:
        met |= {"start_has_density": start.variance > 0, "start_tails": quadratic or start.variance == 0}
    broken = "; ".join(_FAULTS[name] for name, holds in met.items() if not holds)
    return {"assumptions": met} | ({"caveat": f"the theorems do not cover this case: {broken}"} if broken else {})


def _survey(U: Potential) -> tuple[bool, bool, bool, bool]:
    """Whether U is finite everywhere, has a Lipschitz gradient, is convex far out and grows at most quadratically."""
    whole = bool(np.isinf(U.bounds).all())
    m, L = U.curvature or (-np.inf, np.nan)
    if m > 0 and np.inf > L:
        return whole, True, True, True
    centre, spread = np.median(U.probes, axis=0), U.probes.std(axis=0)
    rays = np.vstack([np.eye(1, U.dim), np.random.default_rng(0).standard_normal((2 * (U.dim > 1), U.dim))])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)

    def curvatures(paths: np.ndarray) -> tuple[float, float]:
        """The least secant curvature and the greatest in size, between neighbours on paths (..., points, d)."""
        x = centre + spread * paths
        steps, changes = np.diff(x, axis=-2), np.diff(U.grad(x), axis=-2)
        squares = (steps**2).sum(axis=-1)
        along, size = (steps * changes).sum(axis=-1) / squares, np.sqrt((changes**2).sum(axis=-1) / squares)
        return float(np.fmin.reduce(along, None)), float(np.fmax.reduce(size, None))

    def through(ends: tuple[float, float], points: int) -> np.ndarray:
        return np.concatenate([rays, -rays])[:, None] * np.linspace(*ends, points)[:, None]

    def shell(radius: float) -> tuple[float, float]:
        """Outwards, and round a circle, which crosses any ridge between two modes. Its points are as close at
        either radius, so a ridge of fixed height looks the same at both."""
        found = [curvatures(through((radius, 2 * radius), 33))]
        if U.dim > 1:
            angles = np.linspace(0, 2 * np.pi, int(8 * radius))[:, None]
            found.append(
                curvatures(radius * (np.cos(angles) * np.eye(1, U.dim) + np.sin(angles) * np.eye(1, U.dim, 1)))
            )
        return float(np.fmin.reduce(found)[0]), float(np.fmax.reduce(found)[1])

    (near_least, near_most), (far_least, far_most) = shell(_NEAR), shell(_FAR)
    coarse, fine = (curvatures(through((0.013 - _NEAR, _NEAR), points))[1] for points in (129, 1025))
    whole = whole and not np.isnan(U.value(centre + spread * through((0, _NEAR), 9))).any()
    lipschitz = np.inf > L if U.curvature else not (far_most > _GROWTH * max(near_most, fine) or fine > 4 * coarse)
    convex = m > 0 or not (far_least <= 1e-6 * coarse or far_least < near_least / _GROWTH)
    outwards = [
        np.fmax.reduce(U.value(centre + spread * through((r, r), 1)) - U.value(centre), None) for r in (_FAR / 4, _FAR)
    ]
    return (
        whole,
        bool(lipschitz),
        bool(convex),
        bool(lipschitz or not outwards[1] > 16 * _GROWTH * outwards[0] or not whole),
    )
