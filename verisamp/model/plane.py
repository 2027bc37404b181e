"""A two-dimensional density on a grid that holds its mass, with exact draws by rejection."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from verisamp.errors import Unsupported

from .law import nodes_of
from .survey import find_mode

if TYPE_CHECKING:
    from .potential import Potential

_DEPTH = 40  # the grid covers all log densities within this much of the greatest
_NODES = 257
_HEADROOM = 0.25  # the envelope's margin, in log density, over the values at a cell's corners


@dataclass(frozen=True, eq=False)
class Plane:
    axes: tuple[np.ndarray, ...]
    logs: np.ndarray
    log_density: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def of(cls, U: Potential) -> Plane:
        if U.draws is None:
            mode, scales = find_mode(U)
            box = mode + 64 * np.outer([-1, 1], scales)  # wide, so as to meet other modes
        else:
            draws = U.draw(np.random.default_rng(0), 1000)
            box = np.array([draws.min(axis=0), draws.max(axis=0)])
        for _ in range(30):
            box = np.clip(box, *U.bounds)
            axes = tuple(np.linspace(low, high, _NODES) for low, high in box.T)
            logs = U.log_density(nodes_of(axes)).reshape(_NODES, _NODES)
            plane = cls(axes, np.where(np.isfinite(logs), logs, -np.inf), U.log_density)
            held, extent = plane.box(_DEPTH), box[1] - box[0]
            spills = (held == box) & (box != np.array(U.bounds))
            if spills.any():
                box = box + spills * np.outer([-1, 1], extent / 2)
            elif np.any(held[1] - held[0] < 0.7 * extent):
                box = held + np.outer([-1, 1], (held[1] - held[0]) / 20)
            elif plane._is_resolved():
                return plane
            else:
                break
        raise Unsupported(f"a uniform grid cannot hold {U.name}: its tails are too heavy, or its ridges too narrow")

    def box(self, depth: float) -> np.ndarray:
        """[low corner, high corner], outside which the log density is more than `depth` below its greatest."""
        inside = np.nonzero(self.logs >= self.logs.max() - depth)
        ends = [np.clip([k.min() - 1, k.max() + 1], 0, _NODES - 1) for k in inside]
        return np.array([axis[k] for axis, k in zip(self.axes, ends, strict=True)]).T

    def _is_resolved(self) -> bool:
        """Whether, wherever there is mass, the density cannot rise between nodes by the envelope's headroom."""
        with np.errstate(invalid="ignore"):
            bends = [-np.diff(self.logs, 2, axis=0)[:, 1:-1], -np.diff(self.logs, 2, axis=1)[1:-1]]
        rise = sum(np.where(np.isfinite(bend), np.maximum(bend, 0), 0) for bend in bends) / 8
        mass = np.exp(self.logs - self.logs.max())
        return bool(mass[1:-1, 1:-1][rise > _HEADROOM].sum() < 1e-7 * mass.sum())

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        corners = np.lib.stride_tricks.sliding_window_view(self.logs, (2, 2))
        envelope = corners.max(axis=(2, 3)).ravel() + _HEADROOM
        weights = np.exp(envelope - envelope.max())
        origins = nodes_of(tuple(axis[:-1] for axis in self.axes))
        spacing = [axis[1] - axis[0] for axis in self.axes]
        draws = np.empty((0, 2))
        while len(draws) < count:
            cells = rng.choice(len(weights), 2 * (count - len(draws)) + 16, p=weights / weights.sum())
            points = origins[cells] + rng.random((len(cells), 2)) * spacing
            kept = self.log_density(points) - envelope[cells] > -rng.standard_exponential(len(cells))
            draws = np.concatenate([draws, points[kept]])
        return draws[:count]
