"""A bound on the total rate of events, simple enough for its Poisson process to be drawn in closed form."""

from typing import NamedTuple

import numpy as np

import verisamp as vs


def positive_part(s: vs.Array) -> vs.Array:
    """max(s, 0), and NaN for NaN. Never -0, by which a wait would be divided to minus infinity."""
    return np.where(s <= 0, 0, s)


class Envelope(NamedTuple):
    """The rate `floor + max(start + growth t, 0)`, with growth >= 0. It holds for times up to `horizon`."""

    floor: vs.Array
    start: vs.Array
    growth: vs.Array
    horizon: vs.Array = np.inf

    def at(self, t: vs.Array) -> vs.Array:
        return self.floor + positive_part(self.start + self.growth * t)

    def first_arrival(self, exponential: vs.Array) -> vs.Array:
        """The time at which the integral of the rate reaches a given value. Infinite or NaN if it never does."""
        idle = np.where(self.start < 0, np.divide(-self.start, self.growth), 0)
        idle = np.where(exponential < self.floor * idle, exponential / self.floor, idle)
        rest, rate = exponential - self.floor * idle, self.at(0)
        return idle + 2 * rest / (rate + np.sqrt(rate**2 + 2 * self.growth * rest))
