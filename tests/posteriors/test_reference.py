"""The draws that stand in for exact ones are right, or are refused."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verisamp as vs
from verisamp.estimators.unconstrained import Unconstrained

EXAMPLES = Path(__file__).parents[2] / "examples" / "posterior"

WALLED = vs.potential(
    lambda x: x[0] - 2 * x[1] - np.log(x[2]) + (x[3] - 1e4) ** 2 / 2e-4,
    dim=4,
    support=([0, -np.inf, 0, -np.inf], [np.inf, 1, 1, np.inf]),
)


@pytest.mark.slow
def test_draws_beside_walls_and_on_unlike_scales_follow_the_target():
    x = vs.starts(WALLED, chains=8000, threads=1)
    laws = stats.expon(), stats.weibull_max(1, 1, 0.5), stats.beta(2, 1), stats.norm(1e4, 0.01)
    assert min(stats.kstest(column, law.cdf).pvalue for column, law in zip(x.T, laws, strict=True)) > 1e-4


@given(st.lists(st.floats(-8, 8), min_size=4, max_size=4))
def test_freeing_undoes_confining_and_the_gradient_is_that_of_the_value(z):
    target, z = Unconstrained(WALLED), np.add(z, [0, 0, 0, 1e4])
    assert target.free(target.confine(z)) == pytest.approx(z, abs=1e-9)
    rises = target.value(target.confine(z + 1e-3 * np.eye(4))) - target.value(target.confine(z - 1e-3 * np.eye(4)))
    assert rises / 2e-3 == pytest.approx(target.grad(target.confine(z)), rel=1e-4, abs=1e-4)


@pytest.mark.slow
def test_a_funnel_that_hmc_cannot_enter_is_skipped():
    funnel = vs.potential(lambda x: x[0] ** 2 / 18 + 1.5 * x[0] + np.exp(-x[0]) * (x[1:] @ x[1:]) / 2, dim=4)
    (result,) = vs.check("mala", funnel, "invariant", threads=1)
    assert (result.verdict, "reparameterise" in result.reason) == ("skip", True)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["radius.py", "eight_schools.py"])
@pytest.mark.parametrize(("claim", "right"), [("weak=2", "rslmc"), ("invariant", "mala")])
@pytest.mark.filterwarnings("ignore:code that is not traced")
def test_posteriors_in_numpy_and_in_jax(file, claim, right):
    report = vs.check([right, "lmc"], f"{EXAMPLES / file}::posterior", claim, budget=600, threads=1)
    assert [result.verdict for result in report] == ["pass", "fail"]
