from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from verisamp import specs
from verisamp.checks.case import Case, Settings
from verisamp.engine import open_engine
from verisamp.errors import InputError, Unsupported
from verisamp.model.claim import Claim
from verisamp.model.start import Start
from verisamp.report.document import Document
from verisamp.report.sheet import Section, Sheet
from verisamp.runner import Progress
from verisamp.tuning.gauge import Gauge
from verisamp.tuning.plan import Plan, by_sampling, gauge_for, plan_at, plan_for
from verisamp.tuning.tolerance import Tolerances

from .arguments import several, silent, step_sizes
from .tune import PLAN_HEADINGS, plan_cells

if TYPE_CHECKING:
    from verisamp.report.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Entry(Plan):
    """One sampler's plan for one tolerance. `method` is None if the sampler could not be measured."""

    sampler: str
    method: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Sheet, Document):
    """`points` has an entry for each sampler and tolerance. `bases` says what each sampler's bounds rest on."""

    target: str
    metric: str
    alpha: float
    start: Start
    distance: str
    bases: dict[str, str]
    points: list[Entry]

    def __bool__(self) -> bool:
        """Whether every sampler has a cost to compare."""
        return {p.sampler for p in self.points} == {p.sampler for p in self.points if p.burn_in is not None}

    @property
    def title(self) -> str:
        return f"The cost for one chain to come within a tolerance of {self.target}, in {self.metric}"

    def sections(self) -> list[Section]:
        rows = [[point.sampler, *plan_cells(point)] for point in self.points]
        notes = list(dict.fromkeys(f"{point.sampler}: {point.note}." for point in self.points if point.note))
        notes.append(f"Bounded: {self.distance}")
        for basis in dict.fromkeys(self.bases.values()):
            notes.append(f"{', '.join(name for name, own in self.bases.items() if own == basis)}: {basis}")
        notes.append(f"The burn-in is in steps from N({self.start}) in each coordinate.")
        return [Section("", ["sampler", *PLAN_HEADINGS], rows, notes)]

    def plot(self) -> Figure:
        """The work-precision diagram, against gradients and against time."""
        from verisamp.report.figure import curve, label, panels

        figure, (by_gradients, by_time) = panels(2)
        for k, name in enumerate(self.bases):
            own = [point for point in self.points if point.sampler == name]
            errors, style = [point.tolerance for point in own], "osD^v"[k % 5] + "-"
            curve(by_gradients, [point.gradients for point in own], errors, name, style, color=f"C{k}")
            curve(by_time, [point.seconds for point in own], errors, name, style, color=f"C{k}")
        label(by_gradients, self.target, "gradient evaluations for one chain", self.metric)
        label(by_time, self.target, "seconds for one chain", self.metric)
        return figure


def compare(
    samplers: Any,
    target: Any,
    tolerance: str = "w1",
    *,
    tau: Any = None,
    method: str = Settings.method,
    alpha: float = Settings.alpha,
    budget: float = Settings.budget,
    start: Any = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Comparison:
    """Tune each sampler to several tolerances, such as "w1=1e-2,1e-3", and give the cost of reaching each.

    With a metric's name alone, the tolerances suit the target. With step sizes `tau`, those are measured instead.
    `alpha` and `budget` are for each sampler.
    """
    wanted, taus = Tolerances.parse(tolerance), step_sizes(tau)
    if taus and wanted.values:
        raise InputError(f"give tolerances or step sizes, not both; with tau, name the metric alone: {wanted.metric}")
    settings = Settings(alpha=alpha, budget=budget, method=method, start=Start.parse(start), seed=seed)
    made, U = [specs.sampler(spec) for spec in several(samplers)], specs.target(target)
    if not made:
        raise InputError("name at least one sampler to compare")
    names = [s.name if [t.name for t in made].count(s.name) == 1 else f"{s.name} #{k + 1}" for k, s in enumerate(made)]
    points: list[Entry] = []
    with open_engine(backend, threads, scheduler) as engine:
        cases = {name: Case(s, U, Claim(wanted.metric), settings, engine) for name, s in zip(names, made, strict=True)}
        gauges, obstacles = _gauges(cases)
        # Sampling reaches less far than quadrature, and all must meet the same tolerances.
        leader = min(gauges.values(), key=lambda gauge: gauge.method != "sampled")
        for k, (name, gauge) in enumerate(gauges.items()):
            gauge.case = replace(gauge.case, began=gauge.case.began + gauge.case.seconds)  # its budget starts now
            for plan in _plans(gauge, taus, wanted.values or leader.tolerances()):
                points.append(Entry(**vars(plan), sampler=name, method=gauge.method))
                progress(name, k / len(gauges))
    return Comparison(
        target=U.name,
        metric=wanted.metric,
        alpha=alpha,
        start=settings.start,
        distance=leader.distance,
        bases={name: gauge.basis for name, gauge in gauges.items()},
        points=points + [Entry(tolerance=None, sampler=name, note=why) for name, why in obstacles.items()],
        seed=seed,
        backend=backend,
    )


def _plans(gauge: Gauge, taus: tuple[float, ...], tolerances: list[float]) -> Iterator[Plan]:
    if taus:
        return (plan_at(gauge, tau) for tau in sorted(taus, reverse=True))
    return (plan_for(gauge, tolerance) for tolerance in tolerances)


def _gauges(cases: dict[str, Case]) -> tuple[dict[str, Gauge], dict[str, str]]:
    """Gauges of one and the same distance, and why the other samplers have none."""
    gauges, obstacles = {}, {}
    for name, case in cases.items():
        try:
            gauges[name] = gauge_for(case)
        except Unsupported as obstacle:
            obstacles[name] = str(obstacle)
    if not gauges:
        raise Unsupported("; ".join(dict.fromkeys(obstacles.values())))
    # In the plane, quadrature's w1 is a mean over directions, and sampling's the greater of the two axes'.
    if {gauge.method for gauge in gauges.values() if gauge.case.U.dim > 1} == {"exact", "sampled"}:
        return _gauges({name: by_sampling(case) for name, case in cases.items()})
    return gauges, obstacles
