"""One simulation, cut into blocks of chains, and how a worker runs some of them."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import numpy as np

from verisamp.model.backend import LANES, Backend
from verisamp.trace import INIT, OBSERVE, STEP, Kernel, Launch

from .tally import GROUPS

Seed = int | tuple[Any, ...]  # the user's seed, then words and numbers that tell one use of it from another
Starts = np.ndarray | Callable[[np.random.Generator, int], np.ndarray]

_BLOCK_FLOATS = 1 << 19
_LAUNCH_SECONDS = 0.1


def _key(seed: Seed) -> list[int]:
    return np.frombuffer(hashlib.sha256(repr(seed).encode()).digest()[:16], "<u4").tolist()  # type: ignore[no-any-return]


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

    @property
    def block(self) -> int:
        """Chains in a block. It depends on the job alone, so that sums are taken in one order everywhere."""
        rows = max(phase.rows for phase in self.kernel.phases) * (len(self.steps) if not self.summed else 1)
        wanted = min(self.chains // 8, _BLOCK_FLOATS // rows, 1 << 15)
        return max(LANES, 1 << (wanted.bit_length() - 1) if wanted else 0)

    @property
    def blocks(self) -> range:
        return range(-(-self.chains // self.block))

    def run(self, blocks: range, backend: Backend, stop: threading.Event) -> list[np.ndarray]:
        """For each block an array (observations, rows, chains or groups)."""
        together = max(1, backend.width(self.kernel) // self.block)
        chunks = (blocks[k : k + together] for k in range(0, len(blocks), together))
        return [result for chunk in chunks for result in self._simulate(chunk, backend, stop)]

    def _simulate(self, blocks: range, backend: Backend, stop: threading.Event) -> np.ndarray:
        xp, launcher, block, kernel = backend.arrays(), backend.load(self.kernel), self.block, self.kernel
        first, chains = blocks[0] * block, len(blocks) * block
        key_low, key_high = _key(self.seed)[:2]
        state, seen = (xp.empty((kernel.phases[phase].rows, chains)) for phase in (STEP, OBSERVE))

        def launch(phase: int, source: Any, target: Any, done: int = 0, steps: int = 0) -> None:
            if stop.is_set():
                raise CancelledError
            launcher(Launch(phase, first, done, steps, key_low, key_high), source, target)

        launch(INIT, xp.asarray(self._starts(blocks)), state)
        stride = max(1, int(_LAUNCH_SECONDS * backend.speed / (kernel.cost * chains)))
        done, observations = 0, []
        for goal in self.steps:
            while done < goal and not (kernel.until and state[-1].all()):
                launch(STEP, state, state, done, steps := min(stride, goal - done))
                done += steps
            launch(OBSERVE, state, seen)
            seen[:, self.chains - first :] = 0
            by_block = seen.reshape(len(seen), len(blocks), block)
            observations.append(_folded(by_block) if self.summed else by_block.copy())
        result = xp.stack(observations)
        return np.moveaxis(result if xp is np else result.get(), 2, 0)

    def _starts(self, blocks: range) -> np.ndarray:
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


def _folded(values: Any) -> Any:
    """Sums over chains that are `GROUPS` apart, by halving: every array library then rounds alike."""
    with np.errstate(all="ignore"):
        while (half := values.shape[-1] // 2) >= GROUPS:
            values = values[..., :half] + values[..., half:]
    return values.copy()
