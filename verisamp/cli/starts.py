from typing import Annotated

from typer import Option

import verisamp as vs

from . import options
from .output import working


def starts(
    target: options.Target,
    out: Annotated[str, Option(metavar="FILE", help="A .npy or .csv file, with a row for each chain.")],
    chains: Annotated[float, Option(metavar="N", help="How many independent draws.")] = 100_000,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Save draws from a target, to start a sampler that runs elsewhere."""
    with working() as progress:
        U = vs.target(target)
        positions = vs.starts(
            U,
            chains=chains,  # type: ignore[arg-type]  # a float, so that 1e5 can be typed
            out=out,
            seed=seed,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        )
    kind = "exact draws" if U.has_draws else "HMC draws"
    print(f"wrote {len(positions):,} {kind} of dimension {U.dim} to {out}")
    print("run a chain from each row, save where each ends, and give both files to verisamp check --before --after")
