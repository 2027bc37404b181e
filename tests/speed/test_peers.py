"""A race means something only if the peers run the same sampler."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from backends.host_cupy import HostCupy
from benchmarks import contest, gpu, loops, peers
from verisamp import Noise, specs


@pytest.mark.parametrize("spec", peers.TARGETS)
def test_a_peers_step_is_rslmcs(spec):
    target, sampler, U = peers.TARGETS[spec], specs.sampler("rslmc"), peers.our_target(spec)
    x, normals = np.random.default_rng(0).normal(size=(2, U.dim))
    parts = [*x.reshape(target.parts, -1), *normals.reshape(target.parts, -1)]
    for uniform in np.array([[0.2], [0.8]]):
        expected = sampler.step(x, U, peers.TAU, Noise.given(normals, uniform))
        np.testing.assert_allclose(np.concatenate(target.step(np, uniform, *parts)), expected, rtol=1e-11)
    energies = [target.energy(np, point) - U.value(point) for point in (x, normals)]
    assert energies[0] == pytest.approx(energies[1], abs=1e-9)


@pytest.fixture
def numpy_as_cupy(monkeypatch):
    cuda = HostCupy().cuda
    module = SimpleNamespace(full=np.full, exp=np.exp, random=np.random, fuse=lambda step: step, cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", module)


@pytest.mark.slow
@pytest.mark.parametrize(
    "variants", [peers.numpy_variants, peers.cupy_variants, peers.jax_variants, loops.numba_variants]
)
def test_a_peers_chains_end_where_ours_do(numpy_as_cupy, variants):
    chains, steps = 5000, 30
    ours, later = (contest.ours("rslmc", "mixture", chains, k, "numpy")() for k in (steps, 2 * steps))
    for run in variants(peers.TARGETS["mixture"], chains, steps).values():
        assert contest.same_law(ours, run())
        assert not contest.same_law(later, run())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="running CUDA text on the host needs g++")
def test_the_command_prints_one_table(monkeypatch, capsys):
    module = HostCupy()
    vars(module.cuda.runtime).update(getDevice=lambda: 0, getDeviceProperties=lambda device: {"name": b"Host"})
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setattr(sys, "argv", ["gpu", "--chains", "32", "--steps", "2"])
    monkeypatch.setattr(gpu, "tests_pass", lambda: True)
    monkeypatch.setattr(gpu, "jax_has_gpu", lambda: False)
    monkeypatch.setattr(peers, "cupy_variants", lambda *size: peers.numpy_variants(*size) | {"bad": lambda: 1 / 0})
    assert gpu.main() == 0
    printed, warned = capsys.readouterr()
    assert [line.split()[1] for line in printed.splitlines() if line.startswith("|")][2:] == list(gpu.TARGETS)
    assert "JAX is left out" in printed
    assert "bad is left out" in warned


def test_the_command_needs_a_gpu(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(sys, "argv", ["gpu"])
    assert gpu.main() == 2
    assert "needs CuPy" in capsys.readouterr().err
