"""A real scheduler and two worker processes, all on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest

import verisamp as vs
from verisamp.engine import Engine, open_engine

distributed = pytest.importorskip("distributed")

KERNEL = vs.Program(lambda x, noise: x, lambda x, noise: np.tanh(x) + noise.normal(2)).trace(2)
RUN = {"tau": 0.1, "chains": 3000, "steps": 3}
OWN_CODE = """
import numpy as np, verisamp as vs

def euler(x, U, tau, noise):
    return x - tau * U.grad(x) + np.sqrt(2 * tau) * noise.normal(len(x))

def untraced(x, U, tau, noise):
    return x - tau * float(x[0]) + noise.normal(len(x))

@vs.black_box
def box(x0, U, tau, steps, seed):
    return x0 - tau * U.grad(x0) + np.random.default_rng(seed).normal(size=x0.shape)

@vs.black_box
def broken(x0, U, tau, steps, seed):
    class Own(Exception): ...
    raise Own("no luck")

@vs.potential(dim=2)
def banana(x):
    return x[0] ** 2 / 2 + (x[1] - x[0] ** 2 / 4) ** 2
"""
# Its second run would take hours.
MAIN = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
run = dict(tau=0.1, chains=100, steps=3)
print((vs.sample(euler, banana, **run) == vs.sample(euler, banana, **run, scheduler=sys.argv[1])).all(), flush=True)
vs.sample(euler, banana, tau=0.1, chains=10**5, steps=10**9, scheduler=sys.argv[1])
"""


def local_cluster(workers):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    return distributed.LocalCluster(n_workers=workers, threads_per_worker=1, processes=True, **options)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def engine(client):
    client.wait_for_workers(2, timeout=60)
    with open_engine(scheduler=client) as engine:
        yield engine


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN_CODE)
    return tmp_path / "own.py"


@pytest.fixture
def on_one_worker(client):
    """Runs code on the first worker, which then forgets its back end."""
    first = [min(client.nthreads())]
    yield lambda code: client.run(exec, f"import os, sys\n{code}", {}, workers=first)
    client.run(exec, "import os, sys; os.environ.pop('VERISAMP_BACKEND', 0); sys.modules.pop('cupy', 0)", {})


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def busy(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


@pytest.mark.parametrize("starts", [lambda rng, n: rng.normal(size=(n, 2)), np.arange(18_002.0).reshape(-1, 2)])
def test_a_cluster_changes_no_bit(engine, starts):
    run = KERNEL, starts, 9001, [0, 4], 1
    np.testing.assert_array_equal(engine.run(*run), Engine().run(*run))
    np.testing.assert_array_equal(engine.tally(*run).sums, Engine().tally(*run).sums)


def test_a_task_is_wide_enough_for_a_gpu(engine):
    job_sizes, execute = [], engine.execute
    engine.execute = lambda job: (job_sizes.append(len(task) * job.block) or task for task in execute(job))
    engine.tally(KERNEL, lambda rng, count: np.zeros((count, 2)), 6 << 20, 0, 0)
    assert job_sizes == [1 << 20] * 6


@pytest.mark.parametrize("name", ["euler", "box"])
def test_code_from_a_file_reaches_the_workers(client, own, name):
    specs = f"{own}::{name}", f"{own}::banana"
    np.testing.assert_array_equal(vs.sample(*specs, **RUN, scheduler=client), vs.sample(*specs, **RUN))


@pytest.mark.slow
def test_untraced_code_warns_the_client(client, own):
    with pytest.warns(vs.VerisampWarning) as caught:
        there, here = (vs.sample(f"{own}::untraced", "gaussian", **RUN, scheduler=s) for s in (client, None))
    np.testing.assert_array_equal(there, here)
    assert sum("not on numba" in str(warning.message) for warning in caught) == 2


@pytest.mark.slow
def test_code_from_main_reaches_the_workers_and_ctrl_c_frees_them(client):
    command = [sys.executable, "-c", OWN_CODE + MAIN, client.scheduler.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout.readline() == "True\n"
            wait_until(lambda: busy(client) == 2, 60)
            process.send_signal(signal.SIGINT)
            process.wait(2)
        finally:
            process.kill()
    wait_until(lambda: not busy(client), 2)


def test_ctrl_c_frees_the_workers_of_a_client_that_stays_open(client, engine):
    def interrupt():
        wait_until(lambda: busy(client) == 2, 60)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def check(seed):
        return engine.tally(KERNEL, np.zeros((64, 2)), 64, 2**32 - 1, seed)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        list(engine.map_checks(check, range(6)))
    signal.signal(signal.SIGINT, handler)
    wait_until(lambda: not busy(client), 2)


def test_code_that_is_unsafe_on_threads_still_spreads(engine):
    processes = set(engine.map(lambda item: time.sleep(0.1) or os.getpid(), range(8), workers=1))
    assert len(processes - {os.getpid()}) == 2


def test_checks_go_whole_to_the_workers_if_there_are_enough(engine):
    def check(seed):
        return os.getpid(), engine.run(KERNEL, np.zeros((9, 2)), 9, 2, seed).tolist()

    spread, kept = (list(engine.map_checks(check, range(count))) for count in (3, 1))
    assert spread[0][1] == kept[0][1]
    assert os.getpid() not in dict(spread)
    assert list(dict(kept)) == [os.getpid()]


@pytest.mark.skipif(not shutil.which("g++"), reason="running CUDA text on the host needs g++")
def test_workers_may_differ_in_back_end(engine, on_one_worker):
    on_one_worker("from backends.host_cupy import HostCupy; sys.modules['cupy'] = HostCupy()")
    on_one_worker("os.environ['VERISAMP_BACKEND'] = 'cupy'")
    run = KERNEL, lambda rng, count: time.sleep(0.03) or rng.normal(size=(count, 2)), 512, 3, 0
    np.testing.assert_array_equal(engine.tally(*run).sums, Engine().tally(*run).sums)
    on_one_worker("assert sys.modules['cupy'].launches")


@pytest.mark.parametrize(("backend", "cause"), [("cupy", "needs CuPy"), ("numpy", "compiled back end")])
def test_a_worker_that_cannot_run_its_back_end_is_an_error(engine, on_one_worker, backend, cause):
    on_one_worker(f"os.environ['VERISAMP_BACKEND'] = '{backend}'; sys.modules['cupy'] = None")
    with pytest.raises(vs.InputError, match=cause):
        engine.tally(KERNEL, lambda rng, count: time.sleep(0.03) or np.zeros((count, 2)), 512, 3, 0)


def test_a_users_error_comes_back_by_name(client, own):
    with pytest.raises(vs.InputError, match="broken raised Own: no luck"):
        vs.sample(f"{own}::broken", "gaussian", **RUN, scheduler=client)


def test_a_large_function_reaches_the_workers(engine):
    data = np.arange(2e6)
    assert list(engine.map(lambda k: data[k], range(5))) == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_a_check_gives_the_same_report(client):
    run = ["lmc", "mala"], "logcosh", ["invariant", "w1=1"]
    reports = (vs.check(*run, scheduler=scheduler) for scheduler in (client, None))
    there, here = ([(result.verdict, result.estimate, result.reason) for result in r.results] for r in reports)
    assert there == here


def test_code_that_cannot_be_sent_is_an_error(engine):
    lock = threading.Lock()
    with pytest.raises(vs.InputError, match="cannot be sent"):
        list(engine.map(lambda item: lock.locked(), range(2)))


def test_a_worker_killed_midway_changes_no_bit(engine, tmp_path):
    here, killed = os.getpid(), tmp_path / "killed"

    def starts(rng, count):
        if count == 7 and os.getpid() != here and not killed.exists():  # the last block, on its first attempt
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rng.normal(size=(count, 2))

    run = KERNEL, starts, 2**13 + 7, 20, 0
    np.testing.assert_array_equal(engine.tally(*run).sums, Engine().tally(*run).sums)
    assert killed.exists()


@pytest.mark.parametrize("silent", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path, silent):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if silent:
            ours.listen()
        address, began = f"tcp://127.0.0.1:{ours.getsockname()[1]}", time.monotonic()
        options = "--tau", 0.1, "--chains", 8, "--steps", 1, "--out", tmp_path / "x.npy", "--scheduler", address
        done = cli("sample", "lmc", "--target", "gaussian", *options)
    assert time.monotonic() - began < 15
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert f"cannot reach a Dask scheduler at '{address}'" in done.stderr


def test_a_scheduler_with_no_workers_warns_and_one_that_closes_is_an_error():
    with local_cluster(0) as cluster, ExitStack() as stack:
        with pytest.warns(vs.VerisampWarning, match="no workers"):
            engine = stack.enter_context(open_engine(scheduler=cluster.scheduler_address))
        (closing := threading.Timer(0.5, cluster.close)).start()
        with pytest.raises(vs.InputError, match="could not finish"):
            engine.run(KERNEL, np.zeros((1, 2)), 1, 1, 0)
        closing.join()


def test_missing_dask_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(vs.InputError, match="pip install"):
        vs.sample("lmc", "gaussian", **RUN, scheduler="tcp://127.0.0.1:1")
