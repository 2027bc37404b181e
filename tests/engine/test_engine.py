import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import verisamp as vs
from verisamp.engine import GROUPS, Engine, Tally, open_engine
from verisamp_numba import NumbaBackend

KERNEL = vs.Program(lambda x, noise: x, lambda x, noise: np.tanh(x) + noise.normal(2)).trace(2)


def draws(rng, count):
    return rng.normal(size=(count, 2))


def results(engine, chains):
    run = KERNEL, draws, chains, [0, 2, 7], 5
    return engine.run(*run).tobytes(), engine.tally(*run).sums.tobytes()


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize("chains", [1, 33, 9001])
def test_threads_change_no_bit(backend, chains):
    assert results(Engine(backend, 1), chains) == results(Engine(backend, 5), chains)


@pytest.mark.parametrize(("speed", "width"), [(1, 0), (1e6, 0), (1e15, 96), (1e15, 5000), (1e15, 1 << 20)])
def test_the_size_of_launches_changes_no_bit(monkeypatch, speed, width):
    expected = results(Engine(), 9001)
    monkeypatch.setattr(NumbaBackend, "speed", speed)
    monkeypatch.setattr(NumbaBackend, "width", lambda self, kernel: width)
    assert results(Engine(), 9001) == expected


def test_a_chain_depends_on_its_number_and_the_seed_alone():
    many, few, other = (Engine().run(KERNEL, np.zeros((n, 2)), n, 3, seed) for n, seed in [(9001, 0), (70, 0), (70, 1)])
    np.testing.assert_array_equal(many[:70], few)
    assert len(np.unique([*many, *other])) == many.size + other.size


@pytest.mark.parametrize("chains", [5, GROUPS + 1, 9001])
def test_a_tally_sums_what_a_run_returns(chains):
    run = KERNEL, draws, chains, [1, 4], 0
    tally, expected = Engine().tally(*run), Tally.of(Engine().run(*run))
    np.testing.assert_allclose(tally.sums, expected.sums, atol=1e-12)
    assert tally.chains == chains


@pytest.mark.parametrize(
    ("chains", "steps", "cause"),
    [(0, 1, "chains must"), (2, -1, "steps must"), (2, [3, 1], "rising"), (2, [], "rising"), (3, 1, "as many starts")],
)
def test_bad_counts_are_refused(chains, steps, cause):
    with pytest.raises(vs.InputError, match=cause):
        Engine().run(KERNEL, np.zeros((2, 2)), chains, steps, 0)


def test_map_keeps_the_order_and_reads_few_items_ahead():
    items = iter(range(1000))
    squares = Engine(threads=2).map(lambda k: k * k, items)
    assert [next(squares) for _ in range(5)] == [0, 1, 4, 9, 16]
    assert next(items) < 20


def test_an_error_in_the_caller_stops_the_threads():
    """The first block ends at once and the others never would. A notebook keeps the traceback, as `raised` does."""

    def fail(fraction):
        raise KeyboardInterrupt

    before, starts = set(threading.enumerate()), np.repeat([[1.0], [0.0]], 32, axis=0)
    endless = vs.Program(lambda x, noise: x, lambda x, noise: x * noise.uniform(), until=lambda x: x[0] > 0)
    with pytest.raises(KeyboardInterrupt) as raised:
        Engine(threads=2, progress=fail).run(endless, starts, 64, 2**32 - 1, 0)
    for thread in set(threading.enumerate()) - before:
        thread.join(2)
        assert not thread.is_alive()
    assert raised.traceback


def test_python_code_on_threads_ends_with_the_command():
    began, threads = threading.Barrier(2), []

    def work(seconds):
        threads.append(threading.current_thread())
        began.wait()
        for _ in range(100 * seconds):
            time.sleep(0.01)

    with open_engine(threads=2) as engine:
        next(engine.map(work, [0, 30]))
    for thread in threads:
        thread.join(2)
        assert not thread.is_alive()


def test_nothing_imports_dask_or_cupy_unasked():
    script = """
import sys, verisamp as vs
vs.sample("lmc", "gaussian", tau=0.1, chains=4, steps=1, backend="numpy")
print({"dask", "distributed", "cupy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_checks_in_processes_give_the_same_results():
    def results(threads):
        report = vs.check(["lmc", "rslmc", "strang", "mala"], ["logcosh", "U=x^2/2+cos(x)"], "kl=4", threads=threads)
        return [(result.sampler, result.target, result.verdict, result.reason) for result in report]

    assert results(2) == results(1)
