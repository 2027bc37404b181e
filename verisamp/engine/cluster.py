"""An engine whose workers are those of a `dask.distributed` cluster."""

from __future__ import annotations

import os
import pickle
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from verisamp.errors import InputError, VerisampWarning, describe
from verisamp.registry import registry

from .engine import Engine, backend_for, in_order
from .job import Job

T = TypeVar("T")

_CONNECT_SECONDS = 8
_TASKS_PER_WORKER = 8
_MAX_TASK_BLOCKS = 64


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, closed afterwards. A client that the caller made is left open."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install verisamp's extra, pip install '.[dask]'") from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {describe(error)}") from None
    with client:
        yield client


@dataclass
class ClusterEngine(Engine):
    """A worker runs the back end that `VERISAMP_BACKEND` names in its environment, or else the client's."""

    client: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.workers = sum(self.client.nthreads().values())
        if self.workers == 0:
            warnings.warn("the scheduler has no workers yet; waiting for one", VerisampWarning, stacklevel=1)
            self.workers = 1

    def require_backend(self) -> None:
        """The name must be known here, but only the workers need be able to run it."""
        registry().backends[self.backend]

    def map(self, function: Callable[[Any], T], items: Iterable[Any], workers: int | None = None) -> Iterator[T]:
        import cloudpickle
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        try:
            pickled = cloudpickle.dumps(function)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"the sampler or target cannot be sent to workers: {describe(error)}") from None
        try:
            yield from in_order(
                (self.client.submit(_call, pickled, item, pure=False) for item in items), 4 * self.workers
            )
        except (KilledWorker, FutureCancelledError, ImportError) as error:
            raise InputError(f"the cluster could not finish the work: {describe(error)}") from None

    def map_checks(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        return Engine.map(self, function, items)

    def execute(self, job: Job) -> Iterator[list[np.ndarray]]:
        blocks, size = job.blocks, job.block
        together = min(-(-len(blocks) // (_TASKS_PER_WORKER * self.workers)), _MAX_TASK_BLOCKS)
        tasks = (blocks[k : k + together] for k in range(0, len(blocks), together))
        if callable(job.starts):
            return self.map(partial(_run, job, self.backend), ((task, None) for task in tasks))
        rows = job.starts
        shares = ((task, rows[task.start * size : task.stop * size]) for task in tasks)
        return self.map(partial(_run, replace(job, starts=rows[:0]), self.backend), shares)


_unpickled = lru_cache(maxsize=8)(pickle.loads)  # so that a worker lowers each kernel once


def _call(pickled: bytes, item: Any) -> Any:
    return _unpickled(pickled)(item)


def _run(job: Job, backend: str, task: tuple[range, np.ndarray | None]) -> list[np.ndarray]:
    blocks, rows = task
    if rows is not None:
        job = replace(job, starts=rows, first_row=blocks.start * job.block)
    return job.run(blocks, backend_for(job.kernel, os.environ.get("VERISAMP_BACKEND", backend)), threading.Event())
