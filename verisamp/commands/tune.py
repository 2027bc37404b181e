from __future__ import annotations

from dataclasses import dataclass
from decimal import ROUND_UP, Context
from typing import TYPE_CHECKING, Any

from verisamp import specs
from verisamp.checks.case import Case, Settings
from verisamp.engine import open_engine
from verisamp.model.claim import Claim
from verisamp.model.start import Start
from verisamp.report.document import Document
from verisamp.report.sheet import Section, Sheet
from verisamp.report.terminal import number
from verisamp.runner import Progress
from verisamp.tuning.gauge import Gauge, Trial
from verisamp.tuning.plan import Plan, by_sampling, gauge_for, plan_for
from verisamp.tuning.tolerance import Tolerances

from .arguments import silent

if TYPE_CHECKING:
    from verisamp.report.figure import Figure

PLAN_HEADINGS = "tolerance", "tau", "estimate", "bound", "burn-in", "gradients", "values of U", "seconds"


def plan_cells(plan: Plan) -> list[str]:
    """The bound is rounded up, so that it holds as printed."""
    bound = plan.bound and float(Context(3, ROUND_UP).create_decimal(plan.bound))
    counts = ["" if n is None else f"{n:,.0f}" for n in (plan.burn_in, plan.gradients, plan.values)]
    sizes = [number(plan.tolerance), number(plan.tau, 6), number(plan.estimate), number(bound)]
    return [cell or "-" for cell in (*sizes, *counts, number(plan.seconds, 2))]


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning(Sheet, Plan, Document):
    """A `Plan`, whose `tau` is None if no step was shown to meet the tolerance. `points` are the steps tried.

    `distance` says exactly what is bounded, and `basis` what the bound rests on.
    """

    sampler: str
    target: str
    metric: str
    method: str
    alpha: float
    start: Start
    distance: str
    basis: str
    points: list[Trial]

    def __bool__(self) -> bool:
        return self.tau is not None

    @property
    def title(self) -> str:
        found = f"tau = {self.tau:g} meets" if self else "no step was shown to meet"
        return f"{self.sampler} on {self.target}: {found} {self.metric} <= {self.tolerance:g}"

    def sections(self) -> list[Section]:
        notes = [f"Note: {self.note}."] * bool(self.note) + [f"Bounded: {self.distance}", self.basis]
        if not self:
            return [Section("", notes=notes)]
        cost = f"The burn-in is in steps from N({self.start}) in each coordinate, and its cost is for one chain."
        return [Section("", PLAN_HEADINGS, [plan_cells(self)], [*notes, cost])]

    def plot(self) -> Figure:
        """The bound at each step that was tried."""
        from verisamp.report.figure import GREY, curve, label, panels

        figure, (axes,) = panels(1)
        sharpest = {trial.tau: trial for trial in sorted(self.points, key=lambda trial: -trial.bound)}
        curve(axes, sharpest, [trial.bound for trial in sharpest.values()], "upper bound")
        if self.method == "sampled":
            curve(axes, sharpest, [trial.estimate for trial in sharpest.values()], "estimate", ".:")
        curve(axes, [self.tau], [self.bound], "chosen", "D", color="C3")
        if axes.has_data():
            axes.axhline(self.tolerance or 0, color=GREY, linestyle="--", linewidth=1, label="tolerance")
        label(axes, f"{self.sampler} on {self.target}", "step size tau", self.metric)
        return figure


def tune(
    sampler: Any,
    target: Any,
    tolerance: str,
    *,
    method: str = Settings.method,
    alpha: float = Settings.alpha,
    budget: float = Settings.budget,
    start: Any = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Tuning:
    """The largest step at which the stationary law is shown to meet a `tolerance` such as "w1=1e-3".

    Quadrature bounds any metric, for d <= 2. Elsewhere sampling bounds w1 for every single coordinate, and errs
    with probability at most `alpha`. The burn-in is from `start`. Raises `Unsupported` if neither method applies.
    """
    wanted = Tolerances.parse(tolerance, count=1)
    settings = Settings(alpha=alpha, budget=budget, method=method, start=Start.parse(start), seed=seed)
    made, U = specs.sampler(sampler), specs.target(target)
    with open_engine(backend, threads, scheduler) as engine:
        case = Case(made, U, Claim(wanted.metric), settings, engine)

        def attempt(gauge: Gauge) -> tuple[Gauge, Plan]:
            return gauge, plan_for(
                gauge, wanted.values[0], lambda tau: progress(f"tau = {tau:g}", case.seconds / budget)
            )

        gauge, plan = attempt(gauge_for(case))
        # Chains may still show something of a law that is too rough for every grid.
        if (method, gauge.method, wanted.metric) == ("auto", "exact", "w1") and all(t.note for t in gauge.trials):
            gauge, plan = attempt(gauge_for(by_sampling(case)))
    return Tuning(
        **vars(plan),
        sampler=made.name,
        target=U.name,
        metric=wanted.metric,
        method=gauge.method,
        alpha=alpha,
        start=settings.start,
        distance=gauge.distance,
        basis=gauge.basis,
        points=gauge.trials,
        seed=seed,
        backend=backend,
    )
