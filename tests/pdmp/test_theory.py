import json
import math
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verisamp as vs
from verisamp.estimators.regularity import regularity_of
from verisamp.theory import correlations
from verisamp.theory import hypocoercivity as theory

REFERENCE = json.loads(Path(__file__).with_name("constants.json").read_text())
ROWS = REFERENCE["table"] + REFERENCE["extra"]
ROOT = math.sqrt(2 / math.pi)


def hypotheses(inputs):
    target = vs.Regularity(**{name: inputs[name] for name in ("C_P", "c1", "c2", "varpi", "c3")})
    return theory.Hypotheses(target=target, **{f.name: inputs[f.name] for f in fields(theory.Hypotheses)[1:]})


def label(row):
    return f"{row['sampler']}-{row['inputs']['velocity']}-{row['inputs']['d']}"


GAUSSIAN = hypotheses(ROWS[0]["inputs"])


@pytest.mark.parametrize("row", ROWS, ids=label)
def test_the_reference_constants_are_reproduced(row):
    theorem, inputs = theory.theorem_17 if row["sampler"] == "zigzag_thm17" else theory.theorem_1, row["inputs"]
    assert theorem(hypotheses(inputs))._asdict() == pytest.approx(row["outputs"], rel=1e-10, abs=0)
    moments = theory.velocity_moments(inputs["velocity"], inputs["d"], inputs["m2"])
    assert moments == pytest.approx({name: inputs[name] for name in moments})


@pytest.mark.parametrize(
    "row", [r for r in ROWS if r["target"] == "standard Gaussian" and r["sampler"] != "zigzag_general"], ids=label
)
def test_bounds_gathers_the_reference_inputs_from_sampler_and_target(row):
    inputs = row["inputs"]
    rate = "softplus" if inputs["c_phi"] else "canonical"
    spec = f"{row['sampler'].removesuffix('_thm17')}:velocity={inputs['velocity']},rate={rate}"
    found = vs.bounds(spec, f"gaussian:d={inputs['d']}").constants
    assert {name: found[name] for name in row["outputs"]} == pytest.approx(row["outputs"], rel=1e-10, abs=0)


def scales(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


@given(C_P=scales(1e-3, 1e3), c1=st.floats(0, 10), refresh=scales(1e-3, 1e4), K=st.integers(0, 50))
def test_lemma_6_and_the_best_rate_bracket_alpha(C_P, c1, refresh, K):
    h = replace(GAUSSIAN, target=vs.Regularity(C_P=C_P, c1=c1, c2=1.0, c3=0.0), refresh=refresh, K=K, sum_a=K)
    for theorem in (theory.theorem_1, theory.theorem_17):
        bound = theorem(h)
        lower, upper = theory.lemma_6(h, bound.R_0)
        assert lower <= bound.alpha <= upper
        assert 1 < bound.A <= math.sqrt(3)
        assert bound.alpha <= theory.best_refresh(h, theorem).alpha * (1 + 1e-5)


@pytest.mark.parametrize("varpi", [0, 0.5])
@pytest.mark.parametrize(("forces", "power"), [(lambda d: 1, 1), (lambda d: d, 3)], ids=["bps", "zigzag"])
def test_theorem_1_has_the_exponents_of_table_1(forces, power, varpi):
    def logs(d):
        h = replace(GAUSSIAN, target=replace(GAUSSIAN.target, varpi=varpi), d=d, K=forces(d), sum_a=forces(d))
        best = theory.best_refresh(h, theory.theorem_1)
        return np.log10([theory.theorem_1(h).alpha, theory.corollary_2(h), best.alpha, best.lambda_v])

    assert logs(10**5) - logs(10**4) == pytest.approx((power + varpi) * np.array([-1, -1, -0.5, 0.5]), abs=0.01)


def test_flips_are_needed_only_where_the_slope_is_small():
    assert theory.proposition_21([-3, 0, 3], [0, 0.5, 0]) == 1
    flips, full = (vs.bounds(f"zigzag:refreshment={kind}", "gaussian").constants for kind in ("flips", "full"))
    assert flips == full


@pytest.mark.parametrize(
    ("curves", "x", "square", "iacts"),
    [
        (correlations.hamiltonian(1, 1, 1), [0.65970, 0.15057, -0.15312], [0.44759, 0.12932, 0.11024], [2, 3]),
        (correlations.zigzag(1, 0), [0.63269, 0.03461, -0.19363], [0.44862, -0.06593, -0.00143], [2 * ROOT] * 2),
        (
            correlations.zigzag(1, 1),
            [0.71868, 0.35300, 0.05239],
            [0.56066, 0.17612, 0.01410],
            [2 * ROOT + 2, 2 * ROOT + 1],
        ),
    ],
)
def test_exact_autocorrelations(curves, x, square, iacts):
    assert np.array([curve.on_grid(1, 4)[[1, 2, 4]] for curve in curves]) == pytest.approx(
        np.array([x, square]), abs=2e-5
    )
    assert [curve.iact for curve in curves] == pytest.approx(iacts, rel=1e-4)


def test_under_langevin_dynamics_the_square_has_the_squared_autocorrelation():
    x, square = correlations.hamiltonian(1.5, 0.7, 1.4)
    assert square.on_grid(0.5, 10) == pytest.approx(x.on_grid(0.5, 10) ** 2)


def test_without_refreshment_the_hamiltonian_flow_has_no_iact():
    assert correlations.hamiltonian(1, 0, 0)[1].iact == math.inf


@pytest.mark.parametrize(
    ("forces", "velocity", "d", "rate"),
    [
        ("coordinates", "rademacher", 10, 3.98942),
        ("gradient", "gaussian", 1, 0.318310),
        ("gradient", "gaussian", 100, 3.979462),
        ("gradient", "sphere", 100, 3.98942),
    ],
)
def test_exact_bounce_rates(forces, velocity, d, rate):
    assert correlations.bounce_rate(forces, velocity, 1, d) == pytest.approx(rate, rel=1e-5)


@pytest.mark.parametrize(
    ("target", "least_gap", "c1", "c2"),
    [
        ("power:p=1.5", 1.5, 0, 1.6663),
        ("power:p=3,d=7", 3, 0, 5.9271),
        ("radial:d=1", 4, 0, 4.2362),
        ("radial:d=100", 4, 0, 1.2611),
        ("double-well", 0.748, 4, 11.051),
    ],
)
def test_the_constants_of_targets(target, least_gap, c1, c2):
    found = regularity_of(vs.target(target))
    assert least_gap <= found.C_P < 2 * least_gap
    assert (found.c1, found.c2) == pytest.approx((c1, c2), rel=2e-3)


@pytest.mark.parametrize(
    ("sampler", "target", "theorem"),
    [
        ("zigzag", "logcosh:d=5,rotated=true", "Theorem 17"),
        ("zigzag", "torus", "Theorem 17"),
        ("zigzag", "radial:d=2", "Theorem 1"),
        ("zigzag:refresh_growth=1", "gaussian", "Theorem 1"),
        ("baoab", "logcosh", "Theorem 1"),
    ],
)
def test_theorem_17_is_used_only_where_it_applies(sampler, target, theorem):
    assert vs.bounds(sampler, target).constants["theorem"] == theorem


@pytest.mark.parametrize(
    ("sampler", "target", "hypothesis"),
    [
        ("bps:refresh_rate=0", "gaussian", "H6"),
        ("bps", "truncated", "H1"),
        ("bps", "mixture", "H1"),
        ("zigzag", "U=abs(x)", "H1"),
        ("zigzag", "U=2*log(1+x^2)", "H1"),
        ("boomerang", "logistic", "H2"),
    ],
)
def test_bounds_names_the_hypothesis_that_fails(cli, sampler, target, hypothesis):
    done = cli("bounds", sampler, "--target", target)
    assert done.returncode == 3
    assert f"hypothesis {hypothesis}" in done.stderr


def test_bounds_prints_and_writes_the_constants(cli):
    done = cli("bounds", "bps", "--target", "gaussian:d=10", "--json", "-")
    constants = json.loads(done.stdout)["constants"]
    assert constants["alpha_lower"] < constants["alpha"] == pytest.approx(2.387117e-4)
    assert "Corollary 2" in done.stderr
