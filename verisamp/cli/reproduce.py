from typing import Annotated

from typer import Argument, Option

import verisamp as vs

from . import options
from .output import illustrating, show


def reproduce(
    parts: Annotated[
        list[str] | None,
        Argument(help="Any of logcosh, double-well, logistic, mixture and table. [default: all]", show_default=False),
    ] = None,
    protocol: Annotated[bool, Option("--protocol", help="Run the RSLMC paper's own simulation and KDE too.")] = False,
    chains: Annotated[float | None, Option(metavar="N", help="Chains for the protocol. [default: 1e7]")] = None,
    seed: options.Seed = 0,
    backend: options.Backend = "numba",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    html: options.Html = None,
    plot: options.Plot = None,
) -> None:
    """Recompute the RSLMC paper's four figures, and the PDMP paper's Table 1."""
    with illustrating(json, html, plot) as progress:
        reproduction = vs.reproduce(
            parts,
            protocol=protocol,
            chains=chains,  # type: ignore[arg-type]  # a float, so that 1e7 can be typed
            seed=seed,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        )
    show(reproduction, json, html, plot)
