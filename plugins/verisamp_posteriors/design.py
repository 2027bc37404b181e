"""From a table to a regression's response and predictors."""

import re
import warnings

import numpy as np

import verisamp as vs
from verisamp.tables import Column, Table

MAX_LEVELS = 32

_RESPONSE_NAMES = "y", "response", "target", "outcome", "label", "class"


def response_column(table: Table, name: str) -> Column:
    """The one named; else one with a usual name; else the last, or the only one with two values."""
    if name:
        return _named(table, name)
    binary = [column for column in table.columns if _is_binary(column)]
    usual = table.find(*_RESPONSE_NAMES)
    if usual is not None and (usual in binary or usual is table.columns[-1] or usual.name.lower() != "y"):
        return usual
    chosen = binary[0] if len(binary) == 1 else table.columns[-1]
    if chosen is not table.columns[-1]:
        table.columns[-1].labels()  # if a gap is all that keeps the last column from being the response, say so
    if chosen in binary and (len(binary) > 1 or chosen is not table.columns[-1]):
        _warn(f"{table.file}: the response is taken to be {chosen.name}; name another with response=")
    return chosen


def outcomes(column: Column) -> np.ndarray:
    """1 for the greater value, or for the later in the alphabet, and -1 for the other."""
    levels, codes, counts = np.unique(column.labels(), return_inverse=True, return_counts=True)
    if len(levels) != 2:
        shown = ", ".join(map(repr, levels[:4].tolist())) + ", ..." * (len(levels) > 4)
        problem = f"the response must have two values, but has {len(levels)} ({shown})"
        row = int(np.argmax(codes == counts.argmin()))
        raise column.error(row, f"{problem}; correct it, or name another column with response=")
    return 2.0 * codes - 1


def predictors(table: Table, response: Column, features: str) -> np.ndarray:
    """Numbers as they are, and text as an indicator for each value but the first in the alphabet."""
    blocks = []
    for column in _chosen(table, features) if features else table.columns:
        if column is response:
            continue
        values = column.labels()
        if (values == values[0]).all():
            _warn(f"{table.file}: the column {column.name} is constant, and is left out")
        elif not features and _identifies_rows(column, first=column is table.columns[0]):
            _warn(f"{table.file}: the column {column.name} only names the rows, and is left out")
        else:
            blocks.append(_indicators(column) if column.is_text else values)
    if not blocks:
        raise vs.InputError(f"{table.file} has no predictor beside the response {response.name}")
    return np.column_stack(blocks).astype(float)


def _named(table: Table, name: str) -> Column:
    if (column := table.find(name.strip())) is None:
        names = ", ".join(column.name for column in table.columns[:40])
        raise vs.InputError(f"{table.file} has no column {name!r}; choose from {names}")
    return column


def _chosen(table: Table, features: str) -> list[Column]:
    """From `a+c..f`: the column a, and those from c to f."""
    chosen = []
    for part in features.split("+"):
        ends = [part] if table.find(part) else part.split("..", 1)
        places = sorted(table.columns.index(_named(table, end)) for end in ends)
        chosen += table.columns[places[0] : places[-1] + 1]
    return list(dict.fromkeys(chosen))


def _is_binary(column: Column) -> bool:
    return len(set(column.words if column.is_text else np.unique(column.values))) == 2  # type: ignore[arg-type]


def _identifies_rows(column: Column, first: bool) -> bool:
    if column.name.lower() in ("id", "index") or (first and column.counts_rows):
        return True
    labels = column.labels()
    return first and column.is_text and len(np.unique(labels)) == len(labels) and not _looks_numeric(labels)


def _looks_numeric(labels: np.ndarray) -> bool:
    """Such as 1,234 or 12% or $5, which must not become categories. A range such as 30-39 may."""
    return any(re.fullmatch(r"[-+($€£\s]*\d[\d.,\s]*[-%)$€£\s]*", label) for label in labels.tolist())


def _indicators(column: Column) -> np.ndarray:
    levels, codes = np.unique(column.labels(), return_inverse=True)
    if _looks_numeric(levels):
        column.numbers()  # raises, with the line and the fix
    if len(levels) > min(MAX_LEVELS, len(codes) / 2):
        raise column.error(
            0,
            f"text such as {levels[codes[0]][:40]!r} has {len(levels)} values, too many for categories; "
            "make it a number, or choose other columns with features=",
        )
    return codes[:, None] == np.arange(1, len(levels))


def _warn(message: str) -> None:
    warnings.warn(message, vs.VerisampWarning, stacklevel=2)
