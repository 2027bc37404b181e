import sys
from typing import Annotated

import typer
from typer import Argument, Option

import verisamp as vs

from . import options
from .output import show, working


def check(
    samplers: Annotated[
        list[str] | None, Argument(help=f"{options.SAMPLER_HELP} [default: all built in]", show_default=False)
    ] = None,
    target: Annotated[
        list[str] | None, Option(metavar="SPEC", help=f"{options.TARGET_HELP} Repeatable. [default: a set per claim]")
    ] = None,
    claim: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Such as kl=4, w1=2@1 or invariant. Repeatable. [default: the sampler's own]"),
    ] = None,
    tau: Annotated[str | None, Option(metavar="LIST", help="Step sizes. [default: chosen for the target]")] = None,
    method: Annotated[str, Option(metavar="auto|exact|sampled", help="Quadrature, or simulation.")] = "auto",
    alpha: Annotated[float, Option(help="The greatest chance of any false FAIL in the whole run.")] = 1e-3,
    margin: Annotated[float | None, Option(help="The defect that a PASS rules out. [default: per method]")] = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="No check starts a stage past this time.")] = 60.0,
    start: options.Start = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
) -> None:
    """Check samplers' claims, and give a verdict on each."""
    from verisamp.report.report import NothingChecked

    try:
        with working(json) as progress:
            report = vs.check(
                samplers,
                target,
                claim,
                tau=tau,
                method=method,
                alpha=alpha,
                margin=margin,
                budget=budget,
                start=start,
                seed=seed,
                backend=backend,
                threads=threads,
                scheduler=scheduler,
                progress=progress,
            )
    except NothingChecked as error:
        if json is not None:
            error.report.save(json)
        raise
    show(report, json)
    for message in report.errors:
        print(f"error: {message}", file=sys.stderr)
    raise typer.Exit(report.status)
