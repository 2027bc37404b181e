"""Draws made elsewhere, from tables, CmdStan's CSV, `.npy` files, ArviZ's netCDF or arrays."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from verisamp.errors import InputError, describe

from .table import Column, Table, opening, read_table

_CHAIN = ".chain", "chain", "chain__", "chain_id", "walker"
_DRAW = ".iteration", "draw", "iteration", "iter", "iter__", ".draw", "draw__"


@dataclass(frozen=True, eq=False)
class Chain:
    """`draws` has shape (draws, d). `lines` has the line of each, if they came from a table."""

    name: str
    draws: np.ndarray
    lines: np.ndarray | None = None

    def place(self, row: int) -> str:
        return f"draw {row + 1} of {self.name}" if self.lines is None else f"line {self.lines[row]} of {self.name}"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_chains(source: Any, dim: int) -> list[Chain]:
    """The chains in a file or an array, whose draws must have `dim` coordinates."""
    if not is_path(source):
        return _from_array("the array", source, dim)
    suffix = Path(source).suffix.lower()
    if suffix not in (".npy", ".nc", ".nc4", ".netcdf"):
        return _from_table(read_table(source), dim)
    with opening(source) as file:
        return _from_array(str(source), _npy(file) if suffix == ".npy" else _netcdf(file, dim), dim)


def _require_dim(name: str, labels: list[str], dim: int) -> None:
    if len(labels) != dim:
        shown = ", ".join(labels if len(labels) <= 8 else [*labels[:5], "...", *labels[-2:]])
        raise InputError(
            f"{name} has {len(labels)} coordinate(s) ({shown}), but the target has {dim}; "
            "keep one for each of the target's, in its order"
        )


def _from_array(name: str, source: Any, dim: int) -> list[Chain]:
    try:
        array = np.asarray(source).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers, in rows of equal length") from None
    shape = array.shape
    if dim == 1 and array.ndim in (1, 2) and shape[1:] != (1,):
        # Rows that outnumber the columns are more likely draws of too many coordinates than very short chains.
        array = array[..., None] if array.ndim == 1 or shape[0] <= shape[1] else array
    if array.ndim not in (2, 3) or array.shape[-1] != dim or not array.size:
        raise InputError(
            f"{name} has shape {shape}, but the target has {dim} coordinate(s); "
            f"give (draws, {dim}) or (chains, draws, {dim})"
        )
    if array.ndim == 2:
        return [Chain(name, array)]
    return [Chain(f"{name} (chain {k + 1})", draws) for k, draws in enumerate(array)]


def _npy(file: Path) -> np.ndarray:
    try:
        # Mapped, so that a header that overstates the size is refused and not allocated.
        return np.array(np.lib.format.open_memmap(file, "r"))
    except (ValueError, EOFError) as error:
        raise InputError(f"{file} is not an array of numbers from numpy.save ({describe(error)})") from None


def _netcdf(file: Path, dim: int) -> np.ndarray:
    """The variables of the group `posterior` side by side, in the file's order, each flattened by rows."""
    try:
        import h5netcdf
    except ImportError:
        raise InputError(f"reading {file} needs h5netcdf: pip install 'verisamp[netcdf]'") from None
    with h5netcdf.File(file, "r", phony_dims="sort") as root:
        variables = root.groups.get("posterior", root).variables
        blocks, labels = [], []
        for name, variable in variables.items():
            if {"chain", "draw"} <= set(variable.dimensions):
                block = np.moveaxis(variable[...], [variable.dimensions.index(d) for d in ("chain", "draw")], [0, 1])
                size = math.prod(block.shape[2:])
                blocks.append(block.reshape(*block.shape[:2], size))
                labels += [name] if block.ndim == 2 else [f"{name}[{k}]" for k in range(size)]
    if not blocks:
        raise InputError(f"{file} has no group `posterior` with variables over chain and draw, as ArviZ writes")
    _require_dim(str(file), labels, dim)
    return np.concatenate(blocks, axis=2)


def _from_table(table: Table, dim: int) -> list[Chain]:
    chain, draw = table.find(*_CHAIN), table.find(*_DRAW)
    columns = [column for column in table.columns if not _is_bookkeeping(column)]
    draws = np.transpose([column.numbers() for column in columns])
    _require_dim(table.file, [column.name for column in columns], dim)
    lines = columns[0].lines
    labels, owners = np.unique(np.zeros(len(lines)) if chain is None else chain.labels(), return_inverse=True)
    times = lines if draw is None else draw.numbers(finite=True)
    if chain is None:  # files joined end to end: the count starts again with each chain
        owners = np.cumsum(np.r_[False, (np.diff(times) < 0) & (times[1:] == times.min())])
        owners *= np.count_nonzero(times == times.min()) > 1
    kept = np.flatnonzero(np.arange(len(lines)) >= _warmup(table, lines))
    if not kept.size:
        raise InputError(f"{table.file} holds only warmup draws")
    order = kept[np.lexsort((times[kept], owners[kept]))]
    groups = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
    shown = [f"{label:g}" if isinstance(label, float) else label for label in labels.tolist()]
    names = [table.file if chain is None else f"{table.file} (chain {shown[owners[rows[0]]]})" for rows in groups]
    return [Chain(name, draws[rows], lines[rows]) for name, rows in zip(names, groups, strict=True)]


def _is_bookkeeping(column: Column) -> bool:
    """Stan ends the names of its diagnostics with two underscores. No draw from a density counts 1, 2, 3."""
    return column.name.lower() in _CHAIN + _DRAW or column.name.endswith("__") or column.counts_rows


def _warmup(table: Table, lines: np.ndarray) -> int:
    """How many rows are CmdStan's saved warmup (CmdStan User's Guide, "Stan CSV file format")."""
    settings: dict[str, str] = {}
    for line, comment in table.comments.items():
        if comment.startswith("Adaptation terminated"):
            return int(np.searchsorted(lines, line))
        if setting := re.match(r"(\w+)\s*=\s*(\w+)", comment):
            settings.setdefault(setting[1], setting[2].lower())
    # With adaptation off, no comment marks the end of the warmup.
    count, thin = settings.get("num_warmup", ""), settings.get("thin", "1")
    saved = settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
    return math.ceil(int(count) / max(int(thin), 1)) if saved and count.isdecimal() and thin.isdecimal() else 0
