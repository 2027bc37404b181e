"""Runs the GPU tests, then races the cupy back end beside hand-written JAX and CuPy on the same card.

Exit status: 0 if the tests passed, 1 if they did not, and 2 if there is no GPU or no CuPy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from . import peers
from .contest import Variants, table

ROOT = Path(__file__).resolve().parent.parent
_FLOATS = 1 << 24  # in all the positions, if the dimension is high
TARGETS = "logcosh", "double-well", "logistic", "mixture", "gaussian:d=100"


@contextmanager
def checkout() -> Iterator[None]:
    """Make this checkout importable, here and in child processes, with its plugins even if it is not installed."""
    with tempfile.TemporaryDirectory() as folder:
        if not list(metadata.distributions(name="verisamp")):
            points = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]["verisamp"]
            (info := Path(folder, "verisamp-0.dist-info")).mkdir()
            (info / "METADATA").write_text("Metadata-Version: 2.1\nName: verisamp\nVersion: 0\n")
            (info / "entry_points.txt").write_text("\n".join(["[verisamp]", *map(" = ".join, points.items())]))
        paths = [str(ROOT), str(ROOT / "plugins"), folder]
        sys.path[:0] = paths
        os.environ["PYTHONPATH"] = os.pathsep.join([*paths, *filter(None, [os.environ.get("PYTHONPATH")])])
        yield


def tests_pass() -> bool:
    command = [sys.executable, "-m", "pytest", "-q", "-m", "", "tests/backends/test_cupy.py"]
    return subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode == 0


def jax_has_gpu() -> bool:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or it takes most of the card for itself
    try:
        import jax
    except ImportError:
        return False
    return jax.default_backend() == "gpu"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--chains", type=int, default=1 << 20, help="at most this many (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=2000, help="for each chain (default: %(default)s)")
    options = parser.parse_args()
    if min(options.chains, options.steps) < 1:
        parser.error("chains and steps must be positive")
    from verisamp import InputError
    from verisamp_cupy import CupyBackend

    try:
        cupy = CupyBackend().arrays()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if not tests_pass():
        print("error: the GPU tests failed, so nothing is timed", file=sys.stderr)
        return 1
    libraries: dict[str, Variants] = {"CuPy": peers.cupy_variants}
    if jax_has_gpu():
        libraries["JAX"] = peers.jax_variants
    sizes = {name: (min(options.chains, _FLOATS // peers.TARGETS[name].dim), options.steps) for name in TARGETS}
    results = table("rslmc", libraries, sizes, backend="cupy")
    card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())["name"].decode()
    print(f"{card}: the GPU tests passed. RSLMC in float64, {options.steps} steps, in ns a chain-step.\n\n{results}")
    if "JAX" not in libraries:
        print("\nJAX is left out, because it has no GPU here: pip install 'jax[cuda12]'")
    return 0


if __name__ == "__main__":
    with checkout():
        sys.exit(main())
