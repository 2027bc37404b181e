"""Other libraries' samplers, as black boxes. A library is imported only when its sampler is run."""

from typing import Any

import verisamp as vs

from . import blackjax, emcee


@vs.hookimpl
def verisamp_samplers() -> list[Any]:
    return [*blackjax.SAMPLERS, *emcee.SAMPLERS]
