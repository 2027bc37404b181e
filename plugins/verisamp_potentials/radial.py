"""A target that depends on |x| alone."""

import math

import numpy as np

import verisamp as vs

MAX_POWER = 20


def require_convex_power(p: float) -> None:
    if not 1 <= p <= MAX_POWER:
        raise vs.InputError(f"the power p must be from 1 to {MAX_POWER}, not {p}")


def radial(d: int = 1, beta: float = 1.0, p: float = 2.0) -> vs.Potential:
    """(1 + |x|^2)^p: convex, with coordinates that are not independent. Lemma 41 of the PDMP paper."""
    vs.check_dim(d)
    require_convex_power(p)
    radius = vs.potential(lambda r: beta * (1 + r[0] ** 2) ** p - (d - 1) * np.log(r[0]), support=(0, None))

    def draws(rng: np.random.Generator, count: int) -> np.ndarray:
        z = rng.standard_normal((count, d))
        return radius.draw(rng, count) * z / np.linalg.norm(z, axis=1, keepdims=True)

    return vs.potential(
        lambda x: (1 + x @ x) ** p,
        dim=d,
        beta=beta,
        draws=draws,
        curvature=(2 * p, math.inf if p > 1 else 2.0),
        regularity=_regularity(d, beta, p),
    )


def _regularity(d: int, beta: float, p: float) -> vs.Regularity:
    """c2 is the least that will do: a supremum over s = |x|^2."""
    s, k, varpi = np.append(0, np.geomspace(1e-8, 1e6, 200_001)), 2 * p * beta, 1 - 1 / p
    excess = k * (1 + s) ** (p - 2) * (d * (1 + s) + 2 * (p - 1) * s) - k**2 / 2 * s * (1 + s) ** (2 * p - 2)
    c2, c3 = excess.max() / d ** (1 + varpi), 0.0 if d == 1 or p == 1 else math.inf
    return vs.Regularity(C_P=k, c1=0.0, c2=float(c2), varpi=varpi, c3=c3, beta=beta)
