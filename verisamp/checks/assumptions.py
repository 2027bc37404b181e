"""Whether a target and a start meet the assumptions behind the theorems on Langevin samplers.

They are Assumptions 2.1 and 2.2 of Li, Wang and Wang, "Ergodicity and error estimate of laws for a random
splitting Langevin Monte Carlo". Declared curvature bounds are believed. Otherwise the gradient is looked at along
a few paths, which can find a violation but cannot prove that there is none.
"""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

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


class Shape(NamedTuple):
    whole_space: bool
    lipschitz_gradient: bool
    convex_outside_ball: bool
    at_most_quadratic: bool


_shapes: weakref.WeakKeyDictionary[Potential, Shape] = weakref.WeakKeyDictionary()


def assumptions(U: Potential, start: Start | None = None) -> dict[str, Any]:
    """Entries for a result's `details`: each of the `assumptions`, and a `caveat` if one is broken.

    Give the `start` for a claim that depends on it.
    """
    met = shape_of(U)._asdict()
    quadratic = met.pop("at_most_quadratic")
    if start is not None:
        met |= {"start_has_density": start.variance > 0, "start_tails": quadratic or start.variance == 0}
    broken = "; ".join(_FAULTS[name] for name, holds in met.items() if not holds)
    return {"assumptions": met} | ({"caveat": f"the theorems do not cover this case: {broken}"} if broken else {})


def shape_of(U: Potential) -> Shape:
    if U not in _shapes:
        with np.errstate(all="ignore"):
            _shapes[U] = _survey(U)
    return _shapes[U]


def _survey(U: Potential) -> Shape:
    whole = bool(np.isinf(U.bounds).all())
    m, L = U.curvature or (-np.inf, np.inf)
    if m > 0 and np.isfinite(L):
        return Shape(whole, True, True, True)
    centre, spread = np.median(U.probes, axis=0), U.probes.std(axis=0)
    rays = np.vstack([np.eye(1, U.dim), np.random.default_rng(0).standard_normal((int(U.dim > 1), U.dim))])
    rays = np.vstack([rays, -rays]) / np.tile(np.linalg.norm(rays, axis=1), 2)[:, None]

    def outwards(first: float, last: float, points: int) -> np.ndarray:
        return centre + spread * rays[:, None] * np.linspace(first, last, points)[:, None]

    def shell(radius: float) -> tuple[float, float]:
        """A circle crosses any ridge between two modes. Points are as close at any radius, so as to compare."""
        paths = [outwards(radius, radius + _NEAR, 129)]
        if U.dim > 1:
            angles = np.linspace(0, 2 * np.pi, int(8 * radius))[:, None]
            circle = np.cos(angles) * np.eye(1, U.dim) + np.sin(angles) * np.eye(1, U.dim, 1)
            paths.append(centre + spread * radius * circle)
        least, most = np.transpose([_curvatures(U, path) for path in paths])
        return np.fmin.reduce(least), np.fmax.reduce(most)

    # A NaN, as from overflow, fails every comparison below and so is evidence of nothing.
    (near_least, near_most), (far_least, far_most) = shell(_NEAR), shell(_FAR)
    coarse, fine = (_curvatures(U, outwards(-0.3, _NEAR, points))[1] for points in (33, 513))
    steepens = far_most > _GROWTH * max(near_most, fine)
    jumps = fine > 3.5 * coarse
    flattens = far_least <= 1e-6 * coarse or far_least < near_least / _GROWTH
    near_pull, far_pull = (np.fmax.reduce(np.abs(U.grad(outwards(r, r, 1))), None) / r for r in (_NEAR, _FAR))
    lipschitz = np.isfinite(L) if U.curvature else not (steepens or jumps)
    return Shape(
        whole_space=whole and not np.isnan(U.value(outwards(0, _NEAR, 9))).any(),
        lipschitz_gradient=bool(lipschitz),
        convex_outside_ball=m > 0 or not flattens,
        at_most_quadratic=bool(lipschitz or not far_pull > _GROWTH * near_pull),
    )


def _curvatures(U: Potential, paths: np.ndarray) -> tuple[float, float]:
    """Between neighbours on paths (..., points, d): the least secant curvature, and the greatest in size."""
    steps, changes = np.diff(paths, axis=-2), np.diff(U.grad(paths), axis=-2)
    squares = (steps**2).sum(axis=-1)
    along, size = (steps * changes).sum(axis=-1) / squares, np.sqrt((changes**2).sum(axis=-1) / squares)
    return float(np.fmin.reduce(along, None)), float(np.fmax.reduce(size, None))
