import math
import numbers
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType
from rich.text import Text

from verisamp import specs
from verisamp.engine import open_engine
from verisamp.errors import InputError
from verisamp.laws.profile import profile
from verisamp.laws.resolve import Problem, Resolution
from verisamp.model.law import Law
from verisamp.model.start import Start
from verisamp.registry import registry
from verisamp.report.document import Document
from verisamp.report.terminal import Printable, number, table
from verisamp.runner import Progress

from .arguments import several, silent, step_sizes

if TYPE_CHECKING:
    from verisamp.report.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class Laws(Printable, Document):
    """`points` has the distances at each step size, and `densities` each resolved law with its truth."""

    sampler: str
    target: str
    horizon: float | None
    against: str
    metrics: dict[str, str]
    points: list[dict[str, Any]]
    densities: dict[float, tuple[Law, Law]] = field(default_factory=dict, metadata={"stored": False})

    def __rich__(self) -> RenderableType:
        when = "stationary law" if self.horizon is None else f"law at time {self.horizon:g}"
        title = Text(f"{self.sampler} on {self.target}: distance of the {when} from the {self.against}")
        rows = [[number(p["tau"], 6), *(number(p[name], 5) or "-" for name in self.metrics)] for p in self.points]
        notes = [Text(f"tau = {point['tau']:g}: {point['note']}") for point in self.points if point["note"]]
        return Group(title, "", table(["tau", *self.metrics], rows), *[""] * bool(notes), *notes)

    def plot(self) -> "Figure":
        """Each distance against the step, and the law at the largest step that is resolved."""
        from verisamp.report.plots import draw_distances, draw_law, figure_of

        about = f"{self.sampler} on {self.target}: "
        drawings = [partial(draw_distances, self.points, list(self.metrics), about)]
        for tau in sorted(self.densities)[-1:]:
            drawings.append(partial(draw_law, profile(tau, *self.densities[tau]), about))
        return figure_of(drawings)


def law(
    sampler: Any,
    target: Any,
    *,
    tau: Any,
    horizon: float | None = None,
    against: str = "diffusion",
    start: Any = None,
    metrics: Any = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Laws:
    """The distances of a sampler's law from the truth at each step size, by quadrature, for d <= 2.

    The law is the stationary one, or the one after ceil(horizon / tau) steps, which is held `against` the
    "diffusion" at that time or the "target". `metrics` are names; by default, all. An unresolved number is None.
    """
    if not (taus := step_sizes(tau)):
        raise InputError("give at least one step size tau")
    if horizon is not None and not (isinstance(horizon, numbers.Real) and 0 < horizon < math.inf):
        raise InputError(f"the horizon must be positive and finite, not {horizon!r}")
    if against not in ("diffusion", "target"):
        raise InputError(f"against must be diffusion or target, not {against!r}")
    shelf = registry().metrics
    chosen = [shelf[name] for name in several(metrics)] or [entry.item for entry in shelf]
    problem = Problem(specs.sampler(sampler), specs.target(target), horizon, Start.parse(start), against == "target")
    found: list[Resolution] = []
    with open_engine(backend, threads, scheduler) as engine:
        for resolution in engine.map(partial(problem.resolve, metrics=chosen), taus, problem.workers):
            found.append(resolution)
            progress(f"{problem.sampler.name} on {problem.U.name}", len(found) / len(taus))
    names = {metric.name: metric.summary for metric in chosen}
    return Laws(
        sampler=problem.sampler.name,
        target=problem.U.name,
        horizon=horizon,
        against="target" if horizon is None else against,
        metrics=names,
        points=[_point(resolution, list(names)) for resolution in found],
        densities={r.tau: (r.fine.law, r.fine.truth) for r in found if r.fine is not None},
        seed=seed,
        backend=backend,
    )


def _point(resolution: Resolution, names: list[str]) -> dict[str, Any]:
    missing = [name for name in names if name not in resolution.distances]
    if resolution.fine is None:
        note = f"unresolved: {resolution.problem}"
    elif resolution.exact:
        note = "exact: the bias is at rounding level"
    else:
        note = f"finer and wider grids do not agree on {', '.join(missing)}, which may be infinite" * bool(missing)
    return {
        "tau": resolution.tau,
        "resolved": resolution.fine is not None,
        **{name: resolution.distances.get(name) for name in names},
        "exact": resolution.exact,
        "escaped": resolution.escaped,
        "note": note,
    }
