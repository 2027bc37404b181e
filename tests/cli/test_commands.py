import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import mutants
import verisamp as vs

ON_LOGCOSH = ["--target", "logcosh"]
SAMPLE = ["sample", "rslmc", *ON_LOGCOSH, "--tau", "0.1", "--chains", "50", "--steps", "3", "--backend", "numpy"]


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_main_job(cli):
    done = cli("check", "rslmc", "--json", "-")
    report = strict(done.stdout)
    assert (done.returncode, report["format"], report["verdict"], report["seed"]) == (0, 1, "pass", 0)
    assert {"kl=4", "w1=2"} <= {result["claim"] for result in report["results"]}
    assert any("rotated" in result["target"] for result in report["results"])
    assert "PASS" in done.stderr


@pytest.mark.slow
def test_every_built_in_claim_passes(cli):
    assert cli("check").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["lmc", "--claim", "kl=2"], 0),
        (["lmc", "hmc", "--claim", "kl=2@1"], 0),
        (["lmc", "--claim", "kl=2", "--claim", "kl=4"], 1),
        (["lmc", f"{mutants.__file__}::heun", "--claim", "kl=4"], 2),
        (["rslmc", "--claim", "kl=4", "--tau", "0.5,0.25"], 3),
        (["hmc", "--claim", "kl=2@1"], 3),
    ],
)
def test_exit_statuses(cli, arguments, status):
    assert cli("check", *arguments, *ON_LOGCOSH).returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "rslcm"], "did you mean rslmc"),
        (["check", "rslmc", "--target", "logcos"], "did you mean logcosh"),
        (["check", "rslmc", "--claim", "invarient"], "did you mean invariant"),
        (["check", "rslmc", "--claim", "kl"], "needs an order"),
        (["check", "rslmc", "--claim", "kl=-1"], "must be positive"),
        (["check", "rslmc:flw=rk4"], "did you mean flow"),
        (["check", "rslmc:flow=euler"], "heun"),
        (["check", "rslmc", "--target", "gaussian:d=0"], "dimension"),
        (["check", "rslmc", "--target", "gaussian:d=1000000000"], "dimension"),
        (["check", "rslmc", "--target", "gaussian:d=two"], "whole number"),
        (["check", "rslmc", "--target", "logcosh:beta=-1"], "beta must be positive"),
        (["check", "rslmc", "--target", "U=x^"], "cannot read the formula"),
        (["check", "rslmc", "--target", "U=x"], "cannot be normalised"),
        (["check", "rslmc", "--tau", "0"], "tau must be positive"),
        (["check", "rslmc", "--tau", "nan"], "tau must be positive"),
        (["check", "rslmc", "--alpha", "2"], "alpha"),
        (["check", "rslmc", "--threads", "0"], "threads"),
        (["check", "rslmc", "--backend", "numb"], "did you mean numba"),
        (["check", "rslmc", "--json", "no/such/folder.json"], "no folder"),
        (["check", "missing.py::step", "--claim", "kl=2"], "cannot read missing.py"),
        (["check", f"{mutants.__file__}::coin_46", "--claim", "kl=2"], "did you mean coin_45"),
        (["check", f"{mutants.__file__}::rslmc"], "declares no claims"),
        (["law", "lmc", *ON_LOGCOSH, "--tau", "0.1,-1"], "tau must be positive"),
        (["law", "lmc", *ON_LOGCOSH, "--tau", "0.1", "--horizon", "0"], "horizon"),
        ([*SAMPLE, "--out", "x.txt"], ".npy or .csv"),
        ([*SAMPLE, "--out", "x.npy", "--chains", "1e12"], "chains must be"),
        ([*SAMPLE, "--out", "x.npy", "--chains", "4e9"], "the limit is"),
        ([*SAMPLE, "--out", "x.npy", "--start", "a,b"], "MEAN,VARIANCE"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_users_file_with_its_neighbour(cli, tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("SCALE = 2\n")
    (tmp_path / "mine.py").write_bytes(
        b"\xef\xbb\xbfimport numpy as np\r\nfrom neighbour_of_mine import SCALE\r\nprint('loading')\r\n"
        b"def step(x, U, tau, noise): return x - tau * U.grad(x) + np.sqrt(SCALE * tau) * noise.normal(len(x))\r\n"
        b"def well(x): return np.cosh(x[0])\r\n"
    )
    done = cli(
        "check", f"{tmp_path}/mine.py::step", "--target", f"{tmp_path}/mine.py::well", "--claim", "w1=1", "--json", "-"
    )
    assert strict(done.stdout)["verdict"] == "pass"


def test_law(cli):
    done = cli("law", "lmc", "--target", "double-well", "--tau", "0.125,0.01", "--json", "-")
    coarse, fine = strict(done.stdout)["points"]
    assert (done.returncode, coarse["resolved"], coarse["kl"], fine["resolved"]) == (0, False, None, True)
    assert "escapes" in done.stderr


def test_sample_writes_what_python_returns(cli, tmp_path):
    expected = vs.sample("rslmc", "logcosh", tau=0.1, chains=50, steps=3, backend="numpy")
    assert [cli(*SAMPLE, "--out", tmp_path / name).returncode for name in ("x.npy", "x.csv")] == [0, 0]
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), expected)
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "x.csv", skiprows=1, ndmin=2), expected)


def test_list(cli):
    listed = strict(cli("list", "--json", "-").stdout)
    assert {"kl", "w1", "w2", "tv", "chi2"} == {metric["name"] for metric in listed["metrics"]}
    assert "kl=4" in next(sampler for sampler in listed["samplers"] if sampler["name"] == "rslmc")["claims"]
    assert listed["problems"] == []


def test_reports_keep_names_as_text_and_load_back(tmp_path):
    name = "[bold]<a&b>\x01"
    report = vs.check(vs.sampler(name=name)(mutants.splitting(0.4)), "logcosh", ["kl=2", "kl=4"])
    assert "[bold]<a&b>" in str(report)
    assert not report
    report.save(tmp_path / "report.json")
    assert vs.Report.load(tmp_path / "report.json").to_json() == report.to_json()
    report.save_junit(tmp_path / "report.xml")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite[1].get("classname")[:-1]) == ("2", "1", name[:-1])


@pytest.mark.parametrize("text", ["", "[]", '{"format": 99}', '{"format": 1, "results": [{}]}'])
def test_a_file_that_is_no_report_is_refused(tmp_path, text):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(vs.InputError, match=r"report\.json"):
        vs.Report.load(tmp_path / "report.json")


def test_help_imports_nothing_heavy():
    code = "import sys, verisamp.cli; sys.exit(bool({'numpy', 'numba', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
