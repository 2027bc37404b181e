import json

import numpy as np
import pytest

import verisamp as vs
from verisamp.paper import pdmp, rslmc

# From an independent solver.
TRUE_KL = {
    "logcosh": {1: 0.50473, 2**-4: 6.0391e-6},
    "double-well": {2**-4: 2.5879e-2, 2**-8: 9.9525e-8},
    "logistic": {1: 1.3742e-3, 0.2: 2.7453e-6},
    "mixture": {0.8: 1.7324, 0.6: 0.64556, 0.4: 0.094445, 0.1: 3.8020e-4},
}


@pytest.mark.parametrize(
    "target", ["logcosh", "double-well", "logistic", pytest.param("mixture", marks=pytest.mark.slow)]
)
def test_true_values(target):
    (figure,) = vs.reproduce(target, threads=1).figures
    points = {point["tau"]: point for point in figure["points"]}
    assert len(points) == 5
    for tau, kl in TRUE_KL[target].items():
        assert points[tau]["kl"] == pytest.approx(kl, rel=2e-4 if points[tau]["method"] == "exact" else 0.05)
        assert points[tau]["kde"] is None


@pytest.mark.parametrize("dim", [1, 2])
def test_binned_estimate_is_the_papers_formula(dim):
    x = np.random.default_rng(0).standard_t(5, (2000, dim))
    low, high, bandwidth = np.full(dim, -2.0), np.linspace(2, 3, dim), rslmc.silverman(x)
    kernels = [
        np.exp(-((np.linspace(low[k], high[k], 40)[:, None] - x[:, k]) ** 2) / 2 / bandwidth**2) for k in range(dim)
    ]
    direct = kernels[0].sum(axis=1) if dim == 1 else kernels[0] @ kernels[1].T
    direct /= direct.sum() * np.prod((high - low) / 39)
    assert np.abs(rslmc.kde(x, low, high, 40, bandwidth) - direct).max() < 0.01 * direct.max()


def test_protocol_understates_a_large_bias_and_drowns_a_small_one(cli, tmp_path):
    files = {
        option: tmp_path / name for option, name in {"--json": "a.json", "--html": "a.html", "--plot": "a.svg"}.items()
    }
    options = [word for pair in files.items() for word in pair]
    assert cli("reproduce", "logcosh", "--protocol", "--chains", "3e4", "--threads", 1, *options).returncode == 0
    (figure,) = json.loads(files["--json"].read_text())["figures"]
    coarse, *_, fine = figure["points"]
    assert 0.2 < coarse["kde"] < 0.8 * coarse["kl"]
    assert min(fine["kde"], figure["noise_floor"]) > 5 * fine["kl"]
    assert "its noise floor" in files["--plot"].read_text()
    assert "Figure 1" in files["--html"].read_text()


@pytest.mark.parametrize("varpi", [0, 0.5])
@pytest.mark.parametrize("row", pdmp.TABLE, ids=lambda row: row.name)
def test_the_theorems_give_the_exponents_of_table_1(row, varpi):
    assert row.computed(varpi) == pytest.approx((row.stated(varpi), -row.stated(varpi)), abs=0.005)


@pytest.mark.slow
def test_simulated_exponents_bear_the_table_out():
    found = vs.reproduce("table", threads=1)
    assert {row["name"] for row in found.measured} == {"rhmc", "bps", "zigzag"}
    for row in found.measured:
        assert row["U"]["estimate"] == pytest.approx(row["bound"], abs=0.2)
    assert len(found.plot().axes[0].lines) == 3
    assert "Table 1" in str(found)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["logcos"], "logcosh"),
        (["--chains", "1e5"], "add --protocol"),
        (["--protocol", "--chains", "1e12"], "chains must be"),
        (["--plot", "figure.gif"], ".svg, .png or .pdf"),
    ],
)
def test_bad_input_is_refused_at_once(cli, words, message):
    done = cli("reproduce", *words)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.slow
def test_benchmark_prints_its_table():
    from benchmarks import paper

    heading, _, row, _, note = paper.table({"one": ("logistic",)}, chains=256, steps=50).splitlines()
    assert heading.count("|") == row.count("|")
    assert "scaled to 10,000,000" in note
