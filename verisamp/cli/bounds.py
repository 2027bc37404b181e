from typing import Annotated

from typer import Option

import verisamp as vs

from . import options
from .output import show, working


def bounds(
    sampler: options.Sampler,
    target: options.Target,
    tau: Annotated[
        str | None, Option(metavar="LIST", help="Step sizes at which to give an overdamped sampler's own rates too.")
    ] = None,
    json: options.Json = None,
) -> None:
    """Print the rates of convergence that theory gives for a sampler on a target."""
    with working(json):
        found = vs.bounds(sampler, target, tau=tau)
    show(found, json)
