"""Delimited text as columns. What is not plainly a number stays text, and is refused where a number is needed."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from verisamp.errors import InputError

from .layout import Layout

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 2 << 30
MAX_COLUMNS = 20_000

_HEAD = 50  # the lines that show the layout
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|```)")  # #N/A and #DIV/0! are a spreadsheet's values
_LIKE_A_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}($€£\s]*\.?\d[\d.,\s]*([eE][-+]?\d+)?[-%)$€£\s]*"
)  # 1,234 or 12%; not 30-39
_ROW_NAMES = "", "Unnamed: 0", "...1"  # as R, pandas and readr head them


@dataclass(frozen=True, eq=False)
class Column:
    """The index of `cells` is each one's line in the file."""

    file: str
    name: str
    cells: pd.Series
    decimal: str

    @property
    def is_text(self) -> bool:
        """Whether it holds words, and nothing that may be meant as a number."""
        return self.cells.dtype.kind not in "biuf" and not any(map(_LIKE_A_NUMBER.fullmatch, map(str, self.cells)))

    @property
    def counts_rows(self) -> bool:
        return len(self.cells) > 2 and self.cells.dtype.kind == "i" and bool(np.all(np.diff(self.cells) == 1))

    def numbers(self) -> np.ndarray:
        """Finite numbers. Anything else raises an `InputError` that names its line."""
        values = self._parsed()
        if not np.isfinite(values).all():
            raise self._refusal(int(np.argmin(np.isfinite(values))))
        return values

    def labels(self) -> np.ndarray:
        """Numbers, or else text in lower case, with none missing."""
        if not self.is_text:
            return self.numbers()
        if self.cells.hasnans:
            raise self._refusal(int(np.argmax(self.cells.isna())))
        return self.cells.astype(str).str.strip().str.normalize("NFKC").str.lower().to_numpy(object)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.cells.index[row]}, column {self.name}: {problem}")

    def _parsed(self) -> np.ndarray:
        """NaN where a cell is not a number."""
        import pandas as pd

        if self.cells.dtype.kind in "biuf":
            return self.cells.to_numpy(float)
        marks = {"\N{MINUS SIGN}": "-"} | ({",": ".", ".": ","} if self.decimal == "," else {})
        text = self.cells.astype(str).str.strip().str.translate(str.maketrans(marks))
        return pd.to_numeric(text, errors="coerce").to_numpy(float)

    def _refusal(self, row: int) -> InputError:
        if self.cells.isna().iloc[row]:
            return self.error(row, "the value is missing or NaN; fill it in, or remove the row")
        word = str(self.cells.iloc[row]).strip()[:40]
        if re.fullmatch(r"[-+]?\d[\d\s]*[.,\s][\d.,\s]+", word):
            fix = "write numbers with no thousands separator, and with a decimal point throughout"
            return self.error(row, f"{word!r} is ambiguous; {fix}")
        fix = "write it as in -1234.5, or start the line with # if it holds no data"
        return self.error(row, f"{word!r} is not a finite number; {fix}")


@dataclass(frozen=True, eq=False)
class Table:
    """Without a header, columns are named 1, 2, ... `comments` has the text after each #, by line number."""

    file: str
    columns: list[Column]
    lines: np.ndarray
    comments: dict[int, str]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that any has, in either case."""
        return next((c for name in names for c in self.columns if c.name.lower() == name.lower()), None)

    def __getitem__(self, name: str) -> Column:
        if (column := self.find(name.strip())) is None:
            names = ", ".join(column.name for column in self.columns[:40])
            raise InputError(f"{self.file} has no column {name!r}; choose from {names}")
        return column


@contextmanager
def opening(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Refuses a file past the limit, and turns the system's errors into short ones."""
    try:
        file = Path(path).expanduser()
        if (size := file.stat().st_size) > MAX_BYTES:
            raise InputError(f"{path} has {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES >> 30} GiB; thin it")
        if not file.is_file():
            raise InputError(f"cannot read {path}: it is a folder, a pipe or a device, and not a file")
        yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def read_table(path: str | os.PathLike[str]) -> Table:
    """A table with commas, semicolons, tabs, bars or spaces, less its titles, row names and empty columns."""
    with opening(path) as file, file.open(encoding="utf-8-sig", errors="backslashreplace") as stream:
        head, lines, comments = _survey(str(path), stream)
        try:
            layout = Layout.of(head, comments.get(lines[0] - 1, ""))
        except csv.Error as error:
            raise InputError(f"{path} is not a table: {error}") from None
        lines = lines[layout.skipped :]
        stream.seek(0)
        frame = _frame(str(path), stream, layout, lines)
    columns = [Column(str(path), name or str(k + 1), frame[k], layout.decimal) for k, name in enumerate(layout.names)]
    if layout.names[0] in _ROW_NAMES and any(layout.names[1:]) and columns[0].cells.count():
        _require_row_names(columns.pop(0))
    named = set(layout.names)
    return Table(str(path), [c for c in columns if c.name in named or c.cells.count()], lines, comments)


def _survey(file: str, stream: TextIO) -> tuple[list[str], np.ndarray, dict[int, str]]:
    """The first lines that are neither blank nor comments, the numbers of all such lines, and the comments."""
    if "\0" in stream.read(4096):
        raise InputError(f"{file} is not text in UTF-8; save it as CSV with that encoding")
    stream.seek(0)
    head, numbers, comments = list[str](), [], {}
    for number, line in enumerate(stream, 1):
        if comment := _COMMENT.match(line):
            comments[number] = line[comment.end() :].strip()
        elif line.strip(" \t\n,;"):
            numbers.append(number)
            if len(head) < _HEAD:
                if max(map(line.count, "\t;|,")) >= MAX_COLUMNS or len(line) > 40 * MAX_COLUMNS:
                    raise InputError(f"{file}, line {number}: the limit is {MAX_COLUMNS:,} columns; is it transposed?")
                head.append(line)
    if not numbers:
        raise InputError(f"{file} is empty")
    return head, np.array(numbers), comments


def _frame(file: str, stream: TextIO, layout: Layout, lines: np.ndarray) -> Any:
    """The rows on these lines, with a spare column, so that a row that is too long cannot shift the others."""
    import pandas as pd

    if not len(lines):
        raise InputError(f"{file} has no rows of data")
    width, wanted = len(layout.names), set((lines - 1).tolist())
    too_long = (
        f"more than the {width} fields of the table; look for a comma in a number, or a name missing from the header"
    )
    try:
        frame = pd.read_csv(
            stream,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            names=range(width + 1),
            skiprows=lambda row: row not in wanted,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "?"],  # but "None" may be a category
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise InputError(f"{file}, line {line[1]}: {too_long}") from None
        frame = pd.DataFrame()
    if len(frame) != len(lines):
        raise InputError(f"{file} has a quote that is not closed on its line; close it, or remove the line break")
    if not isinstance(frame.index, pd.RangeIndex) or frame[width].count():
        raise InputError(f"{file}, line {lines[np.argmax(frame[width].notna())]}: {too_long}")
    return frame.set_axis(lines)


def _require_row_names(column: Column) -> None:
    """Text or whole numbers, and no value too often: a decimal comma read as a separator leaves few of them."""
    if (not column.is_text and np.any(column.numbers() % 1)) or column.cells.nunique() < min(len(column.cells), 100):
        fix = "give every column a name, and write numbers with a decimal point"
        raise column.error(0, f"the header has no name for it, yet it does not hold row names; {fix}")
