"""Tables for a terminal. Users' text is never read as markup."""

import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

WIDE = 1000  # the width for a pipe or a string, where a wrapped line would break `grep` and pasting


class Printable:
    """Gives `str` and `repr` to a class that Rich can draw."""

    def __rich__(self) -> RenderableType:
        raise NotImplementedError

    def __repr__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=WIDE, color_system=None, force_jupyter=False).print(self.__rich__())
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def number(value: float | None, digits: int = 3) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """Columns with nothing in them are left out."""
    cells = [[cell if isinstance(cell, Text) else Text(str(cell)) for cell in row] for row in rows]
    used = [k for k in range(len(headings)) if any(row[k].plain for row in cells)]
    columns = [Column(Text(headings[k]), overflow="fold") for k in used]
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in cells:
        drawn.add_row(*(row[k] for k in used))
    return drawn
