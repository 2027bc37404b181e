"""Claims on the order of a bias: by quadrature where that reaches and is quick, and else by sampling."""

from contextlib import suppress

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


WEAK = Metric("weak", _weak_error, power=1, sampled=True)


def check_order(case: Case) -> Finding:
    metric = WEAK if case.claim.kind == "weak" else registry().metrics[case.claim.kind]
    if case.settings.method == "exact":
        return check_exactly(case, metric)
    if case.settings.method == "sampled":
        return check_by_sampling(case, metric)
    if _quadrature_is_slow(case):
        with suppress(Unsupported):
            if (finding := check_by_sampling(case, metric)).verdict != Verdict.INCONCLUSIVE:
                return finding
    try:
        finding = check_exactly(case, metric, patience=2)
    except Unsupported as obstacle:
        try:
            return check_by_sampling(case, metric)
        except Unsupported as other:
            raise Unsupported("; and ".join(dict.fromkeys(map(str, (obstacle, other))))) from None
    if finding.verdict != Verdict.INCONCLUSIVE:
        return finding
    # A gross fault can leave no smooth law to resolve. Sampling may show it, but is too coarse to overrule a doubt.
    if not case.settings.taus and case.can_afford():
        with suppress(Unsupported):
            if (sampled := check_by_sampling(case, metric)).verdict == Verdict.FAIL:
                return sampled
    return check_exactly(case, metric)


def _quadrature_is_slow(case: Case) -> bool:
    """It is in the plane, when noise enters in the middle of the step and so needs a rule in two dimensions."""
    if case.U.dim != 2:
        return False
    try:
        probe = problem_of(case).probe(ladder(case)[0])
        return not probe.accepts and any(outcome.inner for outcome in probe.outcomes(smooth_nodes=1))
    except (Unsupported, Unresolved):
        return False
