"""Times rivals in turns, so that a change in the machine's speed touches all alike."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from threadpoolctl import threadpool_limits


def race(rivals: Mapping[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """Median seconds for a unit of work. Each rival returns how many units it did. A first, untimed turn warms it."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, rival in rivals.items():
            began = time.perf_counter()
            units = rival()
            times[name].append((time.perf_counter() - began) / units)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] + ["--:"] * (len(headings) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def use_one_core() -> None:
    """Holds this process to one core. Call it before JAX is imported, which then starts its threads there."""
    threadpool_limits(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
