"""One simulation, cut into blocks of chains, and how a worker runs some of them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from verisamp.model.backend import LANES, Backend
from verisamp.trace import INIT, OBSERVE, STEP, Kernel, Launch

from .tally import GROUPS

Seed = int | str | tuple[Any, ...]  # the user's seed, then words and numbers that tell one use of it from another
Starts = np.ndarray | Callable[[np.random.Generator, int], np.ndarray]

_BLOCK_FLOATS = 1 << 19
_TASK_FLOATS = 1 << 24  # in the starts and results of blocks that are run together
_LAUNCH_SECONDS = 0.1  # a launch cannot be interrupted
_FEWEST_CHAINS = 2048  # an interpreter steps fewer no sooner, nor does a device fewer than its width


def _key(seed: Seed) -> list[int]:
    return np.frombuffer(hashlib.sha256(repr(seed).encode()).digest()[:16], "<u4").tolist()


def generator(seed: Seed, *path: int) -> np.random.Generator:
    """A NumPy generator for draws made on the host, independent of Philox's under the same seed."""
    return np.random.Generator(np.random.SFC64([*_key(seed), *path]))


@dataclass(frozen=True, eq=False)
class Job:
    """Observes the chains after each number of `steps`. If `summed`, only the groups' sums come back."""

    kernel: Kernel
    starts: Starts
    chains: int
    steps: Sequence[int]
    seed: Seed
    summed: bool
    first_row: int = 0  # the chain whose start comes first, if `starts` is a part of an array

    @cached_property
    def block(self) -> int:
        """Chains in a block. It depends on the job alone, so that sums are taken in one order everywhere."""
        rows = max(phase.rows for phase in self.kernel.phases) * (len(self.steps) if not self.summed else 1)
        wanted = min(self.chains // 8, _BLOCK_FLOATS // rows, 1 << 15)
        return max(LANES, 1 << (wanted.bit_length() - 1) if wanted else 0)

    @property
    def blocks(self) -> range:
        return range(-(-self.chains // self.block))

    def together(self, chains: int) -> int:
        """How many blocks to run at once, so as to come near this many chains while the host's memory allows."""
        columns = min(self.block, GROUPS) if self.summed else self.block
        results = len(self.steps) * self.kernel.phases[OBSERVE].rows * columns
        starts = 0 if callable(self.starts) else self.block * self.starts.shape[1]
        return max(1, min(chains // self.block, _TASK_FLOATS // (results + starts)))

    def run(self, blocks: range, backend: Backend, cancelled: Callable[[], bool]) -> list[np.ndarray]:
        """For each block an array (observations, rows, chains or groups). `cancelled` is asked before each launch."""
        launcher, width = backend.load(self.kernel), backend.width(self.kernel)
        key_low, key_high = _key(self.seed)[:2]

        def launch(phase: int, source: Any, target: Any, first: int, done: int = 0, steps: int = 0) -> None:
            if cancelled():
                raise CancelledError
            launcher(Launch(phase, first, done, steps, key_low, key_high), source, target)

        # A launch takes less than a block if the device is small, or if one step of them all would take too long.
        affordable = _LAUNCH_SECONDS * backend.speed / self.kernel.cost
        chains = max(LANES, int(min(width or self.block, 4 * affordable)) // LANES * LANES)
        stride = max(1, int(affordable / max(chains, width, _FEWEST_CHAINS)))
        launches = _Launches(self, backend.arrays(), launch, chains, stride)
        return [result for chunk in split(blocks, self.together(chains)) for result in launches.simulate(chunk)]

    def columns(self, blocks: range) -> np.ndarray:
        """The starting values as columns. Spare lanes in the last block repeat its last chain."""
        block = self.block
        columns = np.empty((self.kernel.init.inputs[0].size, len(blocks), block))
        for k, number in enumerate(blocks):
            count = min(block, self.chains - number * block)
            if callable(self.starts):
                rows = self.starts(generator(self.seed, number), count)
            else:
                rows = self.starts[number * block - self.first_row :][:count]
            columns[:, k, :count], columns[:, k, count:] = rows.T, rows[-1:].T
        return columns.reshape(len(columns), -1)


@dataclass(frozen=True)
class _Launches:
    """Runs a job on the array module `xp`, in launches of at most `chains` chains and `stride` steps."""

    job: Job
    xp: Any
    launch: Callable[..., None]
    chains: int
    stride: int

    def simulate(self, blocks: range) -> np.ndarray:
        job, xp = self.job, self.xp
        first, starts = blocks.start * job.block, job.columns(blocks)
        pieces = [
            self._observe(starts[:, k : k + self.chains], first + k) for k in range(0, starts.shape[1], self.chains)
        ]
        observations = []
        for parts in zip(*pieces, strict=True):
            seen = parts[0] if len(parts) == 1 else xp.concatenate(parts, axis=1)
            seen[:, job.chains - first :] = 0
            seen = seen.reshape(len(seen), len(blocks), job.block)
            seen = _folded(seen) if job.summed else seen
            observations.append(seen.copy() if xp is np else seen.get())
        return np.moveaxis(np.stack(observations), 2, 0)

    def _observe(self, starts: np.ndarray, first: int) -> Iterator[Any]:
        """What the chains see after each of the job's numbers of steps, in a buffer that is reused."""
        xp, kernel, done = self.xp, self.job.kernel, 0
        state, seen = (xp.empty((kernel.phases[phase].rows, starts.shape[1])) for phase in (STEP, OBSERVE))
        self.launch(INIT, xp.asarray(np.ascontiguousarray(starts)), state, first)
        for goal in self.job.steps:
            while done < goal and not (kernel.until and state[-1].all()):
                self.launch(STEP, state, state, first, done, steps := min(self.stride, goal - done))
                done += steps
            self.launch(OBSERVE, state, seen, first)
            yield seen


def split(blocks: range, size: int) -> Iterator[range]:
    return (blocks[k : k + size] for k in range(0, len(blocks), size))


def _folded(values: Any) -> Any:
    """Sums over chains that are `GROUPS` apart, by halving: every array library then rounds alike."""
    with np.errstate(all="ignore"):
        while (half := values.shape[-1] // 2) >= GROUPS:
            values = values[..., :half] + values[..., half:]
    return values
