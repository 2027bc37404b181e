"""Piecewise deterministic samplers: one engine, `PDMP`, and the members of its family."""

from typing import Any

import verisamp as vs

from .boomerang import Boomerang
from .bps import BPS, LocalBPS
from .engine import PDMP, State
from .envelope import Envelope
from .rhmc import RHMC
from .zigzag import ZigZag

__all__ = ["BPS", "PDMP", "RHMC", "Boomerang", "Envelope", "LocalBPS", "State", "ZigZag"]


@vs.hookimpl
def verisamp_samplers() -> list[Any]:
    return [ZigZag, BPS, LocalBPS, Boomerang, RHMC]
