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
    draws: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Test draws made elsewhere: CSV, CmdStan CSV, .npy or netCDF.")
    ] = None,
    before: Annotated[str | None, Option(metavar="FILE", help="Starts that `verisamp starts` wrote.")] = None,
    after: Annotated[str | None, Option(metavar="FILE", help="Where those chains ended, row for row.")] = None,
    tau: Annotated[str | None, Option(metavar="LIST", help="Step sizes. [default: chosen for the target]")] = None,
    method: options.Method = "auto",
    alpha: Annotated[float, Option(help="The greatest chance of any false FAIL in the whole run.")] = 1e-3,
    margin: Annotated[float | None, Option(help="The defect that a PASS rules out. [default: per method]")] = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="No check starts a stage past this time.")] = 60.0,
    start: options.Start = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    junit: Annotated[str | None, Option(metavar="FILE", help="Write JUnit XML there.")] = None,
    html: options.Html = None,
) -> None:
    """Check samplers' claims, and give a verdict on each."""
    from verisamp.report.report import NothingChecked

    if draws:  # the files after the first arrive as arguments
        samplers, draws = None, [*draws, *(samplers or [])]
    try:
        with working(json, junit, html) as progress:
            report = vs.check(
                samplers,
                target,
                claim,
                draws=draws or None,
                before=before,
                after=after,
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
        show(report, json)
        errors = report.errors
    except NothingChecked as stopped:
        report, errors = stopped.report, [str(stopped)]
        if json is not None:
            report.save(json)
    if junit is not None:
        report.save_junit(junit)
    if html is not None:
        report.save_html(html)
    for message in errors:
        print(f"error: {message}", file=sys.stderr)
    raise typer.Exit(report.status)
