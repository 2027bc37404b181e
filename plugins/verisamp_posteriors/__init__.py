"""Posteriors on data."""

from collections.abc import Callable

import verisamp as vs

from .logistic import logistic_regression


@vs.hookimpl
def verisamp_potentials() -> list[Callable[..., vs.Potential]]:
    return [logistic_regression]
