"""How the time that a sampler takes to forget grows with the dimension."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.console import Group, RenderableType

from verisamp import specs
from verisamp.checks.case import Settings
from verisamp.checks.hypocoercivity import process_of
from verisamp.engine import GROUPS, Engine, Seed, checked_count, open_engine
from verisamp.errors import InputError, Unsupported, blaming
from verisamp.estimators.autocorrelation import FIRST_TICKS, Correlator
from verisamp.estimators.paths import Paths
from verisamp.estimators.population import Population
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.report.document import Document
from verisamp.report.terminal import Printable, number, table
from verisamp.runner import Progress
from verisamp.stats.jackknife import Estimate
from verisamp.stats.stages import critical

from .arguments import several, silent

_OBSERVABLES = "U", "x"
_PILOT_CHAINS, _MOST_TICKS = 512, 1 << 18
_FORGOTTEN = 0.04  # an exponential that ends below this has its IACT estimated within 2%


@dataclass(frozen=True, kw_only=True, repr=False)
class Scaling(Printable, Document):
    """`points` holds an IACT for each dimension and observable, and `exponents[observable]` the power of d."""

    sampler: str
    alpha: float
    points: list[dict[str, Any]]
    exponents: dict[str, dict[str, Any]]

    def __rich__(self) -> RenderableType:
        def cells(row: dict[str, Any]) -> list[str]:
            return [number(row["estimate"]), " to ".join(map(number, row["interval"]))]

        times = [[row["observable"], str(row["d"]), *cells(row)] for row in self.points]
        powers = [[name, *cells(row)] for name, row in self.exponents.items()]
        return Group(
            table(["observable", "d", "IACT", "interval"], times),
            "",
            table(["observable", "exponent", "interval"], powers),
        )


def scaling(
    sampler: Any,
    target: str | Callable[[int], Any] = "gaussian",
    dims: Sequence[int] = (16, 32, 64, 128, 256),
    *,
    refresh_power: float = 0.0,
    chains: int = 4096,
    alpha: float = 0.05,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Scaling:
    """Fit IACT = C d^exponent, in the time of the process, for the energy U and for a coordinate x.

    `target` is a spec that takes the parameter d, or a function from d to a target. The sampler's refreshment
    rate is multiplied by d to the `refresh_power`. Each interval misses with probability about `alpha`.
    """
    Settings(alpha=alpha, seed=seed)
    made, chains = specs.sampler(sampler), GROUPS * -(-checked_count("chains", chains, GROUPS) // GROUPS)
    dims = sorted({checked_count("a dimension", d, 1) for d in several(dims)})
    if len(dims) < 2:
        raise InputError("an exponent needs at least two dimensions")
    found = []
    with open_engine(backend, threads, scheduler) as engine:
        for k, d in enumerate(dims):
            progress(f"{made.name} at d = {d}", k / len(dims))
            try:
                found.append(_iacts(_refreshed(made, d, refresh_power), _target(target, d), chains, engine, (seed, d)))
            except Unsupported as reason:
                raise InputError(str(reason)) from None
    names = [name for name in _OBSERVABLES if all(name in iacts for iacts in found)]
    points = [
        {"observable": name, "d": d, **_interval(iacts[name].value, iacts[name].radius(alpha))}
        for name in names
        for d, iacts in zip(dims, found, strict=True)
    ]
    exponents = {name: _exponent(dims, [iacts[name] for iacts in found], alpha) for name in names}
    return Scaling(sampler=made.name, alpha=alpha, points=points, exponents=exponents, seed=seed, backend=backend)


def _target(target: str | Callable[[int], Any], d: int) -> Potential:
    if isinstance(target, str):
        return specs.target(f"{target}{',' if ':' in target.rpartition('::')[2] else ':'}d={d}")
    if isinstance(target, Potential) or not callable(target):
        raise InputError("the target of a scaling study is a spec, or a function from d to a target")
    with blaming("the function from d to a target"):
        return specs.target(target(d))


def _refreshed(sampler: Sampler, d: int, power: float) -> Sampler:
    if power == 0:
        return sampler
    field = "friction" if sampler.dynamics == "kinetic" else "refresh_rate"
    with blaming(f"scaling the {field} of {sampler.name}"):
        code = dataclasses.replace(sampler.code, **{field: getattr(sampler.code, field) * d**power})
    return dataclasses.replace(sampler, code=code)


def _iacts(sampler: Sampler, U: Potential, chains: int, engine: Engine, seed: Seed) -> dict[str, Estimate]:
    """A few chains find a horizon, and fresh ones measure over it."""
    correlator, ticks = Correlator(Paths.of(sampler, process_of(sampler, U), Population.of(U, engine))), FIRST_TICKS
    while True:
        pilot = correlator.measure(_PILOT_CHAINS, ticks, (seed, "pilot", ticks))
        finite = all(np.isfinite(iact.value) for iact in pilot.iacts.values())
        if finite and not pilot.lingers(_FORGOTTEN):
            return correlator.measure(chains, ticks, seed).iacts
        if (ticks := 2 * ticks) > _MOST_TICKS or not finite:
            raise InputError(f"{sampler.name} has not forgotten its start on {U.name} by t = {pilot.horizon:g}")


def _exponent(dims: Sequence[int], iacts: list[Estimate], alpha: float) -> dict[str, Any]:
    """The least-squares slope in logarithms. The interval is for that slope, and not for its limit as d grows."""
    centred = np.log(dims) - np.log(dims).mean()
    weights, values = centred / (centred @ centred), np.array([iact.value for iact in iacts])
    error = np.linalg.norm(weights * [iact.error for iact in iacts] / values)
    return _interval(weights @ np.log(values), critical(alpha, GROUPS) * error)


def _interval(value: Any, radius: Any) -> dict[str, Any]:
    return {"estimate": float(value), "interval": (float(value - radius), float(value + radius))}
