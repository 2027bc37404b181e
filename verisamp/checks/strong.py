"""The `strong` claim: the order of the root mean square distance from the true path, on the same Brownian motion."""

import math

import numpy as np

from verisamp.errors import Unsupported
from verisamp.estimators.motion import NotFinite
from verisamp.model.result import Finding, Verdict
from verisamp.stats.stages import critical

from .case import Case
from .series import HorizonSeries
from .staging import stages

MARGIN = 0.1  # on the order
_RUNGS = 3
_MAX_HALVINGS = 10


def check_strong(case: Case) -> Finding:
    """The error is measured against the yardstick at half the step, which has strong order 1."""
    claimed, margin = case.claim.value or 0.0, case.settings.margin or MARGIN
    try:
        series = HorizonSeries(case, case.shared("pace", case.motion.pace), claimed, margin)
    except NotFinite as fault:
        return Finding(verdict=Verdict.FAIL, reason=str(fault), method="sampled", expected=claimed)
    if series.increment is None or not series.increment.faithful:
        raise Unsupported(f"the Brownian path of {case.sampler.name} cannot be told from the normals that it draws")
    if claimed > 1 and len(series.increment.weights) > 1:
        raise Unsupported("an order above 1 needs more of the Brownian path than the reference scheme follows")

    halvings, verdict = 2, Verdict.INCONCLUSIVE
    for stage in stages(case, case.settings.alpha, 2048):
        taus = [series.top / 2 ** (halvings + k) for k in range(_RUNGS)]
        squares = np.array([_mean_squares(series, tau, stage.size, stage.number) for tau in taus])
        errors, spread = np.sqrt(squares.mean(axis=1)), squares.std(axis=1, ddof=1) / squares.mean(axis=1)
        before, order = np.log2(errors[:-1] / errors[1:])
        noise = (
            critical(stage.alpha, squares.shape[1])
            * math.hypot(*spread[1:])
            / math.sqrt(squares.shape[1])
            / math.log(4)
        )
        drift = abs(order - before)
        low, high = order - noise - 2 * drift, order + noise + 2 * drift
        # The slope nears its limit like a power of tau, so a pass or a fail needs it to have all but stopped moving.
        if low >= claimed - margin or high < claimed - 2 * margin:
            verdict = Verdict.PASS if low >= claimed - margin else Verdict.FAIL
            break
        if not drift < noise and halvings < _MAX_HALVINGS:
            halvings, stage.growth = halvings + 1, 1
    if not np.isfinite(errors).all():
        reason = f"{case.sampler.name} returns NaN or infinity at steps down to {taus[-1]:.3g}"
        return Finding(verdict=Verdict.FAIL, reason=reason, method=series.method, expected=claimed)
    reason = f"the distance from the true path at time {series.horizon:g} falls with order {order:.2f}"
    ending = {Verdict.PASS: "", Verdict.FAIL: f", not {claimed:g}"}.get(verdict, "; raise --budget or --margin")
    return Finding(
        verdict=verdict,
        reason=f"{reason} ({low:.2f} to {high:.2f}){ending}",
        method=series.method,
        expected=claimed,
        estimate=float(order),
        interval=(float(low), float(high)),
        margin=margin,
        points=[{"tau": tau, "value": error} for tau, error in zip(taus, errors.tolist(), strict=True)],
    )


def _mean_squares(series: HorizonSeries, tau: float, chains: int, stage: int) -> np.ndarray:
    whiten = series.features.whiten
    program = series.levels(tau).at_end(lambda ours, theirs: np.mean(whiten(ours - theirs) ** 2))
    seed = series.case.seed("strong", stage, tau)
    return series.case.engine.tally(program, series.starts, chains, series.steps(tau) - 1, seed).replicates
