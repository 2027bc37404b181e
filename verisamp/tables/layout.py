"""How a table is laid out, as its first lines show: the separator, the decimal mark, the header."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

Row = list[str]

# In order of precedence: commas and spaces also turn up inside the fields of the other kinds.
_SEPARATORS = "\t", ";", "|", ",", " "
_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Layout:
    """The data begin after `skipped` rows. With a `short_header`, the first of the `names` was not in the file."""

    separator: str
    decimal_comma: bool
    names: Row
    short_header: bool
    skipped: int

    @classmethod
    def of(cls, lines: list[str], comment: str) -> Layout:
        """`comment` is the one above the first line, which is where `numpy.savetxt` puts a header."""
        separator = next((each for each in _SEPARATORS if _usual_width(split(lines, each)) > 1), ",")
        rows = [[cell.strip() for cell in row] for row in split(lines, separator)]
        width, comma = _usual_width(rows), _has_decimal_commas(rows)
        if first := _first_data_row(rows, width):
            # Titles are less full than the header. Whatever lies below it, such as units, must then pass as data.
            skipped = 1 + max(range(first), key=lambda k: (sum(map(bool, rows[k])), len(rows[k])))
            names = rows[skipped - 1]
        else:
            skipped, names = 0, [name.strip() for name in next(split([comment], separator))]
        if (not first and len(names) != width) or (len(names) == 1 and width > 2):
            names = [str(k + 1) for k in range(width)]
        # R's `write.table` gives its row names no field in the header. A separator at each row's end looks alike.
        short = len(names) == width - 1 and any(row[-1] for row in rows[skipped:])
        if not any(names[width:]):
            names = names[:width]
        return cls(separator, comma, [""] * short + names, short, skipped)


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    trimmed = map(str.strip, lines) if separator == " " else lines
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)


def _usual_width(rows: Iterable[Row]) -> int:
    """On a tie the later rows decide, since titles come first."""
    return Counter(reversed(list(map(len, rows)))).most_common(1)[0][0]


def _has_decimal_commas(rows: list[Row]) -> bool:
    """1,234 alone decides nothing. If nothing else does, it stays text, and is refused where a number is needed."""
    commas = [cell for row in rows for cell in row if _COMMA.fullmatch(cell)]
    points = sum(bool(_POINT.fullmatch(cell)) for row in rows for cell in row)
    return len(commas) > points and not all(map(_THOUSANDS.fullmatch, commas))


def _is_numeric(cell: str) -> bool:
    try:
        float(cell.replace(",", ""))
    except ValueError:
        return False
    return True


def _first_data_row(rows: list[Row], width: int) -> int:
    """The first with numbers where the later rows have them. Failing that, the row after the first."""
    later = [row for row in rows[len(rows) // 2 :][-20:] if len(row) == width]
    numeric = [k for k in range(width) if 2 * sum(_is_numeric(row[k]) for row in later) > len(later)]
    for number, row in enumerate(rows):
        found = sum(k < len(row) and _is_numeric(row[k]) for k in numeric)
        if (2 * found > len(numeric) or all(map(_is_numeric, row))) and not (number == 0 and _numbers_columns(rows)):
            return number
    return 1


def _numbers_columns(rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2, ... above fractions, which is how pandas heads columns with no names."""
    labels = list(filter(_is_numeric, rows[0]))
    fractions = any(_POINT.fullmatch(cell) or _COMMA.fullmatch(cell) for row in rows[1:] for cell in row)
    return fractions and labels == [str(k) for k in range(len(labels))]
