from typing import Annotated

import typer
from typer import Option

import verisamp as vs

from . import options
from .output import show, working


def law(
    sampler: options.Sampler,
    target: options.Target,
    tau: Annotated[str, Option(metavar="LIST", help="Step sizes, with commas between them.")],
    horizon: Annotated[float | None, Option(metavar="T", help="The law at this time. [default: stationary]")] = None,
    against: Annotated[
        str, Option(metavar="diffusion|target", help="What the law at a horizon is compared with.")
    ] = "diffusion",
    start: options.Start = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
) -> None:
    """Compute how far a sampler's law is from the truth, without sampling error (d <= 2)."""
    with working(json) as progress:
        laws = vs.law(
            sampler,
            target,
            tau=tau,
            horizon=horizon,
            against=against,
            start=start,
            seed=seed,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        )
    show(laws, json)
    raise typer.Exit(0 if any(point["resolved"] for point in laws.points) else 3)
