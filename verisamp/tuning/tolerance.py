"""How far from the target a user allows a law to be."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from verisamp.errors import InputError
from verisamp.registry import registry

_MAX_VALUES = 20


class Tolerances(NamedTuple):
    """A metric's name, and values for it from the loosest down."""

    metric: str
    values: list[float]

    @classmethod
    def parse(cls, text: Any, count: int | None = None) -> Tolerances:
        """From `w1`, `w1=1e-3` or `w1=1e-2,1e-3`. `count` is how many values there must be."""
        name, equals, numbers = str(text).partition("=")
        misread = InputError(f"a tolerance is a metric and a positive number, as in w1=1e-3, not {text!r}")
        try:
            values = sorted({float(number) for number in numbers.split(",")} if equals else (), reverse=True)
        except ValueError:
            raise misread from None
        if not all(0 < value < math.inf for value in values) or count not in (None, len(values)):
            raise misread
        if len(values) > _MAX_VALUES:
            raise InputError(f"at most {_MAX_VALUES} tolerances can be given, not {len(values)}")
        return cls(registry().metrics[name.strip()].name, values)
