"""Samplers that discretise the Langevin diffusion dX = -grad U dt + sqrt(2 / beta) dW."""

from typing import Any

import verisamp as vs

from .leimkuhler_matthews import LeimkuhlerMatthews
from .lie_trotter import LieTrotter
from .lmc import lmc
from .mala import MALA
from .randomized_midpoint import randomized_midpoint
from .rslmc import RSLMC
from .strang import Strang


@vs.hookimpl
def verisamp_samplers() -> list[Any]:
    return [RSLMC, lmc, MALA, LieTrotter, Strang, LeimkuhlerMatthews, randomized_midpoint]
