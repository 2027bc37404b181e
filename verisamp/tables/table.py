"""Delimited text as columns. What is not plainly a number stays text, and is refused where a number is needed."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from verisamp.errors import InputError

from .layout import Layout, Row, split

MAX_BYTES = 4 << 30

_SAMPLE_LINES = 200
_CHUNK_CELLS = 1 << 14
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_BLANK = " \t\r\n,;"
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|```)")  # #N/A and #DIV/0! are a spreadsheet's values
_MISSING = "", "na", "n/a", "#n/a", "null", "?", "."


@dataclass(frozen=True, eq=False)
class Column:
    """`values` has NaN, and `words` has the text, wherever a cell is not a number. Other words are None."""

    file: str
    name: str
    lines: np.ndarray
    values: np.ndarray
    words: np.ndarray | None

    @property
    def is_text(self) -> bool:
        return self.words is not None and None not in self.words

    @property
    def is_whole(self) -> bool:
        return bool(np.all(self.values == np.round(self.values)))

    @property
    def counts_rows(self) -> bool:
        return len(self.values) > 2 and self.is_whole and bool(np.all(np.diff(self.values) == 1))

    def numbers(self, finite: bool = False) -> np.ndarray:
        for row, word in enumerate(() if self.words is None else self.words):
            if word is not None:
                raise self._refusal(row, word)
        if finite and not np.isfinite(self.values).all():
            row = int(np.argmin(np.isfinite(self.values)))
            raise self.error(row, f"{self.values[row]} is not a finite number; correct it, or remove the row")
        return self.values

    def labels(self) -> np.ndarray:
        """Numbers, or else text, with none missing."""
        if self.words is None or not self.is_text:
            return self.numbers(finite=True)
        for row, word in enumerate(self.words):
            if word.lower() in _MISSING:
                raise self._refusal(row, word)
        return self.words.astype(np.dtypes.StringDType())

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.lines[row]}, column {self.name}: {problem}")

    def _refusal(self, row: int, word: str) -> InputError:
        if word.lower() in _MISSING:
            return self.error(row, f"the value is missing ({word!r}); fill it in, or remove the row")
        if re.fullmatch(r"[-+]?\d[\d\s]*[.,\s][\d.,\s]+", word):
            fix = "write numbers with no thousands separator, and with a decimal point throughout"
            return self.error(row, f"{word[:40]!r} is ambiguous; {fix}")
        fix = "write it as in -1234.5, or start the line with # if it holds no data"
        return self.error(row, f"{word[:40]!r} is not a number; {fix}")


@dataclass(frozen=True, eq=False)
class Table:
    """Without a header, columns are named 1, 2, ... `comments` has the text after each #, by line number."""

    file: str
    columns: list[Column]
    comments: dict[int, str]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that any has, in either case."""
        return next((c for name in names for c in self.columns if c.name.lower() == name.lower()), None)


@dataclass
class _Lines:
    """A file's lines, less comments and blank ones. `numbers` has the number of each that has been given out."""

    stream: Iterable[str]
    numbers: list[int] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(self.stream, 1):
            if comment := _COMMENT.match(line):
                self.comments[number] = line[comment.end() :].strip()
            elif line.strip(_BLANK):
                self.numbers.append(number)
                yield line


@contextmanager
def opening(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Refuses a file past the limit, and turns the system's errors into short ones."""
    try:
        file = Path(path).expanduser()
        if (size := file.stat().st_size) > MAX_BYTES:
            raise InputError(f"{path} has {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES >> 30} GiB; thin it")
        yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def read_table(path: str | os.PathLike[str]) -> Table:
    """A UTF-8 table with commas, semicolons, tabs, bars or spaces. Row names and empty columns are left out."""
    with opening(path) as file, file.open(encoding="utf-8-sig") as stream:
        try:
            return _read(str(path), _Lines(stream))
        except UnicodeDecodeError:
            raise InputError(f"{path} is not text in UTF-8; save it as CSV with that encoding") from None
        except csv.Error as error:
            raise InputError(f"{path} is not a table ({error}); look for a quote that is not closed") from None


def _read(file: str, source: _Lines) -> Table:
    lines = iter(source)
    if not (sample := list(islice(lines, _SAMPLE_LINES))):
        raise InputError(f"{file} is empty")
    layout = Layout.of(sample, source.comments.get(source.numbers[0] - 1, ""))
    reader = split(chain(sample, lines), layout.separator)
    # A quoted field may span lines, so it is the reader that knows where a row ends.
    rows = ((source.numbers[reader.line_num - 1], row) for row in islice(reader, layout.skipped, None))  # type: ignore[attr-defined]
    names = layout.names
    places: list[int] = []
    parts: list[list[tuple[np.ndarray, np.ndarray | None]]] = [[] for _ in names]
    while chunk := list(islice(rows, max(_CHUNK_CELLS // len(names), 64))):
        places += [line for line, _ in chunk]
        even = [row if len(row) == len(names) else _trimmed(file, line, row, len(names)) for line, row in chunk]
        for pieces, cells in zip(parts, zip(*even, strict=True), strict=True):
            pieces.append(_converted(cells, layout.decimal_comma))
    if not places:
        raise InputError(f"{file} has no rows of data")

    at, columns = np.array(places), []
    for k, (name, pieces) in enumerate(zip(names, parts, strict=True)):
        column = Column(file, name or str(k + 1), at, *_joined(pieces))
        pieces.clear()
        if k == 0 and len(names) > 1 and re.fullmatch(r"|Unnamed: 0|\.\.\.1", name):
            _require_row_names(column, layout.short_header)
        elif column.words is None or not all(word == "" for word in column.words) or name not in ("", str(k + 1)):
            columns.append(column)
    return Table(file, columns, source.comments)


def _require_row_names(column: Column, implied: bool) -> None:
    labels = column.values if column.words is None else column.words
    if not (column.is_text or column.is_whole) or (implied and len(set(labels.tolist())) < len(labels)):
        fix = "give every column a name, and write numbers with a decimal point"
        raise column.error(0, f"the header has no name for it, yet it does not hold row names; {fix}")


def _trimmed(file: str, line: int, row: Row, width: int) -> Row:
    if len(row) > width and not "".join(row[width:]).strip():
        return row[:width]
    fix = "complete it, or start it with # if it holds no data"
    fix = "look for a comma inside a number, or a name missing from the header" if len(row) > width else fix
    shown = ", ".join(row)
    raise InputError(f"{file}, line {line}: expected {width} fields, but found {len(row)} in {shown[:60]!r}; {fix}")


def _converted(cells: Sequence[str], decimal_comma: bool) -> tuple[np.ndarray, np.ndarray | None]:
    texts = [cell.translate(_SWAPPED_MARKS) for cell in cells] if decimal_comma else cells
    with suppress(ValueError):
        return np.fromiter(map(float, texts), float, len(texts)), None
    values, words = np.full(len(cells), np.nan), np.full(len(cells), None)
    for row, text in enumerate(texts):
        try:
            values[row] = float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            words[row] = cells[row].strip()
    return values, words


def _joined(pieces: list[tuple[np.ndarray, np.ndarray | None]]) -> tuple[np.ndarray, np.ndarray | None]:
    values = np.concatenate([values for values, _ in pieces])
    if all(words is None for _, words in pieces):
        return values, None
    return values, np.concatenate([np.full(len(part), None) if words is None else words for part, words in pieces])
