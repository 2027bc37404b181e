"""`Engine`: a back end and the workers that run it."""

from __future__ import annotations

import itertools
import multiprocessing
import numbers
import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from verisamp.errors import InputError, VerisampWarning
from verisamp.model.backend import Backend
from verisamp.registry import registry
from verisamp.trace import Kernel, Program

from .job import Job, Seed, Starts, generator, split
from .tally import GROUPS, Tally, group_sizes
from .threads import Running

T = TypeVar("T")

MAX_COUNT = 2**32 - 1  # of chains and of steps: Philox counts both in 32 bits
MAX_THREADS = 1024
MAX_BYTES = 8 << 30  # of the observations that `run` returns


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checked_count(name: str, value: Any, least: int, most: int = MAX_COUNT) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


@dataclass
class Engine:
    """Runs programs. `progress` is told the fraction done of each simulation."""

    backend: str = "numba"
    threads: int | None = None
    progress: Callable[[float], None] = lambda fraction: None

    def __post_init__(self) -> None:
        self.workers = _cores() if self.threads is None else checked_count("threads", self.threads, 1, MAX_THREADS)
        self.running = Running()
        self.require_backend()

    def require_backend(self) -> None:
        registry().backends[self.local_backend()].arrays()

    def run(
        self, program: Program | Kernel, starts: Starts, chains: int, steps: int | Sequence[int], seed: Seed
    ) -> np.ndarray:
        """What each chain observes, with shape (chains, ...), or (chains, len(steps), ...) for a list of steps.

        `starts` is an array with a row for each chain, or a function `(rng, count) -> rows`.
        """
        job = _job(program, starts, chains, steps, seed, summed=False)
        shape = job.kernel.observe.gives.blanks[0].shape
        if (size := 8 * job.chains * len(job.steps) * job.kernel.observe.outputs[0].size) > MAX_BYTES:
            raise InputError(f"the result would take {size / 2**30:.0f} GiB, and the limit is {MAX_BYTES >> 30} GiB")
        seen = np.empty((job.chains, len(job.steps), job.kernel.observe.outputs[0].size))

        def keep(first: int, block: np.ndarray) -> None:
            seen[first : first + job.block] = np.moveaxis(block, 2, 0)[: job.chains - first]

        self._collect(job, keep)
        return seen.reshape(job.chains, *np.shape(steps), *shape)

    def tally(
        self, program: Program | Kernel, starts: Starts, chains: int, steps: int | Sequence[int], seed: Seed
    ) -> Tally:
        """As `run`, but summed over the chains as they finish, so that any number of them fits in memory."""
        job = _job(program, starts, chains, steps, seed, summed=True)
        sums = np.zeros((len(job.steps), job.kernel.observe.outputs[0].size, GROUPS))

        def add(first: int, block: np.ndarray) -> None:
            with np.errstate(all="ignore"):
                sums[..., first % GROUPS :][..., : block.shape[-1]] += block

        self._collect(job, add)
        shape = GROUPS, *np.shape(steps), *job.kernel.observe.gives.blanks[0].shape
        return Tally(np.moveaxis(sums, 2, 0).reshape(shape), group_sizes(job.chains))

    def map(self, function: Callable[[Any], T], items: Iterable[Any], workers: int | None = None) -> Iterator[T]:
        """`function` of each item, in order, with only a few results waiting at a time.

        `workers=1` is for code that is not safe on threads: each process then runs one item at a time.
        """
        workers = workers or self.workers
        if workers == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(workers)
        try:
            yield from in_order((pool.submit(self.running.call, function, item) for item in items), 2 * workers)
        finally:
            pool.shutdown(wait=False)

    def map_checks(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """As `map`, for work that itself uses the engine. One such item already keeps this machine busy."""
        return map(function, items)

    @property
    def processes(self) -> int:
        """How many local processes may share the work. A device is not shared, and a daemon has no children."""
        on_host = registry().backends[self.backend].arrays() is np
        return self.workers if on_host and not multiprocessing.current_process().daemon else 1

    def _collect(self, job: Job, take: Callable[[int, np.ndarray], None]) -> None:
        """Hand each block to `take`, in order, with the number of its first chain."""
        # Closed here and not when collected: a traceback would keep the workers running.
        with closing(self.execute(job)) as tasks:
            results = (block for task in tasks for block in task)
            for number, block in zip(job.blocks, results, strict=True):
                take(number * job.block, block)
                self.progress((number + 1) / len(job.blocks))

    def execute(self, job: Job) -> Generator[list[np.ndarray]]:
        backend, stop = backend_for(job.kernel, self.local_backend()), threading.Event()
        backend.load(job.kernel)  # before the threads would each lower it
        width = backend.width(job.kernel)
        # Untraced code holds the interpreter's lock, and need not be safe on threads.
        workers = 1 if width or not job.kernel.compilable else self.workers

        def run(blocks: range) -> list[np.ndarray]:
            return job.run(blocks, backend, lambda: stop.is_set() or self.cancelled())

        try:
            yield from self.map(run, split(job.blocks, job.together(width)), workers)
        finally:
            stop.set()

    def local_backend(self) -> str:
        """The back end that runs in this process."""
        return self.backend

    def cancelled(self) -> bool:
        """Whether another process has called the work off. Here Ctrl-C does that, by raising."""
        return False


def in_order(futures: Iterable[Any], window: int) -> Generator[Any]:
    """The results of lazily submitted futures, of which at most `window` are pending. Leaving early cancels those."""
    pending: deque[Any] = deque()
    remaining = iter(futures)
    try:
        while True:
            pending.extend(itertools.islice(remaining, window - len(pending)))
            if not pending:
                return
            yield pending[0].result()
            pending.popleft()
    finally:
        for future in reversed(pending):
            future.cancel()


def backend_for(kernel: Kernel, name: str) -> Backend:
    backend = registry().backends[name]
    if backend.compiles and not kernel.compilable:
        warnings.warn(
            f"code that is not traced runs on the numpy back end, not on {name}", VerisampWarning, stacklevel=1
        )
        return registry().backends["numpy"]
    return backend


def _job(
    program: Program | Kernel, starts: Starts, chains: int, steps: int | Sequence[int], seed: Seed, summed: bool
) -> Job:
    chains = checked_count("chains", chains, 1)
    goals = [checked_count("steps", goal, 0) for goal in np.ravel(steps).tolist()]
    if not goals or goals != sorted(goals):
        raise InputError(f"steps must be one number, or several in rising order, not {goals}")
    if not callable(starts) and len(starts) < chains:
        raise InputError(f"{chains} chains need as many starts, not {len(starts)}")
    if isinstance(program, Program):
        program = program.trace((starts(generator(seed), 1) if callable(starts) else starts).shape[1])
    return Job(program, starts, chains, goals, seed, summed)
