"""The functions of a chain's state whose autocorrelations are measured."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from verisamp.trace import Array

from .paths import Paths

POSITIONAL = ("x", "x^2", "U")  # x is the position along the target's widest axis
# What a process without refreshment may conserve. The spin is x1 v2 - x2 v1.
CONSERVABLE = ("|v|^2", "the Hamiltonian", "the spin")

_TAIL = 5  # standard deviations at which a coordinate is cut, lest a heavy tail leave it without a variance


def observables(paths: Paths) -> Callable[[Array, Array], Array]:
    """`(x, v) ->` the `POSITIONAL` ones, the `CONSERVABLE` ones, then every coordinate."""
    U, pilot = paths.U, paths.population.pilot
    if (gaussian := U.quadratic) is not None:
        centre, cut = gaussian.centre, None
        widest = gaussian.from_axes(1.0 * (np.arange(U.dim) == np.argmin(gaussian.curvatures)))
    else:
        centre = np.median(pilot, axis=0)
        cut = _TAIL * np.median(np.abs(pilot - centre), axis=0) / 0.6745
        widest = _widest_axis(np.clip(pilot - centre, -cut, cut))

    def observe(x: Array, v: Array) -> Array:
        y = x - centre if cut is None else np.clip(x - centre, -cut, cut)
        arm = y if gaussian else x
        along, spin = y @ widest, arm[0] * v[1] - arm[1] * v[0] if U.dim > 1 else 0
        hamiltonian = U.beta * U.value(x) + v @ v / (2 * paths.m2)
        return np.concatenate([np.stack([along, along**2, U.value(x), v @ v, hamiltonian, spin]), y])

    return observe


def _widest_axis(centred: np.ndarray) -> np.ndarray:
    """By power iteration from the widest coordinate. Where it converges slowly, the choice hardly matters."""
    axis = 1.0 * (np.arange(centred.shape[1]) == np.argmax(centred.std(axis=0)))
    for _ in range(12):
        axis = centred @ axis @ centred
        axis /= np.linalg.norm(axis)
    return axis
