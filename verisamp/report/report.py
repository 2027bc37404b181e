"""`Report`: the results of a run of checks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType
from rich.text import Text

from verisamp.errors import InputError, describe
from verisamp.files import PathLike, write_text
from verisamp.model.result import Result, Verdict

from .document import Document, read
from .junit import junit
from .terminal import Printable, number, table

if TYPE_CHECKING:
    from .figure import Figure

_COLOURS = {Verdict.FAIL: "bold red", Verdict.INCONCLUSIVE: "yellow", Verdict.PASS: "green", Verdict.SKIP: "dim"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Printable, Document):
    """If every claim is true, the chance of any FAIL among `results` is at most `alpha`."""

    alpha: float
    results: list[Result]

    @property
    def verdict(self) -> Verdict:
        found = {result.verdict for result in self.results}
        return next((verdict for verdict in Verdict if verdict in found), Verdict.SKIP)

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.PASS

    def __bool__(self) -> bool:
        """So that `assert vs.check(...)` cannot hold by accident."""
        return self.passed

    @property
    def errors(self) -> list[str]:
        """What users' or plugins' code raised, once each."""
        return list(dict.fromkeys(result.reason for result in self.results if result.error))

    @property
    def headline(self) -> str:
        """One line on the result that decides the verdict."""
        result = next(result for result in self.results if result.verdict == self.verdict)
        return f"{self.verdict.upper()} {result.sampler} on {result.target}, {result.claim}: {result.reason}"

    @property
    def tally(self) -> str:
        """Such as "1 fail, 5 pass"."""
        counts = Counter(result.verdict for result in self.results)
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])

    @property
    def status(self) -> int:
        """The command's exit status."""
        return 2 if self.errors else {Verdict.PASS: 0, Verdict.FAIL: 1}.get(self.verdict, 3)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def to_dict(self) -> dict[str, Any]:
        return {"format": None, "verdict": self.verdict.value} | super().to_dict()

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        """The report in a JSON file that `save` wrote."""
        stored = read(path)
        try:
            results = [
                Result(
                    **row | {"verdict": Verdict(row["verdict"]), "interval": row["interval"] and tuple(row["interval"])}
                )
                for row in stored["results"]
            ]
            return cls(results=results, **{name: stored[name] for name in ("alpha", "seed", "backend", "versions")})
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a report of verisamp check ({describe(error)})") from None

    def save_junit(self, path: PathLike) -> None:
        write_text(path, junit(self.results))

    def save_html(self, path: PathLike) -> None:
        """Write one self-contained page, with each result's plots."""
        from .html import render

        write_text(path, render("report", self, whole=True))

    def plot(self, index: int | None = None) -> "Figure":
        """The evidence behind every result, or behind `results[index]`, as a Matplotlib figure."""
        from .plots import figure_of, panels_of

        chosen = self.results if index is None else [self.results[index]]
        return figure_of([panel for result in chosen for panel in panels_of(result, titled=True)])

    def _repr_html_(self) -> str:
        from .html import render

        return render("report", self, whole=False)

    def __rich__(self) -> RenderableType:
        rows = [
            [result.sampler, result.target, result.claim, *evidence(result), _label(result)] for result in self.results
        ]
        notes = [line for result in self.results if not result.error for line in _notes(result, len(self.results))]
        verdict = self.verdict.upper(), _COLOURS[self.verdict]
        summary = Text.assemble(verdict, f": {self.tally} (alpha = {self.alpha:g})")
        headings = ["sampler", "target", "claim", "estimate", "constant", "steps", "verdict"]
        return Group(table(headings, rows), "", *notes, *[""] * bool(notes), summary)


class NothingChecked(InputError):
    """Every check stopped on an error in a user's code. The message is the first of them."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.errors[0])
        self.report = report


def _label(result: Result) -> Text:
    return Text("ERROR", "bold red") if result.error else Text(result.verdict.upper(), _COLOURS[result.verdict])


def evidence(result: Result) -> list[str]:
    """The estimate, the constant and the range of steps, as a table shows them."""
    taus = sorted({point["tau"] for point in result.points if point.get("tau")})
    steps = " to ".join(number(tau, 2) for tau in dict.fromkeys(taus[-1:] + taus[:1]))
    estimate = "exact" if result.details.get("exact") else number(result.estimate)
    estimate = ">= " * bool(result.details.get("at_least")) + estimate
    return [estimate, number(result.details.get("constant")), steps]


def _notes(result: Result, total: int) -> Iterator[Text]:
    """A pass needs no words, unless the report is short or the pass has a caveat."""
    reason = result.reason if result.verdict != Verdict.PASS or total <= 3 else ""
    if words := ". Note: ".join(filter(None, [reason, result.details.get("caveat")])):
        yield Text.assemble(_label(result), f" {result.sampler} on {result.target}, {result.claim}: ", words)
    if result.verdict == Verdict.FAIL:
        yield Text(f"  replay: {result.replay}", "dim")
