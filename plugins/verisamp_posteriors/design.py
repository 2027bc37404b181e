"""From a table to a regression's response and predictors."""

import warnings

import numpy as np

import verisamp as vs

MAX_LEVELS = 32

_RESPONSE_NAMES = "y", "response", "target", "outcome", "label", "class"


def response_column(table: vs.Table, name: str) -> vs.Column:
    """The one named; else one with a usual name; else the only one with two values, or the last."""
    if name:
        return table[name]
    varying = [column for column in table.columns if column.cells.nunique() > 1] or table.columns
    binary, last = [column for column in varying if column.cells.nunique() == 2], varying[-1]
    usual = table.find(*_RESPONSE_NAMES)
    if usual is not None and (usual in binary or usual.name.lower() != "y"):  # y may be a coordinate beside x
        return usual
    if len(binary) == 1 and (binary[0] is last or last.cells.nunique() > 3):  # with three, the last may have a typo
        return binary[0]
    if last in binary:
        _warn(f"{table.file}: the response is taken to be the last column, {last.name}; name another with response=")
    return last


def outcomes(column: vs.Column) -> np.ndarray:
    """1 for the greater value, or for the later in the alphabet, and -1 for the other."""
    levels, codes, counts = np.unique(column.labels(), return_inverse=True, return_counts=True)
    if len(levels) != 2:
        shown = ", ".join(map(repr, levels[:4].tolist())) + ", ..." * (len(levels) > 4)
        problem = f"the response must have two values, but has {len(levels)} ({shown})"
        row = int(np.argmax(codes == counts.argmin()))
        raise column.error(row, f"{problem}; correct it, or name another column with response=")
    return 2.0 * codes - 1


def predictors(table: vs.Table, response: vs.Column, features: str) -> np.ndarray:
    """Numbers as they are, and text as an indicator for each value but the first in the alphabet."""
    blocks = []
    for column in _chosen(table, features) if features else table.columns:
        if column is response:
            continue
        if column.cells.nunique(dropna=False) == 1:
            _warn(f"{table.file}: the column {column.name} is constant, and is left out")
        elif not features and _identifies_rows(column, first=column is table.columns[0]):
            _warn(f"{table.file}: the column {column.name} only names the rows, and is left out")
        else:
            blocks.append(_indicators(column) if column.is_text else column.numbers())
    if not blocks:
        raise vs.InputError(f"{table.file} has no predictor beside the response {response.name}")
    return np.column_stack(blocks).astype(float)


def _chosen(table: vs.Table, features: str) -> list[vs.Column]:
    """From `a+c..f`: the column a, and those from c to f."""
    chosen = []
    for part in features.split("+"):
        ends = [part] if table.find(part) else part.split("..", 1)
        places = sorted(table.columns.index(table[end]) for end in ends)
        chosen += table.columns[places[0] : places[-1] + 1]
    return list(dict.fromkeys(chosen))


def _identifies_rows(column: vs.Column, first: bool) -> bool:
    if column.name.lower() in ("id", "index"):
        return True
    return first and (column.counts_rows or (column.cells.is_unique and column.is_text))


def _indicators(column: vs.Column) -> np.ndarray:
    levels, codes = np.unique(column.labels(), return_inverse=True)
    if len(levels) > min(MAX_LEVELS, len(codes) / 2):
        raise column.error(
            0,
            f"text such as {column.labels()[0][:40]!r} has {len(levels)} values, too many for categories; "
            "make it a number, or choose other columns with features=",
        )
    return codes[:, None] == np.arange(1, len(levels))


def _warn(message: str) -> None:
    warnings.warn(message, vs.VerisampWarning, stacklevel=2)
