"""A target's constants for the hypocoercivity bounds: declared, implied by its curvature, or computed in 1-D."""

import math
from dataclasses import replace

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.potential import Potential
from verisamp.theory.gap import diffusion_gap
from verisamp.theory.process import Regularity

# Nodes, and the reach in units of the target's width, of two grids. A supremum on which they differ is infinite.
_GRIDS = (20_001, 30.0), (100_001, 300.0)
_AGREEMENT = 0.02


def regularity_of(U: Potential) -> Regularity:
    """Raises `Unsupported` where the constants cannot be had."""
    if U.has_walls:
        raise Unsupported(f"hypothesis H1 fails: {U.name} has walls, and the theorems are for R^d or a torus")
    if U.regularity is not None and U.regularity.beta == U.beta:
        return U.regularity
    if (gaussian := U.quadratic) is not None:
        convex = _from_curvature(gaussian.curvatures.min(), gaussian.curvatures.max(), U.beta)
        return replace(convex, c3=0.0) if gaussian.axes is None else convex
    if U.dim == 1:
        return _computed(U)
    m, L = U.curvature or (-math.inf, math.inf)
    if U.factor is not None:
        # All but c3 pass to products and to their rotations.
        return replace(regularity_of(replace(U.factor, beta=U.beta)), c3=U.beta * (L - m) if U.rotated else 0.0)
    if 0 < m <= L < math.inf:
        return _from_curvature(m, L, U.beta)
    raise Unsupported(
        f"hypothesis H1 is not established for {U.name}: above one dimension, declare "
        "regularity=vs.Regularity(...), or curvature=(m, L) with m above 0"
    )


def _from_curvature(m: float, L: float, beta: float) -> Regularity:
    return Regularity(C_P=float(beta * m), c1=0.0, c2=float(beta * L), c3=float(beta * (L - m)), beta=beta)


def _computed(U: Potential) -> Regularity:
    try:
        gap = diffusion_gap(U.log_density, U.table.box, U.beta)
    except Unsupported as reason:
        raise Unsupported(f"hypothesis H1 fails for {U.name}: {reason}") from None
    C_P = U.beta * (gap.rate - gap.error)
    if U.periodic:
        # The gap between walls is a lower bound on a circle's. So is Holley and Stroock's.
        (low,), (high,) = U.bounds
        swing = np.ptp(U.log_density(np.linspace(low, high, _GRIDS[0][0])[:, None]))
        C_P = max(C_P, (2 * math.pi / (high - low)) ** 2 * math.exp(-swing))
    coarse, fine = (_suprema(U, *grid) for grid in _GRIDS)
    error = np.abs(fine - coarse)
    c1, c2 = np.where(error <= _AGREEMENT * fine.max(), np.maximum(coarse, fine) + error, math.inf).tolist()
    return Regularity(C_P=float(C_P), c1=c1, c2=c2, c3=0.0, beta=U.beta)


def _suprema(U: Potential, nodes: int, reach: float) -> np.ndarray:
    """Of -V'' and of V'' - V'^2 / 2 for V = beta U, but no less than 0. A kink grows as the grid is refined."""
    (low,), (high,) = U.bounds if U.periodic else U.table.box(10.0)
    z = np.linspace(-1, 1, nodes)
    x = (low + high) / 2 + (high - low) / 2 * (z if U.periodic else np.sinh(math.asinh(reach) * z))
    with np.errstate(all="ignore"):
        slopes = U.beta * U.grad(x[:, None])[:, 0]
        bends = np.diff(slopes) / np.diff(x)
        values = np.array([-bends, bends - (slopes[1:] + slopes[:-1]) ** 2 / 8])
    return values.max(axis=1, where=np.isfinite(values), initial=0.0)
