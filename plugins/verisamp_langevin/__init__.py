"""Samplers that discretise Langevin dynamics, and their Metropolised relatives."""

from typing import Any

import verisamp as vs

from .hmc import HMC
from .kinetic import BAOAB, RandomKinetic
from .leimkuhler_matthews import LeimkuhlerMatthews
from .lie_trotter import LieTrotter
from .lmc import lmc
from .mala import MALA
from .random_walk import RandomWalk
from .randomized_midpoint import randomized_midpoint
from .rslmc import RSLMC
from .strang import Strang


@vs.hookimpl
def verisamp_samplers() -> list[Any]:
    overdamped = [RSLMC, lmc, LieTrotter, Strang, LeimkuhlerMatthews, randomized_midpoint]
    return [*overdamped, MALA, RandomWalk, HMC, BAOAB, RandomKinetic]
