from typing import Annotated

import typer
from typer import Option

import verisamp as vs

from . import options
from .output import illustrating, show


def tune(
    sampler: options.Sampler,
    target: options.Target,
    tolerance: Annotated[str, Option(metavar="METRIC=X", help="The distance to allow, as in w1=1e-3.")],
    method: options.Method = "auto",
    alpha: options.Miss = 1e-3,
    budget: options.SearchBudget = 60.0,
    start: options.Start = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    html: options.Html = None,
    plot: options.Plot = None,
) -> None:
    """Find the largest step that meets a tolerance, with the burn-in and its cost."""
    with illustrating(json, html, plot) as progress:
        tuning = vs.tune(
            sampler,
            target,
            tolerance,
            method=method,
            alpha=alpha,
            budget=budget,
            start=start,
            seed=seed,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        )
    show(tuning, json, html, plot)
    raise typer.Exit(0 if tuning else 3)
