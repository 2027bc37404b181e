from typing import Any

import numpy as np

from verisamp import specs
from verisamp.engine import checked_count, generator, open_engine
from verisamp.engine.engine import MAX_BYTES
from verisamp.errors import InputError
from verisamp.estimators.population import Population
from verisamp.files import PathLike
from verisamp.runner import Progress

from .arguments import silent
from .sample import require_positions_file, save_positions


def starts(
    target: Any,
    *,
    chains: int = 100_000,
    out: PathLike | None = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> np.ndarray:
    """Independent draws from the target, with shape (chains, d), to start a sampler that runs elsewhere.

    They are exact where the target has exact draws, and otherwise come from verisamp's own HMC.
    `out` is a `.npy` or `.csv` file to write as well. Test the run with `check(before=..., after=...)`.
    """
    chains, seed = checked_count("chains", chains, 1), checked_count("the seed", seed, 0, 2**64 - 1)
    if out is not None:
        require_positions_file(out)
    U = specs.target(target)
    if (size := 8 * chains * U.dim) > MAX_BYTES:
        raise InputError(f"the starts would take {size / 2**30:.0f} GiB, and the limit is {MAX_BYTES >> 30} GiB")
    with open_engine(backend, threads, scheduler) as engine:
        engine.progress = lambda fraction: progress(f"drawing from {U.name}", fraction)
        drawn = Population.of(U, engine).starts(chains, (seed, "starts"))
        positions = drawn(generator((seed, "starts")), chains) if callable(drawn) else drawn
    if out is not None:
        save_positions(positions, out)
    return positions
