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
_NETCDF = ".nc", ".nc4", ".netcdf"


@dataclass(frozen=True, eq=False)
class Chains:
    """`draws` has shape (draws, d), and holds one chain after another, with these `lengths`.

    `columns` names the coordinates, and `lines` has the line of each draw, if the source has such things.
    """

    source: str
    draws: np.ndarray
    lengths: list[int]
    columns: list[str]
    lines: np.ndarray | None = None

    @property
    def listing(self) -> str:
        return _listed(self.columns)

    def place(self, row: int) -> str:
        if self.lines is not None:
            return f"{self.source}, line {self.lines[row]}"
        chain, draw = divmod(row, self.lengths[0])
        return self.source + f", chain {chain + 1}" * (len(self.lengths) > 1) + f", draw {draw + 1}"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_chains(source: Any, dim: int) -> Chains:
    """The chains in an array or a file, whose draws must have `dim` coordinates. `file::a,b` picks variables."""
    if not is_path(source):
        return _from_array("the array", source, dim, [])
    path, _, picked = os.fspath(source).partition("::")
    variables = [name.strip() for name in picked.split(",") if name.strip()]
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", *_NETCDF):
        return _from_table(read_table(path), variables, dim)
    with opening(path) as file:
        array, columns = _netcdf(file) if suffix in _NETCDF else (_npy(file), [])
    if columns or variables:
        kept = _coordinates(path, columns, variables, dim)
        array, columns = array[..., kept], [columns[k] for k in kept]
    return _from_array(path, array, dim, columns)


def _coordinates(file: str, names: list[str], variables: list[str], dim: int) -> list[int]:
    """Which of the named columns are the target's coordinates, in its order."""
    kept = [] if variables else list(range(len(names)))
    for variable in variables:
        own = [k for k, name in enumerate(names) if re.fullmatch(re.escape(variable) + r"([.\[].*)?", name)]
        if not own:
            raise InputError(f"{file} has no variable {variable!r}; it has {_listed(names) or 'no names'}")
        kept += own
    if len(kept) != dim:
        fix = f"pick them, in its order, as in {file}::a,b" if len(kept) > dim else "give a column for each"
        shown = _listed([names[k] for k in kept])
        raise InputError(f"{file} has {len(kept)} coordinate(s) ({shown}), but the target has {dim}; {fix}")
    # Sorted as text, x10 comes before x2.
    numbered = [match for k in kept if (match := re.fullmatch(r"(\D+)(\d{1,9})\]?", names[k]))]
    if not variables and len(numbered) == dim and len({match[1].lower() for match in numbered}) == 1:
        kept.sort(key=lambda k: int(numbered[k][2]))
    return kept


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:5], "...", *names[-2:]])


def _from_array(name: str, source: Any, dim: int, columns: list[str]) -> Chains:
    try:
        array = np.asarray(source).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers, in rows of equal length") from None
    shape = array.shape
    # Rows that outnumber the columns are more likely draws of too many coordinates than very short chains.
    if dim == 1 and (array.ndim == 1 or (array.ndim == 2 and shape[0] < shape[1])):
        array = array[..., None]
    if array.ndim not in (2, 3) or array.shape[-1] != dim or not array.size:
        raise InputError(
            f"{name} has shape {shape}, but the target has {dim} coordinate(s); "
            f"give (draws, {dim}) or (chains, draws, {dim})"
        )
    chains = Chains(name, array.reshape(-1, dim), [array.shape[-2]] * math.prod(array.shape[:-2]), columns)
    if not (finite := np.isfinite(chains.draws).all(axis=1)).all():
        raise InputError(f"{chains.place(int(finite.argmin()))}: a coordinate is NaN or infinite")
    return chains


def _npy(file: Path) -> np.ndarray:
    try:
        # Mapped, so that a header that overstates the size is refused and not allocated.
        return np.array(np.lib.format.open_memmap(file, "r"))
    except (ValueError, EOFError) as error:
        raise InputError(f"{file} is not an array of numbers from numpy.save ({describe(error)})") from None


def _netcdf(file: Path) -> tuple[np.ndarray, list[str]]:
    """The variables of the group `posterior` side by side, in the file's order, each flattened by rows."""
    try:
        import h5netcdf
    except ImportError:
        raise InputError(f"reading {file} needs verisamp's extra netcdf, as in pip install '.[netcdf]'") from None
    blocks, names = [], []
    with h5netcdf.File(file, "r", phony_dims="sort") as root:
        for name, variable in root.groups.get("posterior", root).variables.items():
            if {"chain", "draw"} <= set(variable.dimensions) and np.dtype(variable.dtype).kind in "biuf":
                block = np.moveaxis(variable[...], [variable.dimensions.index(d) for d in ("chain", "draw")], [0, 1])
                size = math.prod(block.shape[2:])
                blocks.append(block.reshape(*block.shape[:2], size))
                names += [name] if block.ndim == 2 else [f"{name}[{k}]" for k in range(size)]
    if not blocks:
        raise InputError(f"{file} has no group `posterior` with variables over chain and draw, as ArviZ writes")
    return np.concatenate(blocks, axis=2), names


def _from_table(table: Table, variables: list[str], dim: int) -> Chains:
    columns = table.columns if variables else [column for column in table.columns if not _is_bookkeeping(column)]
    columns = [columns[k] for k in _coordinates(table.file, [column.name for column in columns], variables, dim)]
    draws = np.column_stack([column.numbers() for column in columns])
    chain, draw = table.find(*_CHAIN), table.find(*_DRAW)
    times = table.lines if draw is None else draw.numbers()
    # In files that were joined end to end, the count starts again with each chain.
    owners = np.cumsum(times == times[0]) if chain is None else np.unique(chain.labels(), return_inverse=True)[1]
    kept = np.arange(_warmup(table), len(draws))
    if not kept.size:
        raise InputError(f"{table.file} holds only warmup draws")
    order = kept[np.lexsort((times[kept], owners[kept]))]
    lengths = np.unique(owners[order], return_counts=True)[1].tolist()
    return Chains(table.file, draws[order], lengths, [column.name for column in columns], table.lines[order])


def _is_bookkeeping(column: Column) -> bool:
    """Stan ends the names of its diagnostics with two underscores. No draw from a density counts 1, 2, 3."""
    named = column.name.lower() in _CHAIN + _DRAW or column.name.endswith("__")
    return named or column.counts_rows or column.is_text


def _warmup(table: Table) -> int:
    """How many rows are CmdStan's saved warmup (CmdStan User's Guide, "Stan CSV file format")."""
    settings: dict[str, str] = {}
    for line, comment in table.comments.items():
        if comment.startswith("Adaptation terminated"):
            return int(np.searchsorted(table.lines, line))
        if setting := re.match(r"(\w+)\s*=\s*(\w+)", comment):
            settings.setdefault(setting[1], setting[2].lower())
    # With adaptation off, no comment marks the end of the warmup.
    count, thin = settings.get("num_warmup", ""), settings.get("thin", "1")
    saved = settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
    return math.ceil(int(count) / max(int(thin), 1)) if saved and count.isdecimal() and thin.isdecimal() else 0
