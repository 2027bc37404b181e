"""Races one of verisamp's samplers beside peers. Each peer runs its best variant, and must give the same law."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from . import peers
from .timing import markdown, race

Variants = Callable[[peers.Target, int, int], dict[str, peers.Run]]

_SHARE = 16


def ours(sampler: str, target: str, chains: int, steps: int, backend: str = "numba") -> peers.Run:
    """The whole of `vs.sample`, tracing included, on one thread."""
    import verisamp as vs

    U = peers.our_target(target)
    options = {"tau": peers.TAU, "start": np.full(U.dim, peers.START), "backend": backend, "threads": 1}
    return lambda: [vs.sample(sampler, U, chains=chains, steps=steps, **options).T]


def same_law(*ends: peers.Parts) -> bool:
    """Whether two runs agree, to 6 standard errors, on each coordinate's first two moments and on their means."""
    moments = []
    for parts in ends:
        x = np.vstack([part.get() if hasattr(part, "get") else part for part in parts])
        rows = np.vstack([x, x * x, x.mean(axis=0), (x * x).mean(axis=0)])
        moments.append((rows.mean(axis=1), rows.var(axis=1) / rows.shape[1]))
    (first, first_variance), (second, second_variance) = moments
    return bool(np.all(np.abs(first - second) < 6 * np.sqrt(first_variance + second_variance)))


def counting(run: Callable[[], Any], units: float) -> Callable[[], float]:
    def rival() -> float:
        run()
        return units

    return rival


def _usable(name: str, runs: Mapping[str, peers.Run], expected: peers.Parts) -> Iterator[tuple[str, peers.Run]]:
    """A variant that this version of its library cannot run is named and left out. One with a wrong law is fatal."""
    for variant, run in runs.items():
        try:
            ends = run()
        except Exception as error:
            print(f"warning: {name}'s variant {variant} is left out: {error!r}", file=sys.stderr)
            continue
        if not same_law(expected, ends):
            raise SystemExit(f"error: {name} ({variant}) and verisamp give different laws")
        yield variant, run


def table(
    sampler: str, libraries: Mapping[str, Variants], sizes: Mapping[str, tuple[int, int]], backend: str = "numba"
) -> str:
    """Nanoseconds a chain-step, on each target with its numbers of chains and steps.

    The peers take a share of the steps, so that all turns last about as long. Their compilation is not timed.
    """
    rows = []
    for target, (chains, steps) in sizes.items():
        fewer = math.ceil(steps / _SHARE)
        expected = ours(sampler, target, chains, fewer, backend)()
        rivals = {"verisamp": counting(ours(sampler, target, chains, steps, backend), chains * steps / 1e9)}
        for name, variants in libraries.items():
            for variant, run in _usable(name, variants(peers.TARGETS[target], chains, fewer), expected):
                rivals[f"{name}: {variant}"] = counting(run, chains * fewer / 1e9)
        times = race(rivals, rounds=3)
        mine, *theirs = (min(t for key, t in times.items() if key.startswith(own)) for own in ("verisamp", *libraries))
        cells = [f"{ns:.3g}" if ns < 999 else f"{ns:,.0f}" for ns in (mine, *theirs)]
        rows.append([target, f"{chains} x {steps}", *cells, f"**{min(theirs) / mine:.1f}x**"])
    return markdown(["Target", "Chains x steps", "verisamp", *libraries, "Ratio to the fastest"], rows)
