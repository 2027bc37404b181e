import verisamp as vs

from . import options
from .output import show, working


def listing(json: options.Json = None) -> None:
    """Show the installed samplers, targets, metrics and back ends."""
    with working(json):
        found = vs.list()
    show(found, json)
