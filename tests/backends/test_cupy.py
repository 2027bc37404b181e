"""Each test that takes `cupy` runs on the host's stand-in, and again on a GPU if there is one."""

import ctypes
import importlib.util
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import verisamp as vs
from backends.cases import DENSE, SAMPLERS, bits, every_case, every_operation, simulation
from backends.host_cupy import POISON, HostCupy
from verisamp.engine import Engine
from verisamp.trace import INIT, Launch
from verisamp_cupy import CupyBackend, cuda

SAMPLE = "sample", "lmc", "--target", "gaussian", "--tau", 0.1, "--chains", 8, "--steps", 1, "--backend", "cupy"


@pytest.fixture
def host(monkeypatch):
    if not shutil.which("g++"):
        pytest.skip("running CUDA text on the host needs g++")
    monkeypatch.setitem(sys.modules, "cupy", HostCupy())
    return sys.modules["cupy"]


@pytest.fixture
def device():
    try:
        return CupyBackend().arrays()
    except vs.InputError as reason:
        pytest.skip(str(reason))


@pytest.fixture(params=["host", "device"])
def cupy(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def nvrtc():
    """The compiler itself, since CuPy's way to it asks for a device."""
    package = importlib.util.find_spec("nvidia")
    folders = package.submodule_search_locations if package else []
    for library in (file for folder in folders for file in Path(folder).glob("*/lib/libnvrtc.so.*")):
        return ctypes.CDLL(str(library))
    pytest.skip("compiling CUDA text needs the nvidia-cuda-nvrtc wheel")


def compile_for_sm_90(nvrtc, kernel):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    source = cuda.translate(kernel.code).encode()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None) == 0
    options = [option.encode() for option in (*cuda.OPTIONS, "--gpu-architecture=sm_90")]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    assert status == 0, log.value.decode()
    nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetCUBIN(program, binary := ctypes.create_string_buffer(size.value))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return binary.raw


def test_the_cases_come_from_the_registry():
    assert {"rslmc", "mala", "baoab", "zigzag"} <= set(SAMPLERS)


@every_case()
def test_a_sampler_has_numbas_bits(cupy, sampler, target):
    run = simulation(sampler, target)
    np.testing.assert_array_equal(bits(Engine("cupy").run(*run)), bits(Engine("numba").run(*run)))


@every_case(pytest.mark.slow)
def test_nvrtc_compiles_a_sampler(nvrtc, sampler, target):
    assert cuda.NAME.encode() in compile_for_sm_90(nvrtc, simulation(sampler, target)[0])


def test_special_values_have_numbas_bits(cupy):
    run = every_operation()
    np.testing.assert_array_equal(bits(Engine("cupy").run(*run)), bits(Engine("numba").run(*run)))


def test_nvrtc_compiles_every_operation(nvrtc):
    assert cuda.NAME.encode() in compile_for_sm_90(nvrtc, every_operation()[0].trace(14))


@pytest.mark.parametrize("width", [32, 480, 4096])
def test_sums_have_numbas_bits_at_any_width(cupy, monkeypatch, width):
    monkeypatch.setattr(CupyBackend, "width", lambda self, kernel: width)
    run = simulation("rslmc", DENSE)[0], lambda rng, count: rng.normal(size=(count, 6)), 4500, [0, 3], 2
    np.testing.assert_array_equal(bits(Engine("cupy").tally(*run).sums), bits(Engine("numba").tally(*run).sums))


def test_chains_that_stop_early_have_numbas_bits(cupy, monkeypatch):
    monkeypatch.setattr(CupyBackend, "speed", 1)  # one step a launch, so that the host asks whether all have stopped
    passage = vs.Program(lambda x, noise: x, lambda x, noise: x + noise.uniform(), until=lambda x: x[0] > 3)
    run = passage, np.zeros((70, 1)), 70, 2**32 - 1, 0
    np.testing.assert_array_equal(bits(Engine("cupy").run(*run)), bits(Engine("numba").run(*run)))


def test_work_is_cut_to_fit_the_device(host):
    host.free = 100_000
    run = simulation("rslmc", DENSE)[0], lambda rng, count: rng.normal(size=(count, 6)), 1000, 3, 2
    np.testing.assert_array_equal(Engine("cupy").run(*run), Engine("numba").run(*run))
    assert max(host.launches) < 200


def test_threads_write_apart_and_a_warp_side_by_side(host):
    """The stand-in runs threads in turn, so no comparison of results could see two share a place."""
    kernel, written = simulation("rslmc", DENSE)[0], []

    def note(arguments):
        scratch = arguments[2].values
        written.append(np.flatnonzero(scratch != POISON))
        scratch[:] = POISON

    host.after_thread = note
    source, target = host.asarray(np.ones((6, 64))), host.empty((kernel.phases[INIT].rows, 64))
    CupyBackend().load(kernel)(Launch(INIT, 0, 0, 0, 1, 2), source, target)
    places = np.array([place for place in written[::-1] if place.size])
    assert len(places) == 64
    assert len(np.unique(places)) == places.size
    assert (np.diff(places[:32], axis=0) == 1).all()


def test_untraced_code_says_that_it_leaves_the_device(cupy):
    def step(x, U, tau, noise):
        return x - tau * float(x[0])

    with pytest.warns(vs.VerisampWarning) as caught:
        vs.sample(step, "gaussian", tau=0.1, chains=4, steps=1, backend="cupy")
    assert "on the numpy back end, not on cupy" in str(caught[-1].message)


def refuse(*args):
    raise RuntimeError("cudaErrorInsufficientDriver: no driver\nand a second line")


@pytest.mark.parametrize(
    ("lacking", "advice"),
    [("cupy", "pip install"), ("driver", "install an NVIDIA"), ("card", "install an NVIDIA"), ("nvrtc", "NVRTC")],
)
def test_what_is_missing_is_one_line_and_status_2(cli, monkeypatch, tmp_path, lacking, advice):
    module = HostCupy()
    module.cuda.runtime.getDeviceCount = {"driver": refuse, "card": lambda: 0}.get(lacking, lambda: 1)
    monkeypatch.setattr("backends.host_cupy.build", refuse)
    monkeypatch.setitem(sys.modules, "cupy", None if lacking == "cupy" else module)
    done = cli(*SAMPLE, "--out", tmp_path / "x.npy")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert advice in done.stderr
    assert not list(tmp_path.iterdir())
