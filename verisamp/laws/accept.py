"""An accept/reject step in one dimension, as a Markov chain on a grid's nodes.

The acceptance probability has a kink, which no fixed rule in the normal integrates well. So the normal is
chosen to put each proposal exactly on a node. A reversible step then has the target's masses as its fixed
point, to rounding, on any grid.
"""

import numpy as np

from verisamp.errors import Unsupported

from .grid import Grid, Unresolved
from .operator import Operator
from .outcomes import GREATEST, LEAST, Probe

_REACH = 13  # standard deviations of the proposal
_MAX_PAIRS = 300_000


class AcceptReject(Operator):
    def __init__(self, probe: Probe, grid: Grid) -> None:
        if (grid.dim, probe.move.normals, probe.move.uniforms) != (1, 1, 1):
            raise Unsupported(
                "quadrature reaches a step that accepts or rejects only in 1-D, on one normal and one uniform"
            )
        self.grid = grid
        (x,), (spacing,) = grid.axes, grid.spacing
        stays = [(probe(probe.x, probe.z, np.array([u])) == probe.x).sum() for u in (LEAST, GREATEST)]

        def step(start: np.ndarray, z: np.ndarray, u: np.ndarray | float) -> np.ndarray:
            """The step, with the uniform turned so that small values accept."""
            u = np.asarray(u) if stays[0] <= stays[1] else np.minimum(1 - np.asarray(u), GREATEST)
            return probe(start[..., None], z[..., None], u[..., None])[..., 0]

        centre, gain = _proposal(x, step(x[:, None], _TRIES, LEAST))
        with np.errstate(all="ignore"):
            draws = (x - centre[:, None]) / gain[:, None]
        source, goal = np.nonzero((np.abs(draws) < _REACH) & ~np.eye(len(x), dtype=bool))
        if len(source) > _MAX_PAIRS:
            raise Unresolved("the kink in its acceptance probability needs too fine a grid")
        start, z = x[source], draws[source, goal]
        first, last = step(start, z, LEAST), step(start, z, GREATEST)
        if not np.all((first == start) | (np.abs(first - x[goal]) < 1e-6 * spacing)) or not np.all(
            (last == start) | (last == first)
        ):
            raise Unsupported("its step is not a normal proposal that is then accepted or rejected")

        # Bisect on the bits of the uniform, so that a tiny probability keeps its relative accuracy.
        low, high = (np.full(len(z), end).view(np.int64) for end in (LEAST, GREATEST))
        open_ = np.flatnonzero(last != first)
        for _ in range(62):
            middle = (low[open_] + high[open_]) // 2
            moved = step(start[open_], z[open_], middle.view(float)) != start[open_]
            low[open_[moved]], high[open_[~moved]] = middle[moved], middle[~moved]
        accepted = np.where(first == start, 0, np.where(last != start, 1, low.view(float)))
        self._moves = np.zeros((len(x), len(x)))
        self._moves[source, goal] = (
            accepted * np.exp(-z * z / 2) * spacing / (np.sqrt(2 * np.pi) * np.abs(gain[source]))
        )

    def apply(self, mass: np.ndarray) -> np.ndarray:
        return mass @ self._moves + mass * (1 - self._moves.sum(axis=1))

    def stationary(self, guess: np.ndarray) -> np.ndarray:
        """By the elimination of Grassmann, Taksar and Heyman, which never subtracts: far tails are sticky."""
        moves = self._moves + 1e-200 * (guess + 1e-30)
        for k in range(len(moves) - 1, 0, -1):
            moves[:k, k] /= moves[k, :k].sum()
            moves[:k, :k] += np.outer(moves[:k, k], moves[k, :k])
        mass = np.ones(len(moves))
        for k in range(1, len(moves)):
            mass[k] = mass[:k] @ moves[:k, k]
            mass[: k + 1] /= mass[: k + 1].sum()
        return mass


_TRIES = np.array([-8, -5, -3, -2, -1, -0.3, -0.1, 0.1, 0.3, 1, 2, 3, 5, 8])


def _proposal(x: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The proposal centre + gain * z from each node, through the outermost tries that were accepted."""
    moved = ends != x[:, None]
    left, right = moved.argmax(axis=1), len(_TRIES) - 1 - moved[:, ::-1].argmax(axis=1)
    rows = np.arange(len(x))
    with np.errstate(all="ignore"):
        gain = (ends[rows, right] - ends[rows, left]) / (_TRIES[right] - _TRIES[left])
    return ends[rows, left] - gain * _TRIES[left], gain
