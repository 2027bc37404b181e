"""The hooks that a plugin may implement. Each is called once, when a command first needs the registry."""

from collections.abc import Callable, Iterable
from typing import Any

import pluggy

from verisamp.model.backend import Backend
from verisamp.model.metric import Metric
from verisamp.model.potential import Potential

hookspec = pluggy.HookspecMarker("verisamp")
hookimpl = pluggy.HookimplMarker("verisamp")


@hookspec
def verisamp_samplers() -> Iterable[Any]:
    """Return step functions, black boxes, and dataclasses whose fields are their specs' parameters."""
    raise NotImplementedError


@hookspec
def verisamp_potentials() -> Iterable[Potential | Callable[..., Potential]]:
    """Return potentials, and functions that make one from their specs' parameters."""
    raise NotImplementedError


@hookspec
def verisamp_metrics() -> Iterable[Metric]:
    """Return metrics. Each becomes a kind of claim, and a column of `verisamp law`."""
    raise NotImplementedError


@hookspec
def verisamp_backends() -> Iterable[Backend]:
    """Return back ends, to be chosen with `--backend`."""
    raise NotImplementedError
