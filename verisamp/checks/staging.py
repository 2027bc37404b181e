"""Stages of fresh samples, each sized by what the last one showed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from verisamp.engine import GROUPS, MAX_COUNT
from verisamp.stats.stages import share

from .case import Case

_MAX_STAGES = 24
_MAX_GROWTH = 16


@dataclass
class Stage:
    """`size` is in independent units. Set `growth` to ask for that many times more in the next stage."""

    number: int
    size: int
    alpha: float
    growth: float = 4.0


def stages(case: Case, alpha: float, first: int) -> Iterator[Stage]:
    """Sizes depend on the data alone, never on the clock, which only decides whether a stage is begun."""
    size = first
    for number in range(1, _MAX_STAGES + 1):
        began = case.seconds
        yield (stage := Stage(number, size, share(alpha, number)))
        # A distant goal is approached by way of a stage that is cheap beside it, which may show a fault sooner.
        growth = stage.growth if stage.growth <= 2 * _MAX_GROWTH else min(stage.growth / 8, _MAX_GROWTH)
        size = math.ceil(size * growth)
        size += -size % GROUPS * (size > GROUPS)
        # The first stage is mostly compilation, and says little of what the next will take.
        if size > MAX_COUNT or not case.can_afford((case.seconds - began) * growth / 2 * (number > 1)):
            return
