import builtins
import inspect
from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType

from verisamp.errors import InputError
from verisamp.model.naming import summary_of
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler
from verisamp.registry import Entry, registry
from verisamp.report.document import Document
from verisamp.report.terminal import Printable, table

Rows = builtins.list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True, repr=False)
class Listing(Printable, Document):
    samplers: Rows
    targets: Rows
    metrics: Rows
    backends: Rows
    problems: builtins.list[str]

    def __rich__(self) -> RenderableType:
        parts: builtins.list[RenderableType] = []
        shelves = {"sampler": self.samplers, "target": self.targets, "metric": self.metrics, "back end": self.backends}
        for heading, rows in shelves.items():
            cells = [
                [row["name"], " ".join(row.get("claims", ())), _settings(row), row["plugin"], row["summary"]]
                for row in rows
            ]
            parts += [table([heading, "claims", "parameters", "plugin", "summary"], cells), ""]
        return Group(*parts[:-1])


def list() -> Listing:
    """The installed samplers, targets, metrics and back ends, and any problems with their plugins."""
    found = registry()
    return Listing(
        samplers=[
            _row(entry, isinstance(entry.item, type)) | {"claims": _claims(entry.item)} for entry in found.samplers
        ],
        targets=[_row(entry, not isinstance(entry.item, Potential)) for entry in found.potentials],
        metrics=[_row(entry) | {"power": entry.item.power} for entry in found.metrics],
        backends=[_row(entry) for entry in found.backends],
        problems=[problem.message for problem in found.problems],
    )


def _row(entry: Entry[Any], factory: bool = False) -> dict[str, Any]:
    item = entry.item
    parameters = inspect.signature(item).parameters.values() if factory else ()
    return {
        "name": entry.name,
        "plugin": entry.plugin,
        "summary": item.summary if isinstance(getattr(item, "summary", None), str) else summary_of(item),
        "parameters": {p.name: "" if p.default is p.empty else str(p.default) for p in parameters},
    }


def _claims(code: Any) -> builtins.list[str]:
    try:
        return [str(claim) for claim in Sampler.of(code).claims]
    except InputError:  # it has a parameter with no default
        return []


def _settings(row: dict[str, Any]) -> str:
    return " ".join(f"{name}={default}" for name, default in row["parameters"].items())
