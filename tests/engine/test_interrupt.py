import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

# The command line, which tells when it reaches the function named by its first argument.
COMMAND = """
import os, pkgutil, signal, sys
from verisamp.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit SIG_IGN
path, _, name = sys.argv[1].rpartition(".")
owner = pkgutil.resolve_name(path)
function = getattr(owner, name)
setattr(owner, name, lambda *args, **options: os.write(1, b"!") and function(*args, **options))
main(sys.argv[2:])
"""
OWN_CODE = """
import numpy as np, verisamp as vs

def untraced(x, U, tau, noise):
    return x - tau * float(x[0]) + noise.normal(1)

data = np.random.default_rng(0).normal(size=(40_000, 10)) / 100
regression = vs.potential(lambda x: np.logaddexp(0, data @ x).sum(), dim=10)
"""
STEPPING, COMPILING, WRITING = "verisamp.engine.job.Job.columns", "verisamp_numba.simd.define", "numpy.savetxt"
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("moment", "arguments"),
    [
        (STEPPING, "rslmc --target logcosh --chains 1e6"),
        (WRITING, "lmc --target gaussian --chains 3e6 --steps 0 --backend numpy"),
        pytest.param(STEPPING, "own.py::untraced --target gaussian --chains 1e6", marks=slow),
        pytest.param(STEPPING, "rslmc --target gaussian:d=20000 --chains 1000", marks=slow),
        pytest.param(STEPPING, "zigzag --target gaussian:d=10 --chains 1e5", marks=slow),
        pytest.param(STEPPING, "rslmc --target logcosh --chains 64 --backend numpy", marks=slow),
        pytest.param(COMPILING, "rslmc --target mixture --chains 1e6", marks=slow),
        pytest.param(STEPPING, "rslmc --target logcosh --chains 1 --threads 1", marks=slow),
        pytest.param(STEPPING, "rslmc --target own.py::regression --chains 1e6", marks=slow),
        pytest.param(STEPPING, "rslmc --target own.py::regression --chains 1e6 --backend numpy", marks=slow),
        pytest.param(STEPPING, "hmc --target logcosh:d=2000,rotated=true --chains 1000", marks=slow),
    ],
)
def test_ctrl_c_stops_a_run_and_leaves_the_old_file(tmp_path, monkeypatch, moment, arguments):
    (tmp_path / "own.py").write_text(OWN_CODE)
    (out := tmp_path / "out").mkdir()
    (out / "x.csv").write_text("old")
    if moment == COMPILING:
        monkeypatch.setenv("VERISAMP_CACHE", str(tmp_path / "cold"))
    options = f"sample --tau 0.01 --steps 4e9 --threads 2 --out out/x.csv {arguments}".split()
    command = [sys.executable, "-c", COMMAND, moment, *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.read(1) == b"!", process.stderr.read().decode()
            time.sleep(0.15)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=2)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert b"Traceback" not in errors
    assert {file.name: file.read_text() for file in out.iterdir()} == {"x.csv": "old"}
