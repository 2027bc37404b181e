"""An engine whose workers are those of a `dask.distributed` cluster."""

from __future__ import annotations

import logging
import math
import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from verisamp.errors import InputError, VerisampWarning, describe
from verisamp.registry import registry

from . import worker
from .engine import Engine, backend_for, in_order
from .job import Job, split
from .processes import warned

T = TypeVar("T")

_CONNECT_SECONDS = 6
_TASK_CHAINS = 1 << 20  # enough to fill a GPU
_LARGE_BYTES = 1 << 20
_PENDING = 4  # tasks for each of the workers' threads


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address or a cluster, closed afterwards. A client that the caller made is left open."""
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    made: Future[Any] = Future()

    def connect() -> None:
        try:
            made.set_result(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            made.set_exception(error)

    # Dask's own timeout does not cover a port that accepts the connection and then says nothing.
    threading.Thread(target=connect, daemon=True).start()
    try:
        client = made.result(_CONNECT_SECONDS + 3)
    except Exception as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler!r}: {describe(error)}") from None
    try:
        yield client
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # a client that has lost its scheduler logs tracebacks
            client.close()


@dataclass
class ClusterEngine(Engine):
    """A worker runs the back end that `VERISAMP_BACKEND` names in its environment, or else the client's."""

    client: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self._count_workers():
            warnings.warn("the scheduler has no workers yet; waiting for one", VerisampWarning, stacklevel=1)

    def __reduce__(self) -> tuple[Any, ...]:
        return worker.WorkerEngine.here, (self.backend,)

    def require_backend(self) -> None:
        """The name must be known here, but only the workers need be able to run it."""
        registry().backends[self.backend]

    def map(self, function: Callable[[Any], T], items: Iterable[Any], workers: int | None = None) -> Iterator[T]:
        return self._spread(_pickled(function), items, alone=workers == 1)

    def map_checks(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """Whole checks go to the workers if there are enough to go round. Otherwise their simulations do."""
        items = list(items)
        if len(items) < max(2, self._count_workers()):
            return map(function, items)
        return self._spread(_pickled(function), items, alone=True)

    @property
    def processes(self) -> int:
        return 1

    def execute(self, job: Job) -> Generator[list[np.ndarray]]:
        backend = backend_for(job.kernel, self.backend).name  # chosen here, where the user sees its warning
        self._count_workers()
        # Tasks are few, to fill a GPU, and equal. Two for each thread leave some for a worker that is faster.
        rounds = max(2, math.ceil(len(job.blocks) / (job.together(_TASK_CHAINS) * self.workers)))
        tasks = split(job.blocks, math.ceil(len(job.blocks) / (rounds * self.workers)))
        rows, size = job.starts, job.block
        shares = ((task, None if callable(rows) else rows[task.start * size : task.stop * size]) for task in tasks)
        bare = job if callable(rows) else replace(job, starts=rows[:0])
        run = _pickled(partial(worker.run_blocks, bare, backend))
        return self._spread(run, shares, alone=not job.kernel.compilable)

    def _count_workers(self) -> int:
        """The number of worker processes, which come and go. `workers` is set to their threads."""
        with _reporting():
            threads = self.client.nthreads()
        self.workers = sum(threads.values()) or 1
        return len(threads)

    def _spread(self, function: bytes, items: Iterable[Any], alone: bool) -> Generator[Any]:
        with _reporting():
            # As a task of its own, a large function travels once, and can be made again if a worker dies. A small
            # one does not go that way, since Dask would start all that need it on the worker that holds it.
            shared = self._submit(bytes, function) if len(function) > _LARGE_BYTES else function
            futures = (_Task(self._submit(worker.call, shared, _pickled(item), alone)) for item in items)
            with closing(in_order(futures, _PENDING * self.workers)) as results:
                for result, messages in results:
                    yield warned(result, messages)

    def _submit(self, *task: Any) -> Any:
        with warnings.catch_warnings():  # Dask would have starts scattered, but those are lost with a worker
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(*task, pure=False)


@dataclass(frozen=True)
class _Task:
    """A Dask future that notices when its scheduler shuts down. The future itself would wait for ever."""

    future: Any

    def result(self) -> Any:
        while not self.future.done():
            with suppress(TimeoutError):
                return self.future.result(timeout=1)
            if (stream := self.future.client.scheduler_comm) is None or stream.closed():
                raise ConnectionError("the scheduler has gone")
        return self.future.result()

    def cancel(self) -> None:
        self.future.release()  # unlike `cancel`, it does not wait on the network


@contextmanager
def _reporting() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
        raise InputError(f"the cluster could not finish the work: {describe(error)}") from None


def _pickled(value: Any) -> bytes:
    """Code from a user's file or a notebook is sent whole, and only the workers unpack it."""
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except (TypeError, ValueError, pickle.PicklingError) as error:
        raise InputError(f"the sampler or target cannot be sent to workers: {describe(error)}") from None
