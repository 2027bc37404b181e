from pathlib import Path

import numpy as np
import pytest

import verisamp as vs
from verisamp.tables.chains import read_chains

# ArviZ 0.23 wrote it: mu is arange(6) as (2, 3), and b is 10 + arange(12) as (2, 3, 2).
ARVIZ = Path(__file__).with_name("arviz.nc")

CMDSTAN = """\
# method = sample (Default)
#     num_warmup = 2
#     save_warmup = true
lp__,accept_stat__,theta.1,theta.2,sigma,y_rep.1
-9,0.1,9.5,9.5,9.5,0
-8,0.1,8.5,8.5,8.5,0
# Adaptation terminated
# Diagonal elements of inverse mass matrix:
# 1, 0.9, 1.1
-1,0.9,0.1,0.2,0.3,1
-2,0.8,0.4,0.5,0.6,0
#
#  Elapsed Time: 0.1 seconds (Warm-up)
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (file := tmp_path / "draws.csv").write_text(text)
        return file

    return save


@pytest.mark.parametrize(
    "text",
    [
        "chain,draw,x\n1,1,0.1\n1,2,0.2\n2,1,0.3\n2,2,0.4\n",
        "x,.chain,.iteration,.draw\n0.4,2,2,4\n0.1,1,1,1\n0.3,2,1,3\n0.2,1,2,2\n",
        "Chain,x,note\na,0.1,ok\nb,0.3,ok\na,0.2,ok\nb,0.4,ok\n",
        "draw,x\n0,0.1\n1,0.2\n0,0.3\n1,0.4\n",
    ],
    ids=["in order", "shuffled", "interleaved", "joined end to end"],
)
def test_rows_are_sorted_into_chains(saved, text):
    chains = read_chains(saved(text), 1)
    assert (chains.draws.ravel().tolist(), chains.lengths) == ([0.1, 0.2, 0.3, 0.4], [2, 2])


def test_numbered_columns_go_by_their_numbers(saved):
    assert read_chains(saved("x1,x10,x2\n0.1,0.3,0.2\n"), 3).draws.tolist() == [[0.1, 0.2, 0.3]]


@pytest.mark.parametrize("text", [CMDSTAN, CMDSTAN.replace("# Adaptation terminated\n", "")])
def test_cmdstan_loses_its_warmup_and_its_diagnostics(saved, text):
    chains = read_chains(f"{saved(text)}::sigma,theta", 3)
    assert chains.draws.tolist() == [[0.3, 0.1, 0.2], [0.6, 0.4, 0.5]]
    assert chains.place(1).endswith(f"line {text.splitlines().index('-2,0.8,0.4,0.5,0.6,0') + 1}")


@pytest.mark.parametrize(
    ("picked", "message"),
    [("", r"4 coordinate\(s\) \(theta.1, theta.2, sigma, y_rep.1\).*::a,b"), ("::thet", "no variable 'thet'")],
)
def test_columns_that_do_not_fit_the_target_are_listed(saved, picked, message):
    with pytest.raises(vs.InputError, match=message):
        read_chains(f"{saved(CMDSTAN)}{picked}", 3)


def test_arviz_keeps_the_order_of_its_variables():
    chains = read_chains(ARVIZ, 3)
    assert (chains.columns, chains.lengths) == (["mu", "b[0]", "b[1]"], [3, 3])
    assert chains.draws.tolist() == [[k, 10 + 2 * k, 11 + 2 * k] for k in range(6)]
    assert read_chains(f"{ARVIZ}::b", 2).draws.tolist() == chains.draws[:, 1:].tolist()


@pytest.mark.parametrize(
    ("shape", "dim", "lengths"),
    [((6,), 1, [6]), ((6, 1), 1, [6]), ((2, 6), 1, [6, 6]), ((6, 2), 2, [6]), ((3, 6, 2), 2, [6, 6, 6])],
)
def test_the_shapes_of_an_array(tmp_path, shape, dim, lengths):
    np.save(tmp_path / "x.npy", array := np.random.default_rng(0).normal(size=shape).astype(np.float32))
    chains = read_chains(tmp_path / "x.npy", dim)
    assert chains.lengths == lengths
    assert np.array_equal(chains.draws.ravel(), array.ravel())


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 9)), r"shape \(2, 9\)"),
        (np.zeros((0, 2)), r"shape \(0, 2\)"),
        (np.zeros((9, 2), complex), "real numbers"),
        (np.array([[None, {}]]), "not an array of numbers"),
        (np.array([[[0, 0], [0, 0]], [[0, 0], [0, np.nan]]]), "chain 2, draw 2: a coordinate is NaN"),
    ],
)
def test_an_array_that_is_not_draws_is_refused(tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(vs.InputError, match=message):
        read_chains(tmp_path / "x.npy", 2)


@pytest.mark.parametrize("name", ["x.npy", "x.nc"])
@pytest.mark.parametrize("size", [0, 300])
def test_a_damaged_file_is_refused_by_name(tmp_path, name, size):
    (tmp_path / name).write_bytes(ARVIZ.read_bytes()[:size])
    with pytest.raises(vs.InputError, match=name):
        read_chains(tmp_path / name, 3)
