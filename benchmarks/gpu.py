"""Runs the GPU tests, then races the cupy back end beside hand-written JAX and CuPy on the same card.

Exit status: 0 if the tests passed, 1 if they did not, and 2 if there is no GPU or no CuPy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from . import peers
from .timing import markdown, race

ROOT = Path(__file__).resolve().parent.parent
_FLOATS = 1 << 24  # in all the positions, if the dimension is high

Variants = Callable[[peers.Target, int, int], dict[str, peers.Run]]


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


def ours(spec: str, backend: str, chains: int, steps: int) -> Callable[[], Any]:
    """The whole of `Engine.tally`: sending the starts, stepping, and summing. Only tracing is left out."""
    from verisamp import Program, specs
    from verisamp.engine import Engine
    from verisamp.model.chain import Chain

    chain = Chain(specs.sampler("rslmc"), U := specs.target(spec), peers.TAU)
    program = Program(lambda x, noise: x, lambda x, noise: chain.step(x, noise=noise))
    kernel, engine, starts = program.trace(U.dim), Engine(backend), np.broadcast_to(peers.START, (chains, U.dim))
    return lambda: engine.tally(kernel, starts, chains, steps, seed=0)


def fastest(runs: Mapping[str, Callable[[], Any]]) -> str:
    """The name of the best variant. One that this version of its library cannot run is named and left out."""
    seconds: dict[str, float] = {}
    for name, run in runs.items():
        try:
            seconds |= race({name: _counting(run, 1)}, rounds=1)
        except Exception as error:
            print(f"warning: the variant {name} is left out: {error!r}", file=sys.stderr)
    if not seconds:
        raise SystemExit("error: no variant of a peer runs")
    return min(seconds, key=seconds.__getitem__)


def _counting(run: Callable[[], Any], units: float) -> Callable[[], float]:
    def rival() -> float:
        run()
        return units

    return rival


def table(backend: str, libraries: Mapping[str, Variants], chains: int, steps: int) -> str:
    rows = []
    for spec, target in peers.TARGETS.items():
        print(f"racing on {spec}", file=sys.stderr)
        count = min(chains, _FLOATS // target.dim)
        best = {name: fastest(variants(target, count, max(1, steps // 10))) for name, variants in libraries.items()}
        runs = {name: variants(target, count, steps)[best[name]] for name, variants in libraries.items()}
        runs = {"verisamp": ours(spec, backend, count, steps), **runs}
        mine, *theirs = race({name: _counting(run, count * steps) for name, run in runs.items()}, rounds=3).values()
        rates = [f"{1 / seconds:.3g} ({variant})" for seconds, variant in zip(theirs, best.values(), strict=True)]
        rows.append([spec, count, f"{1 / mine:.3g}", *rates, f"{min(theirs) / mine:.2f}"])
    return markdown(["target", "chains", "verisamp", *libraries, "verisamp / fastest peer"], rows)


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
    results = table("cupy", libraries, options.chains, options.steps)
    card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())["name"].decode()
    print(f"{card}: the GPU tests passed. RSLMC in float64, {options.steps} steps, chain-steps a second.\n\n{results}")
    if "JAX" not in libraries:
        print("\nJAX is left out, because it has no GPU here: pip install 'jax[cuda12]'")
    return 0


if __name__ == "__main__":
    with checkout():
        sys.exit(main())
