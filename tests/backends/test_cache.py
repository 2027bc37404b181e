import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import verisamp as vs
from verisamp.engine import Engine
from verisamp_numba import cache, simd

SCRIPT = """
import numpy as np, verisamp as vs, verisamp_numba.cache
from verisamp.engine import Engine
engine = Engine()
print("ready", flush=True)
input()
print(engine.run(vs.Program(lambda x, noise: x + x), np.ones((1, 1)), 1, 0, 0).item())
"""


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("VERISAMP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(monkeypatch):
    """Runs a kernel as a new process would, and gives its result and whether it was compiled."""
    define, compiled = simd.define, []
    monkeypatch.setattr(simd, "define", lambda *args: compiled.append(True) or define(*args))

    def run(init=lambda x, noise: x + x):
        monkeypatch.setattr(cache, "_loaded", {})
        compiled.clear()
        return Engine().run(vs.Program(init), np.ones((1, 1)), 1, 0, 0).item(), bool(compiled)

    return run


def test_a_kernel_is_compiled_once_whatever_its_constants(folder, run):
    assert run(lambda x, noise: 0.3 * x) == (0.3, True)
    assert run(lambda x, noise: 0.7 * x) == (0.7, False)


def test_two_processes_share_a_cold_cache(folder, run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", SCRIPT], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", SCRIPT], **pipes) as second,
    ):
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        for process in first, second:
            print(file=process.stdin, flush=True)
        assert first.communicate() == second.communicate() == ("2.0\n", "")
    assert len(list(folder.iterdir())) == 1
    assert run() == (2, False)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


def test_a_damaged_entry_is_rebuilt(folder, run):
    run()
    for pattern, damage in [("*.nbc", flip_a_bit), ("*.nbi", lambda f: f.write_bytes(b"")), ("checksum", Path.unlink)]:
        damage(next(folder.rglob(pattern)))
        assert run() == (2, True)
        assert run() == (2, False)


@pytest.mark.slow
def test_another_kernels_files_are_not_run(folder, run):
    run()
    (mine,) = folder.iterdir()
    run(lambda x, noise: -x)
    shutil.rmtree(mine)
    next(folder.iterdir()).rename(mine)
    assert run() == (2, True)


def test_a_cache_that_cannot_be_made_does_no_harm(folder, run):
    folder.write_text("a file stops root too")
    assert run() == (2, True)


def test_a_read_only_cache_does_no_harm(folder, run):
    run()
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    assert run()[0] == 2
    assert run(lambda x, noise: -x) == (-1, True)


def test_a_full_disk_does_no_harm(folder, run, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    assert run() == (2, True)
    assert not list(folder.iterdir())
