import warnings
from pathlib import Path
from typing import Any

import numpy as np

from verisamp import specs
from verisamp.engine import Starts, checked_count, open_engine
from verisamp.errors import InputError, VerisampWarning
from verisamp.estimators.population import Population
from verisamp.estimators.walk import Walk
from verisamp.files import PathLike, atomic, require_writable
from verisamp.model.start import Start
from verisamp.runner import Progress

from .arguments import silent


def sample(
    sampler: Any,
    target: Any,
    *,
    tau: float,
    chains: int,
    steps: int,
    start: Any = None,
    out: PathLike | None = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> np.ndarray:
    """The positions of `chains` chains after `steps` steps, with shape (chains, d).

    `start` is "target" for draws from it, `(mean, variance)` for each coordinate, or an array of starts.
    `out` is a `.npy` or `.csv` file to write as well.
    """
    chains, seed = checked_count("chains", chains, 1), checked_count("the seed", seed, 0, 2**64 - 1)
    if out is not None:
        require_positions_file(out)
    made, U = specs.sampler(sampler), specs.target(target)
    with open_engine(backend, threads, scheduler) as engine:
        starts: Starts
        if isinstance(start, np.ndarray):
            if start.shape not in ((chains, U.dim), (U.dim,)):
                raise InputError(f"start must have shape {(chains, U.dim)} or {(U.dim,)}, not {start.shape}")
            starts = np.broadcast_to(start, (chains, U.dim)).astype(float, copy=False)
        elif start == "target":
            starts = U.draw if U.has_draws else Population.of(U, engine).starts(chains, (seed, "start"))
        else:
            starts = Start.parse(start).draws(U)
        engine.progress = lambda fraction: progress(f"{made.name} on {U.name}", fraction)
        positions = Walk(made, U, tau, engine).positions(starts, chains, steps, (seed, "sample"))
    if lost := int((~np.isfinite(positions).all(axis=1)).sum()):
        warnings.warn(
            f"{lost} of {chains} chains ended at NaN or infinity; try a smaller tau", VerisampWarning, stacklevel=2
        )
    if out is not None:
        save_positions(positions, out)
    return positions


def require_positions_file(out: PathLike) -> None:
    require_writable(out)
    if Path(out).suffix.lower() not in (".npy", ".csv"):
        raise InputError(f"cannot write {out}: the name must end in .npy or .csv")


def save_positions(positions: np.ndarray, out: PathLike) -> None:
    with atomic(out) as stream:
        if Path(out).suffix.lower() == ".npy":
            np.save(stream, positions)
        else:
            header = ",".join(f"x{k + 1}" for k in range(positions.shape[1]))
            np.savetxt(stream, positions, "%.17g", ",", header=header, comments="")
