"""The error of one step at single points, which bounds what finitely many features cannot.

Features bound a distance only from below: an error that oscillates quickly in x averages out of all of them.
It still shows in the moments of a step from a given x, held against those of the yardstick.
"""

import math

import numpy as np

from verisamp.engine import generator
from verisamp.errors import Unsupported
from verisamp.estimators.motion import Pace
from verisamp.estimators.yardsticks import yardstick
from verisamp.laws.outcomes import Probe
from verisamp.model.chain import Chain

from .case import Case

_FLOATS = 4_000_000
_MAX_POINTS = 512


def local_error(case: Case, pace: Pace, order: float) -> float:
    """The root mean square, over points, of any term in the local error that would spoil this order.

    It is the worst over coordinates and moments, and in the same units as the features' coefficients.
    """
    sampler, U = case.sampler, case.U
    if sampler.dynamics != "overdamped" or pace.rejects or order > 2:
        raise Unsupported(
            "that is known only up to second order, for a step that follows overdamped dynamics and never rejects"
        )
    small = 2.0**-13 / max(1, U.dim / 16)
    pilot, count = case.population.pilot, min(_FLOATS // (2 * U.dim**2), _MAX_POINTS)
    if count < 2:
        raise Unsupported("that takes too long in so many dimensions")
    points = pilot[:count]
    if case.claim.horizon is not None:
        points = np.concatenate([points, case.settings.start.draws(U)(generator(case.seed("points")), count)])
    (ours, _), (theirs, jumps) = (
        _moments(case, Probe.around(Chain(step, U, small * pace.unit), pilot), points)
        for step in (sampler, yardstick(sampler))
    )
    errors = np.sqrt(((ours - theirs) ** 2).mean(axis=1)) / jumps
    return float(np.nan_to_num(errors, nan=np.inf).max() / small ** max(order - 1, 0))


def _moments(case: Case, probe: Probe, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moments of the whitened move, with shape (3, points, d), and half its mean square.

    The rule on the normals is exact to degree 3, which is all that enters up to tau^2.
    """
    if probe.accepts or not (count := probe.move.normals):
        raise Unsupported("that needs a step whose noise is normal, and whose coins do not depend on the chain")
    nodes = math.sqrt(count) * np.concatenate([np.eye(count), -np.eye(count)])
    signs = generator("signs").choice([-1.0, 1.0], points.shape[1])
    total = np.zeros((4, *points.shape))
    for weight, uniforms in probe.uniform_rule(smooth_nodes=3):
        moves = probe(points[:, None], nodes, uniforms) - points[:, None]
        moves = case.motion.features.whiten(moves.reshape(-1, len(signs)).T).T.reshape(moves.shape)
        squares = moves * moves
        total += weight * np.array(
            [m.mean(axis=1) for m in (moves, moves * (moves @ signs)[..., None], squares * moves, squares)]
        )
    return total[:3], total[3].mean(axis=0) / 2
