from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import bernoulli, norm

import verisamp as vs
from verisamp_posteriors import logistic_regression

CANCER = Path(__file__).parents[2] / "examples" / "posterior" / "breast_cancer.csv"

TABLE = "dose,site,sick\n0.5,arm,no\n1.5,leg,Yes\n2.5,arm,yes\n1.0,head,no\n3.0,leg,yes\n2.0,head,no\n"
DESIGN = np.array([[0.5, 0, 0], [1.5, 0, 1], [2.5, 0, 0], [1, 1, 0], [3, 0, 1], [2, 1, 0]])
SICK = np.array([0, 1, 1, 0, 1, 0])


@pytest.fixture
def fit(tmp_path):
    def fit(text, **options):
        (tmp_path / "data.csv").write_text(text)
        return logistic_regression(tmp_path / "data.csv", **options)

    return fit


def assert_is_the_posterior(U, design, prior=1.0):
    weights = np.random.default_rng(0).normal(size=(5, design.shape[1]))
    logs = [bernoulli.logpmf(SICK, expit(design @ w)).sum() + norm.logpdf(w, 0, prior).sum() for w in weights]
    assert np.ptp(U.value(weights) + logs) < 1e-9


def test_the_density_is_the_likelihood_times_the_prior(fit):
    standardised = (DESIGN - DESIGN.mean(axis=0)) / DESIGN.std(axis=0)
    assert_is_the_posterior(vs.target(fit(TABLE, prior=3.0)), np.column_stack([np.ones(6), standardised]), 3.0)


@pytest.mark.parametrize(
    ("text", "options", "columns"),
    [
        (TABLE.replace(",", ";").replace(".", ","), {}, [0, 1, 2]),
        (TABLE.replace("no", "FALSE").replace("yes", "TRUE").replace("Yes", "TRUE"), {}, [0, 1, 2]),
        (TABLE.replace("no", "-1").replace("yes", "1").replace("Yes", "1"), {}, [0, 1, 2]),
        (TABLE, {"features": "site+dose"}, [1, 2, 0]),
        (TABLE, {"features": "dose..sick", "response": "SICK"}, [0, 1, 2]),
        ("ill,dose\n0,0.5\n1,1.5\n1,2.5\n0,1\n1,3\n0,2\n", {}, [0]),
    ],
)
def test_the_response_and_the_predictors_are_found(fit, text, options, columns):
    assert_is_the_posterior(fit(text, intercept=False, standardise=False, **options), DESIGN[:, columns])


def test_columns_that_say_nothing_are_left_out_with_a_warning(fit):
    text = "".join(f"{k or 'case'},{line},{'ok' if k else 'note'}\n" for k, line in enumerate(TABLE.splitlines()))
    with pytest.warns(vs.VerisampWarning, match="case only names the rows|note is constant") as caught:
        assert_is_the_posterior(fit(text, intercept=False, standardise=False), DESIGN)
    assert len(caught) == 2


def test_a_guess_between_responses_is_announced(fit):
    with pytest.warns(vs.VerisampWarning, match="the last column, b"):
        fit("a,x,b\n0,0.5,1\n1,0.7,1\n1,0.1,0\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE.replace("Yes", "yse"), {}, "line 3, column sick: the response must have two values"),
        (TABLE.replace("1.5", "NA"), {}, "line 3, column dose: the value is missing"),
        (TABLE.replace("1.5", "high"), {}, "line 3, column dose: 'high' is not a finite number"),
        ("x,y\n" + "5%,0\n10%,1\n" * 3, {}, "'5%' is not a finite number"),
        ("y\n0\n1\n0\n", {}, "no predictor"),
        (TABLE, {"response": "ill"}, "no column 'ill'; choose from dose, site, sick"),
        (TABLE, {"prior": 0.0}, "prior"),
    ],
)
def test_bad_tables_are_refused(fit, text, options, message):
    with pytest.raises(vs.InputError, match=message):
        fit(text, **options)


@pytest.mark.slow
def test_orders_on_ten_real_features():
    U = vs.target(f"logistic-regression:data={CANCER},features=mean_radius..mean_fractal_dimension")
    results = vs.check(["rslmc", "lmc"], U, "weak=2", threads=1).results
    assert (U.dim, [result.verdict for result in results]) == (11, ["pass", "fail"])
    assert all("rests on HMC draws" in result.reason for result in results)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "claim", "verdict"),
    [("rslmc", "weak=2", "pass"), ("lmc", "weak=2", "fail"), ("mala", "invariant", "pass")],
)
def test_claims_on_all_thirty(sampler, claim, verdict):
    assert vs.check(sampler, f"logistic-regression:data={CANCER}", claim, budget=600, threads=1).verdict == verdict
