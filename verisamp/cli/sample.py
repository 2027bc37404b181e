from typing import Annotated

from typer import Option

import verisamp as vs

from . import options
from .output import working


def sample(
    sampler: options.Sampler,
    target: options.Target,
    tau: Annotated[float, Option(help="The step size.")],
    chains: Annotated[float, Option(metavar="N", help="How many independent chains.")],
    steps: Annotated[float, Option(metavar="K", help="How many steps each takes.")],
    out: Annotated[str, Option(metavar="FILE", help="A .npy or .csv file, with a row for each chain.")],
    start: Annotated[
        str | None,
        Option(metavar="MEAN,VAR|target", help="Each coordinate's normal law, or the target. [default: 1,0.25]"),
    ] = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run chains, and save their final positions."""
    with working() as progress:
        positions = vs.sample(
            sampler,
            target,
            tau=tau,
            chains=chains,  # type: ignore[arg-type]  # floats, so that 1e7 can be typed
            steps=steps,  # type: ignore[arg-type]
            start=start,
            out=out,
            seed=seed,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        )
    print(f"wrote {len(positions):,} positions of dimension {positions.shape[1]} to {out}")
