"""What theory says about a target's rates, and about a sampler's at one step size."""

from __future__ import annotations

import math
import weakref
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verisamp.errors import Unsupported
from verisamp.laws.grid import Unresolved
from verisamp.laws.outcomes import Probe
from verisamp.model.chain import Chain
from verisamp.model.potential import Potential
from verisamp.theory.coupling_rates import Eberle, Profile, paper_rate, secants
from verisamp.theory.gap import Gap, NoGap, diffusion_gap


@dataclass(frozen=True, eq=False)
class KnownRates:
    """Whatever cannot be had is None, and `missing` says why."""

    gap: Gap | None
    has_no_gap: bool
    kappa: Profile | None
    eberle: Eberle | None
    missing: dict[str, str]

    @cached_property
    def paper(self) -> dict[str, float]:
        """The paper's f with its best c_f, and the rate at which the diffusion contracts in it."""
        if self.kappa is None or self.eberle is None:
            return {}
        kappa, beta, R = self.kappa, self.eberle.beta, (self.eberle.r_a + self.eberle.r_b) / 2
        rate, c_f = max((paper_rate(kappa, beta, c_f, R), c_f) for c_f in np.geomspace(0.01, 100, 161) / R)
        return {"paper_R": R, "paper_c_f": float(c_f), "paper_rate": rate} if rate > 0 else {}


_known: weakref.WeakKeyDictionary[Potential, KnownRates] = weakref.WeakKeyDictionary()


def known_rates(U: Potential) -> KnownRates:
    if U.periodic:
        return KnownRates(None, False, None, None, dict.fromkeys(["gap", "eberle_c"], "it is not computed on a torus"))
    if U not in _known:
        gap, has_no_gap, kappa, eberle, missing = None, False, None, None, {}
        try:
            gap = diffusion_gap(U.log_density, U.table.box, U.beta)
        except Unsupported as reason:
            has_no_gap, missing["gap"] = isinstance(reason, NoGap), str(reason)
        try:
            kappa, reach = _kappa(U)
            eberle = Eberle.of(kappa, U.beta, reach)
        except Unsupported as reason:
            missing["eberle_c"] = str(reason)
        _known[U] = KnownRates(gap, has_no_gap, kappa, eberle, missing)
    return _known[U]


def _kappa(U: Potential) -> tuple[Profile, float]:
    """kappa, and a distance beyond which it falls no further."""
    if U.dim == 1:
        lines = _lines(U)
        least = secants(lambda x: U.grad(x[:, None])[:, 0], lines)[0]
        if lines[-1][-1] - lines[-1][0] > 8 * (lines[0][-1] - lines[0][0]):
            return least, float(lines[-1][-1] - lines[-1][0]) / 4
        # No pair between two walls is further apart than they are, so there the condition on kappa is empty.
        width = float(np.ptp(lines[-1]))
        return lambda r: np.where(r > width, np.inf, least(r)), 2 * width
    if U.curvature is None or not (m := U.curvature[0]) > 0:
        raise Unsupported("above one dimension, Eberle's rate needs a declared curvature=(m, L) with m > 0")
    return lambda r: np.full(np.shape(r), m), 2 * math.sqrt(8 / (U.beta * m))


def _lines(U: Potential) -> list[np.ndarray]:
    """Points over the bulk of a one-dimensional target, and over ranges 4 and 32 times as long."""
    box = U.table.box(20.0)[:, 0]
    ends = [np.clip(box.mean() + factor * (box - box.mean()), *U.bounds) for factor in (1, 4, 32)]
    return [np.linspace(low, high, 4099)[1:-1] for low, high in ends]


def guaranteed_rate(chain: Chain, eberle: Eberle) -> float | None:
    """The rate in Eberle's distance at this step size, for a 1-D step that is one drift map and the full noise."""
    U, variance = chain.U, 2 * chain.tau / chain.U.beta
    if U.dim != 1:
        return None
    try:
        probe = Probe(chain, U.table.box(20.0))
        outcomes = [] if probe.accepts else probe.outcomes(smooth_nodes=2)
    except (Unsupported, Unresolved):
        return None

    def drift(x: np.ndarray, outcome: int = 0) -> np.ndarray:
        return probe(x[:, None], np.zeros(chain.move.normals), outcomes[outcome].uniforms)[:, 0]

    def splits(k: int) -> bool:
        noises, x = sorted([outcomes[k].before.item(), outcomes[k].after.item()]), U.probes[:, 0]
        whole = noises[0] == 0 and math.isclose(noises[1], variance, rel_tol=1e-6)
        return whole and not outcomes[k].inner and np.allclose(drift(x, k), drift(x), rtol=1e-10, atol=0)

    if not outcomes or not all(map(splits, range(len(outcomes)))):
        return None
    least, most = secants(drift, _lines(U))
    r = eberle.r_b * np.r_[0, np.geomspace(1e-4, 100, 4000)]
    stretches = np.maximum.accumulate(r * np.maximum(most(r), -least(r)))
    drift_first = sum(outcome.weight for outcome in outcomes if outcome.after.any())
    return eberle.guaranteed_rate(lambda s: np.interp(s, r, stretches), chain.tau, drift_first)
