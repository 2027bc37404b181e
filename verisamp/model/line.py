"""A one-dimensional density on adaptive cells, from which draws are exact to about 1e-9."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from verisamp.errors import InputError

if TYPE_CHECKING:
    from .potential import Potential

_DECADES = 60  # the first cells reach from 1e-60 to 1e60, on either side of 0 and of each bound
_GAUSS = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)
_TOLERANCE = 1e-9  # on a cell's mass times the square of the change in the log density across it
_MAX_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Line:
    """Within a cell the density is linear, and rises by `tilt` times its mean from one edge to the other."""

    edges: np.ndarray
    mass: np.ndarray
    tilt: np.ndarray
    log_density: np.ndarray  # at the cells' centres, with a greatest value of 0

    @classmethod
    def of(cls, U: Potential) -> Line:
        (low,), (high,) = U.bounds
        far = np.concatenate([np.logspace(-_DECADES, _DECADES, 2 * _DECADES + 1), np.logspace(-2, 4, 600)])
        centres = [0.0, *(end for end in (low, high) if np.isfinite(end))]
        edges = np.unique(np.clip(np.add.outer(centres, [*-far, 0.0, *far]), low, high))
        for _ in range(80):
            widths = np.diff(edges)
            logs = U.log_density((edges[:-1, None] + widths[:, None] * _GAUSS)[..., None])
            overflowed = np.isposinf(logs).any(axis=1)
            logs[overflowed] = -np.inf
            if not np.isfinite(logs).any():
                raise InputError(f"the target {U.name} cannot be normalised: U is nowhere finite")
            logs -= logs.max()
            mass = widths * np.exp(logs).mean(axis=1)
            mass /= mass.sum()
            coarse = _too_coarse(logs, mass) & (widths > 1e-14 * np.abs(edges[1:])) & (widths > 10.0**-_DECADES)
            if not coarse.any() or len(mass) > _MAX_CELLS:
                break
            edges = np.union1d(edges, edges[:-1][coarse, None] + widths[coarse, None] * [0.25, 0.5, 0.75])
        _require_normalisable(U.name, edges, mass, np.asarray(overflowed))
        left, right = np.exp(logs).T
        tilt = np.clip(2 * np.sqrt(3) * (right - left) / np.maximum(left + right, 1e-300), -1, 1)
        return cls(edges, mass, tilt, logs.max(axis=1))

    def box(self, depth: float) -> np.ndarray:
        """[[low], [high]], outside which the log density is more than `depth` below its greatest."""
        inside = np.flatnonzero(self.log_density > -depth)
        return self.edges[[[inside[0]], [inside[-1] + 1]]]

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        # `multinomial` gives what rounding leaves over to the last cell, so that must not be an empty one.
        shift = int(np.argmax(self.mass)) + 1
        counts = np.roll(rng.multinomial(count, np.roll(self.mass, -shift)), shift)
        cells = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        u = rng.random(count)
        return self.edges[cells] + np.diff(self.edges)[cells] * (u + self.tilt[cells] * u * (1 - u) / 2)


def _too_coarse(logs: np.ndarray, mass: np.ndarray) -> np.ndarray:
    level = np.maximum(logs.max(axis=1), -1e300)
    before, after = np.r_[level[0], level[:-1]], np.r_[level[1:], level[-1]]
    change = np.maximum(np.abs(level - before), np.abs(level - after))
    wanted = mass * np.minimum(change, 1) ** 2 > _TOLERANCE
    # A narrow mode shows only as a peak among far lower neighbours; the box needs the foothills too.
    wanted |= (level > before) & (level >= after) & (level + change > -100) & (change > 1)
    wanted |= (level > -100) & (change > 1) & (np.minimum(before, after) > -1e300)
    return np.convolve(wanted, [1, 1, 1], "same") > 0


def _require_normalisable(name: str, edges: np.ndarray, mass: np.ndarray, overflowed: np.ndarray) -> None:
    """The mass must die away before the last cells, at a singularity, and before U overflows to -inf."""
    size = np.abs(edges[1:] + edges[:-1]) / 2
    extreme = (size > 10.0 ** (_DECADES - 2)) | (size < 10.0 ** (2 - _DECADES))
    extreme |= np.convolve(overflowed, [1, 1, 1], "same") > 0
    if not mass[extreme].sum() < 1e-4:
        where = edges[1:][extreme][np.argmax(mass[extreme])]
        place = "near x = 0" if abs(where) < 1e-9 else f"towards x = {'+' if where > 0 else '-'}inf"
        raise InputError(f"the target {name} cannot be normalised: exp(-beta U) has infinite mass {place}")
