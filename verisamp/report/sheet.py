"""A result that is laid out once, and shown in a terminal, on a web page and in a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from verisamp.files import PathLike, write_text

from .terminal import Printable, table

if TYPE_CHECKING:
    from .figure import Figure


@dataclass(frozen=True)
class Section:
    """A table of text, with a title above it and notes below."""

    title: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


class Sheet(Printable):
    """A subclass gives its `title`, its `sections` and its `plot`."""

    @property
    def title(self) -> str:
        raise NotImplementedError

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def plot(self) -> Figure:
        raise NotImplementedError

    def save_html(self, path: PathLike) -> None:
        """Write one self-contained page."""
        from .html import render

        write_text(path, render("sheet", self, whole=True))

    def _repr_html_(self) -> str:
        from .html import render

        return render("sheet", self, whole=False)

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = [Text(self.title, "bold")]
        for section in self.sections():
            parts += ["", Text(section.title, "bold")] if section.title else []
            parts += ["", table(section.headings, section.rows)] if section.rows else []
            parts += ["", Text("\n".join(section.notes))] if section.notes else []
        return Group(*parts)
