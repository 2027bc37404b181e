"""What threads, a user's own code, and ten times the work do to the time and memory of `vs.sample` and `vs.check`."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import verisamp as vs

from .contest import counting
from .timing import markdown, race

_USERS_FILE = """
import numpy as np

def drift(x, U, tau):
    slope = U.grad(x)
    return x - tau / 2 * (slope + U.grad(x - tau * slope))

def step(x, U, tau, noise):
    kick = np.sqrt(2 * tau / U.beta) * noise.normal(len(x))
    if noise.coin():
        return drift(x, U, tau) + kick
    return drift(x + kick, U, tau)
"""


def _sample(sampler: str = "rslmc", target: str = "logcosh", **options: Any) -> Callable[[], Any]:
    return partial(vs.sample, sampler, target, **{"tau": 0.01, "chains": 32768, "steps": 4000, "threads": 1} | options)


def _seconds(*runs: Callable[[], Any]) -> list[float]:
    return list(race({str(k): counting(run, 1) for k, run in enumerate(runs)}).values())


def _peak(run: Callable[[], Any]) -> float:
    """In MB. NumPy reports its arrays to `tracemalloc`, and the kernels allocate nothing."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def variations() -> str:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "mine.py")).write_text(_USERS_FILE)
        runs = {
            "`rslmc` on `logcosh`, one thread": _sample(),
            "Two threads": _sample(threads=2),
            "The same sampler in a file, on a formula": _sample(f"{file}::step", "U=x^2/2+0.8*log(2*cosh(x))"),
        }
        seconds = _seconds(*runs.values())
    rows = [[name, f"{t:.2f}", f"{seconds[0] / t:.2f}x"] for name, t in zip(runs, seconds, strict=True)]
    return markdown(["`vs.sample`, 32,768 chains x 4,000 steps", "Seconds", "Speed"], rows)


def tenfold() -> str:
    def check(sampler: str, claim: str) -> Callable[[int], Callable[[], Any]]:
        return lambda d: partial(vs.check, sampler, f"logcosh:d={d}", claim, threads=1)

    cases = {
        "`sample`: chains": (lambda n: _sample(chains=n, steps=100), 200_000),
        "`sample`: steps": (lambda n: _sample(chains=4096, steps=n), 5000),
        "`sample`: d": (lambda d: _sample(target=f"logcosh:d={d}", chains=512, steps=500), 100),
        "`check rslmc`, `weak=2`: d": (check("rslmc", "weak=2"), 100),
        "`check mala`, `invariant`: d": (check("mala", "invariant"), 10),
    }
    rows = []
    for name, (make, size) in cases.items():
        runs = make(size), make(10 * size)
        (short, long), (small, large) = _seconds(*runs), map(_peak, runs)
        cells = [f"{short:.2f}", f"{long / short:.1f}x", f"{small:.0f}", f"{large / small:.1f}x"]
        rows.append([name, f"{size:,}", *cells])
    return markdown(["Ten times the", "From", "Seconds", "Grow by", "Peak MB", "Grows by"], rows)


def main() -> None:
    print(variations(), tenfold(), sep="\n\n")


if __name__ == "__main__":
    main()
