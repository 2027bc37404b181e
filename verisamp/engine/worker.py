"""What runs on a worker of a `dask.distributed` cluster."""

import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from verisamp.errors import InputError, describe
from verisamp.registry import registry

from .engine import Engine
from .job import Job
from .processes import with_warnings

T = TypeVar("T")

_turn = threading.Lock()


def call(function: bytes, item: bytes, alone: bool) -> tuple[Any, list[str]]:
    """`function(item)`, and the warnings that the client should show. One task at a time runs `alone`."""
    _limit_blas()
    if not alone:
        return _function(function)(_unpickled(item)), []
    with _turn:
        if cancellation()():
            raise CancelledError
        # Unpickled afresh, since it may hold an engine, which answers to one task.
        return with_warnings(lambda item: _unpickled(function)(_unpickled(item)), item)


def run_blocks(job: Job, backend: str, task: tuple[range, np.ndarray | None]) -> list[np.ndarray]:
    """`task` holds the blocks, and their starts if the job's are an array."""
    blocks, rows = task
    if rows is not None:
        job = replace(job, starts=rows, first_row=blocks.start * job.block)
    return job.run(blocks, registry().backends[own_backend(backend)], cancellation())


def cancellation() -> Callable[[], bool]:
    """Tells whether the task on this thread is no longer wanted. Dask marks such a task, but lets it run on."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return lambda: task.state == "cancelled"


def own_backend(asked: str) -> str:
    """`VERISAMP_BACKEND` swaps one compiled back end for another, since only those give the same bits."""
    backends, own = registry().backends, os.environ.get("VERISAMP_BACKEND")
    if not (own and backends[asked].compiles):
        return asked
    if not backends[own].compiles:
        raise InputError(f"a worker's VERISAMP_BACKEND must name a compiled back end, such as cupy, not {own}")
    return own


@dataclass
class WorkerEngine(Engine):
    """What a cluster's engine becomes when a check takes it to a worker."""

    is_cancelled: Callable[[], bool] = field(default_factory=cancellation)

    @classmethod
    def here(cls, backend: str) -> "WorkerEngine":
        from distributed import get_worker

        return cls(backend, get_worker().state.nthreads)

    def local_backend(self) -> str:
        return own_backend(self.backend)

    def cancelled(self) -> bool:
        return self.is_cancelled()

    def map(self, function: Callable[[Any], T], items: Iterable[Any], workers: int | None = None) -> Iterator[T]:
        for result in super().map(function, items, workers):
            if self.cancelled():
                raise CancelledError
            yield result


@cache
def _limit_blas() -> None:
    """As `open_engine` does. It is never undone, since tasks overlap."""
    threadpool_limits(1, "blas")


def _unpickled(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except ImportError as error:
        raise InputError(f"a worker lacks a module that the sampler or target needs: {describe(error)}") from None


_function = lru_cache(maxsize=8)(_unpickled)  # so that a worker lowers each kernel once
