"""RSLMC as a plain numba loop over chains and steps, with SFC64 and fast maths. Each target is compiled in."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from .peers import DESIGN, START, TARGETS, TAU, Run, Target

_inline = numba.njit(fastmath=True, error_model="numpy", inline="always")
_COLUMNS = np.ascontiguousarray(DESIGN.T)


def _elementwise(slope: Callable[[float], float]) -> Callable[..., None]:
    slope = _inline(slope)

    def drift(x):
        for i in range(len(x)):
            first = slope(x[i])
            x[i] -= TAU / 2 * (first + slope(x[i] - TAU * first))

    return drift


def _well(x):
    x[0] *= math.exp(4 * TAU) / math.sqrt(1 + 4 * TAU * (1 + math.exp(8 * TAU)) * x[0] * x[0])


@_inline
def _mixture_grad(x, y):
    u, v = x + 2, x - 2
    a, b = (0.5 * u - 0.2 * y) / 0.26, (0.6 * y - 0.2 * u) / 0.26
    c, d = (0.7 * v + 0.1 * y) / 0.34, (0.5 * y + 0.1 * v) / 0.34
    share = 1 / (1 + math.exp((v * c - u * a + y * (d - b) + math.log(0.34 / 0.26)) / 2))
    return a + share * (c - a), b + share * (d - b)


def _mixture(x):
    a, b = _mixture_grad(x[0], x[1])
    c, d = _mixture_grad(x[0] - TAU * a, x[1] - TAU * b)
    x[0] -= TAU / 2 * (a + c)
    x[1] -= TAU / 2 * (b + d)


@_inline
def _regression_grad(x):
    return x - _COLUMNS @ (1 / (1 + np.exp(DESIGN @ x)))


def _regression(x):
    g = _regression_grad(x)
    x -= TAU / 2 * (g + _regression_grad(x - TAU * g))


_DRIFTS = {
    "logcosh": _elementwise(lambda x: x + 0.8 * math.tanh(x)),
    "double-well": _well,
    "logistic": _elementwise(lambda x: math.tanh(x / 2)),
    "mixture": _mixture,
    "gaussian": _elementwise(lambda x: x),
    "logistic-regression": _regression,
}


@cache
def _loop(family: str, d: int) -> Any:
    drift = _inline(_DRIFTS[family])

    @numba.njit(fastmath=True, error_model="numpy")
    def run(chains, steps, rng):
        ends, x = np.empty((d, chains)), np.empty(d)
        for chain in range(chains):
            x[:] = START
            for _ in range(steps):
                drift_first = rng.random() < 0.5
                if drift_first:
                    drift(x)
                for i in range(d):
                    x[i] += math.sqrt(2 * TAU) * rng.standard_normal()
                if not drift_first:
                    drift(x)
            ends[:, chain] = x
        return ends

    return run


def numba_variants(target: Target, chains: int, steps: int) -> dict[str, Run]:
    family = next(spec for spec, known in TARGETS.items() if known is target).partition(":")[0]
    rng = np.random.Generator(np.random.SFC64(0))
    return {"SFC64": lambda: [_loop(family, target.dim)(chains, steps, rng)]}
