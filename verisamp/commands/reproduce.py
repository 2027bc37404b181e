from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from verisamp import specs
from verisamp.engine import checked_count, generator, open_engine
from verisamp.errors import InputError
from verisamp.model.chain import Chain
from verisamp.paper import pdmp, rslmc
from verisamp.registry import unknown
from verisamp.report.document import Document
from verisamp.report.sheet import Section, Sheet
from verisamp.report.terminal import number
from verisamp.runner import Progress

from .arguments import several, silent
from .law import law
from .sample import sample
from .scaling import scaling

if TYPE_CHECKING:
    from verisamp.report.figure import Figure

PARTS = (*rslmc.EXPERIMENTS, "table")

_FEWEST_CHAINS, _MOST_CHAINS = 1000, 10**8
_VARPIS = 0.0, 0.5  # those of the paper's product potentials, and of its radial one with exponent 2
_DIMS, _SCALING_CHAINS = (16, 32, 64, 128), 1024


@dataclass(frozen=True, kw_only=True, repr=False)
class Reproduction(Sheet, Document):
    """`figures` are the RSLMC paper's, with the protocol's results if it ran on some `chains`.

    `table` has the PDMP paper's exponents of d, and `measured` those of simulated autocorrelation times.
    """

    chains: int | None
    figures: list[dict[str, Any]]
    table: list[dict[str, Any]]
    measured: list[dict[str, Any]]

    @property
    def title(self) -> str:
        return "The papers' results, recomputed"

    def sections(self) -> list[Section]:
        return [*map(self._figure, self.figures), *(self._tables() if self.table else ())]

    def _figure(self, figure: dict[str, Any]) -> Section:
        rows, notes = [], []
        for point in figure["points"]:
            exact = point["method"] == "exact"
            true = number(point["kl"], 5) if exact else f"about {point['kl']:.2g}"
            rows.append(
                [number(point["tau"], 6), true, number(point["paper"]), *[number(point["kde"])] * bool(self.chains)]
            )
            notes += (
                []
                if exact
                else ["Where the KL is approximate, no grid resolves the law. It is from chains, and a little low."]
            )
        if self.chains:
            notes.append(f"On {self.chains:,} exact draws, the protocol's noise floor is {figure['noise_floor']:.2g}.")
        headings = ["tau", "true KL", "paper", *["protocol"] * bool(self.chains)]
        title = f"Li, Wang and Wang, Figure {figure['figure']}: RSLMC on {figure['target']}"
        return Section(title, headings, rows, list(dict.fromkeys(notes)))

    def _tables(self) -> Iterator[Section]:
        def power(value: float) -> str:
            return f"d^{round(value, 2) + 0.0:g}"

        def interval(found: dict[str, Any]) -> str:
            return "{} ({:.2f} to {:.2f})".format(power(found["estimate"]), *found["interval"])

        keys = "refresh_rate", "paper_refresh_rate", "alpha", "paper_alpha"
        yield Section(
            "Andrieu, Durmus, Nüsken and Roussel, Table 1: the bound's dependence on d",
            ["sampler", "varpi", "best refresh rate", "paper", "alpha", "paper"],
            [[row["name"], number(row["varpi"]), *(power(row[key]) for key in keys)] for row in self.table],
        )
        yield Section(
            "Autocorrelation times on a standard Gaussian, simulated at the best refresh rate",
            ["sampler", "energy", "coordinate", "bound"],
            [[row["name"], interval(row["U"]), interval(row["x"]), power(row["bound"])] for row in self.measured],
            [f"The slopes are fitted from d = {_DIMS[0]} to {_DIMS[-1]}, with 95% intervals."],
        )

    def plot(self) -> Figure:
        """The RSLMC paper's figures or, without those, the simulated autocorrelation times."""
        from verisamp.report.figure import curve, label, panels, slopes

        figure, grid = panels(len(self.figures) or 1, columns=2)
        for shown, axes in zip(self.figures, grid, strict=False):
            taus, kl, kde, paper = ([p[key] for p in shown["points"]] for key in ("tau", "kl", "kde", "paper"))
            sampled = [p["kl"] if p["method"] == "sampled" else None for p in shown["points"]]
            curve(axes, taus, kl, "true value")
            curve(axes, taus, sampled, "true value, from chains", "o", color="C0", markerfacecolor="white")
            curve(axes, taus, paper, "the paper's text", "X", color="C3", zorder=3)
            curve(axes, taus, kde, "the paper's protocol", "s-", color="C1", linewidth=1)
            curve(axes, taus, [shown["noise_floor"]] * len(taus), "its noise floor", "-.", color="C1", linewidth=1)
            slopes(axes, taus, kl, [4, 2])
            label(axes, f"RSLMC on {shown['target']}", "step size tau", "KL from the target")
        if not self.figures:
            for row in self.measured:
                curve(grid[0], _DIMS, row["energy_times"], row["name"])
            label(grid[0], "PDMPs on a standard Gaussian", "dimension", "autocorrelation time of the energy")
        return figure


def reproduce(
    parts: Any = None,
    *,
    protocol: bool = False,
    chains: int | None = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Reproduction:
    """The RSLMC paper's figures with their true values, and the PDMP paper's Table 1.

    `parts` are any of logcosh, double-well, logistic, mixture and table; by default, all. With `protocol`, the
    paper's own estimates are made too: from 10^7 `chains`, unless fewer are asked for, run to the time 50.
    """
    wanted = several(parts) or list(PARTS)
    for part in wanted:
        if part not in PARTS:
            raise InputError(unknown("part", str(part), PARTS))
    if chains is not None and not protocol:
        raise InputError("chains are run only for the paper's protocol; add --protocol")
    if protocol:
        chains = checked_count("chains", rslmc.CHAINS if chains is None else chains, _FEWEST_CHAINS, _MOST_CHAINS)
    seed = checked_count("the seed", seed, 0, 2**64 - 1)
    run = {"seed": seed, "backend": backend, "threads": threads, "scheduler": scheduler, "progress": progress}
    return Reproduction(
        chains=chains,
        figures=[_figure(each, chains, run) for name, each in rslmc.EXPERIMENTS.items() if name in wanted],
        table=list(_exponents()) if "table" in wanted else [],
        measured=list(_measured(run)) if "table" in wanted else [],
        seed=seed,
        backend=backend,
    )


def _figure(experiment: rslmc.Experiment, chains: int | None, run: dict[str, Any]) -> dict[str, Any]:
    U, points, floor = specs.target(experiment.target), [], None

    def from_chains(tau: float) -> float:
        with open_engine(run["backend"], run["threads"], run["scheduler"]) as engine:
            return rslmc.histogram_kl(Chain(specs.sampler(rslmc.SAMPLER), U, tau), engine, (run["seed"], "histogram"))

    def by_protocol(tau: float, count: int) -> float:
        ends = sample(rslmc.SAMPLER, U, tau=tau, chains=count, steps=rslmc.steps_to_horizon(tau), **run)
        return experiment.kde_kl(ends, reference)

    if chains:
        reference = U.draw(generator((run["seed"], "reference")), chains)
        floor = experiment.kde_kl(U.draw(generator((run["seed"], "floor")), chains), reference)
    smooth = [tau for tau in experiment.taus if tau < experiment.folding]
    resolved = {point["tau"]: point["kl"] for point in law(rslmc.SAMPLER, U, tau=smooth, metrics="kl", **run).points}
    for tau in experiment.taus:
        exact = resolved.get(tau) is not None
        points.append(
            {
                "tau": tau,
                "kl": resolved[tau] if exact else from_chains(tau),
                "method": "exact" if exact else "sampled",
                "paper": experiment.reported.get(tau),
                "kde": by_protocol(tau, chains) if chains else None,
            }
        )
    return {"figure": experiment.figure, "target": experiment.target, "points": points, "noise_floor": floor}


def _exponents() -> Iterator[dict[str, Any]]:
    for row in pdmp.TABLE:
        for varpi in _VARPIS[: 1 + row.powers[1]]:
            (refresh_rate, alpha), stated = row.computed(varpi), row.stated(varpi)
            paper = {"paper_refresh_rate": stated, "paper_alpha": -stated}
            yield {"name": row.name, "varpi": varpi, "refresh_rate": refresh_rate, "alpha": alpha, **paper}


def _measured(run: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each sampler as the last, and sharpest, of its rows would have it. An IACT is at most 2 A / alpha."""
    for row in {row.sampler: row for row in pdmp.TABLE}.values():
        found = scaling(row.sampler, "gaussian", _DIMS, refresh_power=row.stated(0), chains=_SCALING_CHAINS, **run)
        times = [point["estimate"] for point in found.points if point["observable"] == "U"]
        yield {"name": row.sampler, "bound": row.stated(0), "energy_times": times, **found.exponents}
