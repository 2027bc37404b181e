"""Runs programs for many chains: in blocks, on threads or on a cluster, with the same numbers either way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from .cluster import ClusterEngine, connected
from .engine import MAX_COUNT, Engine, checked_count
from .job import Seed, Starts, generator
from .tally import GROUPS, Tally

__all__ = ["GROUPS", "MAX_COUNT", "Engine", "Seed", "Starts", "Tally", "checked_count", "generator", "open_engine"]


@contextmanager
def open_engine(backend: str = "numba", threads: int | None = None, scheduler: Any = None) -> Iterator[Engine]:
    """An engine for one command. BLAS is held to one thread, since its rounding depends on how many it has."""
    with threadpool_limits(1, "blas"):
        if scheduler is None:
            engine = Engine(backend, threads)
            try:
                yield engine
            finally:
                engine.running.interrupt()
        else:
            with connected(scheduler) as client:
                yield ClusterEngine(backend, threads, client=client)
