"""Claims on the order of a bias: by quadrature where that reaches and is quick, and else by sampling."""

import numpy as np

from verisamp.errors import Unsupported
from verisamp.laws.grid import Unresolved
from verisamp.model.law import Law
from verisamp.model.metric import Metric
from verisamp.model.result import Finding, Verdict
from verisamp.registry import registry

from .case import Case
from .order_exact import check_exactly, ladder, problem_of
from .order_sampled import check_by_sampling


def _weak_error(law: Law, truth: Law) -> float:
    """The greatest bias of any function, in its standard deviations, with the far tails discounted."""
    return float(np.sqrt(((law.mass - truth.mass) ** 2 / (truth.mass + 1e-4 * (truth.mass**2).sum())).sum()))


WEAK = Metric("weak", _weak_error, power=1, separates=True)


def check_order(case: Case) -> Finding:
    metric = WEAK if case.claim.kind == "weak" else registry().metrics[case.claim.kind]
    if case.settings.method == "exact":
        return check_exactly(case, metric)
    if case.settings.method == "sampled":
        return check_by_sampling(case, metric)
    methods = [check_by_sampling, check_exactly] if _quadrature_is_slow(case) else [check_exactly, check_by_sampling]
    findings, obstacles = [], []
    for method in methods:
        try:
            findings.append(method(case, metric))
        except Unsupported as obstacle:
            obstacles.append(str(obstacle))
            continue
        if findings[-1].verdict != Verdict.INCONCLUSIVE or method is check_exactly or not case.can_afford():
            return findings[-1]
    if not findings:
        raise Unsupported("; and ".join(dict.fromkeys(obstacles)))
    return findings[0]


def _quadrature_is_slow(case: Case) -> bool:
    """It is in the plane, when noise enters in the middle of the step and so needs a rule in two dimensions."""
    if case.U.dim != 2:
        return False
    try:
        probe = problem_of(case).probe(ladder(case)[0])
        return not probe.accepts and any(outcome.inner for outcome in probe.outcomes(smooth_nodes=1))
    except (Unsupported, Unresolved):
        return False
