"""What `pandas.read_csv` must be told about a table of numbers: its separator, decimal mark and header."""

from __future__ import annotations

import csv
import re
import statistics
from dataclasses import dataclass

Row = list[str]

_SEPARATORS = "\t;|,"  # by precedence, since commas also turn up inside the fields of the others
_NUMBER = re.compile(r"[-+]?(\d*[.,]?\d+)([eE][-+]?\d+)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?[\d.]*,\d+([eE][-+]?\d+)?")  # 1,234 may be thousands


@dataclass(frozen=True)
class Layout:
    """The data begin after `skipped` lines. A column that the header does not name has the name ""."""

    separator: str
    decimal: str
    names: Row
    skipped: int

    @classmethod
    def of(cls, lines: list[str], comment: str) -> Layout:
        """From a table's first lines, and the comment above them, which is where `numpy.savetxt` puts a header."""
        later = lines[len(lines) // 2 :]
        separator = next((mark for mark in _SEPARATORS if 2 * sum(mark in line for line in later) > len(later)), " ")
        rows = [_cells(line, separator) for line in lines]
        width = statistics.mode(map(len, reversed(rows)))
        decimal = "," if any(_DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row) else "."

        first = next((k for k in range(len(rows)) if _holds_data(rows[k], rows[k + 1 :])), len(rows))
        if not first:
            names = _cells(comment, separator)
            return cls(separator, decimal, names if len(names) == width else [""] * width, 0)
        # Titles are less full than the header. Whatever lies below it, such as units, must then pass as data.
        header = max(range(first), key=lambda k: _header_likeness(rows[k], width))
        names = rows[header]
        if len(names) == width - 1 and any(row[-1] for row in rows[first:]):  # R's write.table: row names have no field
            names = ["", *names]
        elif sum(map(bool, names)) == 1 and width > 2:  # a title over a table with no header
            names = []
        names = names if any(names[width:]) else (names + [""] * width)[:width]
        return cls(separator, decimal, names, header + 1)


def _cells(line: str, separator: str) -> Row:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _header_likeness(row: Row, width: int) -> tuple[int, bool, bool]:
    return sum(map(bool, row[:width])), len(row) == width, not any(map(_NUMBER.fullmatch, row))


def _holds_data(row: Row, below: list[Row]) -> bool:
    """Whether it has a fraction, or a number wherever the last row has one. pandas heads columns 0, 1, 2, ..."""
    if any(map(_FRACTION.fullmatch, row)):
        return True
    numbers = list(filter(_NUMBER.fullmatch, row))
    if numbers == [str(k) for k in range(len(numbers))]:
        under = (cell for later in below for name, cell in zip(row, later, strict=False) if name in numbers)
        if not numbers or any(map(_FRACTION.fullmatch, under)):
            return False
    last = below[-1] if below else row
    return all(_NUMBER.fullmatch(cell) for cell, under in zip(row, last, strict=False) if _NUMBER.fullmatch(under))
