from typing import Annotated

import typer
from typer import Argument, Option

import verisamp as vs

from . import options
from .output import illustrating, show


def compare(
    samplers: Annotated[list[str], Argument(help=options.SAMPLER_HELP, show_default=False)],
    target: options.Target,
    tolerance: Annotated[
        str, Option(metavar="METRIC[=LIST]", help="As in w1=1e-2,1e-3. A name alone gets values that suit the target.")
    ] = "w1",
    tau: Annotated[str | None, Option(metavar="LIST", help="Measure these step sizes, and tune none.")] = None,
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
    """Set samplers' errors against their gradient evaluations and their time."""
    with illustrating(json, html, plot) as progress:
        comparison = vs.compare(
            samplers,
            target,
            tolerance,
            tau=tau,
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
    show(comparison, json, html, plot)
    raise typer.Exit(0 if comparison else 3)
