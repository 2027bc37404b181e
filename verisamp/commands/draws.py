"""The part of `check` that tests draws made elsewhere."""

import os
import shlex
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from verisamp import runner, specs
from verisamp.checks.case import Settings
from verisamp.checks.draws import MIN_EFFECTIVE, check_stationarity
from verisamp.checks.paired import check_pairs
from verisamp.engine import Engine
from verisamp.errors import InputError
from verisamp.estimators.population import Population
from verisamp.model.potential import Potential
from verisamp.model.result import Finding, Result, Verdict
from verisamp.tables.chains import Chains, is_path, read_chains

MAX_DIM = 2000

_ROUNDING = 1e-3  # a draw this share of the way from the support's edge to the median may have been rounded onto it
_WRONG_STARTS = 1e-6  # the level at which starts are refused


class _Outside(Exception):
    """A draw lies where the target has no mass. The message says which."""


def check_draws(
    draws: Any, before: Any, after: Any, targets: list[Any], settings: Settings, engine: Engine
) -> list[Result]:
    """Either `draws` are stationary for the one target, or the run from `before` to `after` left it invariant."""
    if (before is None) != (after is None) or (draws is None) == (before is None):
        raise InputError("give either --draws, or both --before and --after")
    if len(targets) != 1:
        raise InputError(f"draws are tested against one target, not {len(targets)}; name it with --target")
    if settings.taus:
        raise InputError("draws made elsewhere have no step size to choose; leave out --tau")
    began, U = time.perf_counter(), specs.target(targets[0])
    if U.dim > MAX_DIM:
        raise InputError(f"{U.name} has {U.dim:,} coordinates, and the limit for draws is {MAX_DIM:,}")
    sources = [after] if draws is None else _sources(draws)
    try:
        finding = _paired(U, before, after, settings, engine) if draws is None else _stationary(U, sources, settings)
    except _Outside as fault:
        finding = Finding(verdict=Verdict.FAIL, reason=str(fault), method="draws: support")

    names = [*map(_name, sources)]
    given = ["--before", _name(before), "--after", *names] if draws is None else ["--draws", *names]
    return [
        Result(
            **vars(finding),
            sampler=names[0] + f" and {len(names) - 1} more" * (len(names) > 1),
            target=U.name,
            claim="invariant" if draws is None else "stationary",
            seconds=time.perf_counter() - began,
            replay=shlex.join(["verisamp", "check", *given, "--target", U.spec, *runner.flags(settings, engine)]),
        )
    ]


def _name(source: Any) -> str:
    return os.fspath(source) if is_path(source) else "array"


def _sources(draws: Any) -> list[Any]:
    """A list of files, or of arrays (draws, d), is several sources. A list of rows is one."""
    if not (isinstance(draws, list | tuple) and any(is_path(each) or getattr(each, "ndim", 0) > 1 for each in draws)):
        return [draws]
    files = [Path(each).resolve() for each in draws if is_path(each)]
    if len(set(files)) < len(files):
        raise InputError(f"{max(files, key=files.count).name} is given twice; its draws can count only once")
    return list(draws)


def _stationary(U: Potential, sources: Sequence[Any], settings: Settings) -> Finding:
    parts = [read_chains(source, U.dim) for source in sources]
    first = parts[0]
    for other in parts[1:]:
        if first.columns != other.columns and sorted(first.columns) == sorted(other.columns):
            raise InputError(f"{first.source} and {other.source} have their columns in different orders")
    lengths = [length for part in parts for length in part.lengths]
    finding = check_stationarity(U, np.concatenate([_inside(U, part) for part in parts]), lengths, settings)
    return _with_columns(finding, first)


def _paired(U: Potential, before: Any, after: Any, settings: Settings, engine: Engine) -> Finding:
    starts, ends = read_chains(before, U.dim), read_chains(after, U.dim)
    if len(starts.draws) != len(ends.draws):
        raise InputError(
            f"{starts.source} has {len(starts.draws):,} rows and {ends.source} has {len(ends.draws):,}; "
            "give each chain's last position, in the order of the starts"
        )
    # A fault in the starts must not be laid at the sampler's door.
    try:
        x = _inside(U, starts)
        vetted = check_stationarity(U, x, [len(x)], Settings(_WRONG_STARTS, seed=settings.seed))
    except _Outside as fault:
        vetted = Finding(verdict=Verdict.FAIL, reason=str(fault))
    dependent = len(starts.draws) >= MIN_EFFECTIVE and vetted.details.get("effective", 0) < len(starts.draws) / 10
    if vetted.verdict == Verdict.FAIL or dependent:
        raise InputError(
            f"{starts.source} does not hold independent draws from {U.name} ({vetted.reason.partition(';')[0]}); "
            "make the starts with verisamp starts"
        )
    return _with_columns(check_pairs(Population.of(U, engine), x, _inside(U, ends), settings), ends)


def _inside(U: Potential, chains: Chains) -> np.ndarray:
    """The draws, with any that rounding may have put on the edge of the support moved just inside."""

    def strays(x: np.ndarray) -> np.ndarray:
        return ~(np.all((U.bounds[0] < x) & (x < U.bounds[1]), axis=1) & np.isfinite(U.value(x)))

    x = U.wrap(chains.draws)
    if (rows := np.flatnonzero(strays(x))).size:
        x = x.copy()
        x[rows] += _ROUNDING * (U.probes.mean(axis=0) - x[rows])
        if (rows := rows[strays(x[rows])]).size:
            point = np.array2string(chains.draws[rows[0]], precision=4, threshold=8)
            raise _Outside(
                f"{rows.size:,} of {len(x):,} draws lie where the target has no mass, "
                f"as does {point} ({chains.place(rows[0])})"
            )
    return x


def _with_columns(finding: Finding, chains: Chains) -> Finding:
    """Columns in the wrong order look like a wrong sampler, so a FAIL says how they were read."""
    if not chains.columns:
        return finding
    details: dict[str, Any] = {"columns": chains.columns}
    usual = all(name in (f"x{k}", str(k)) for k, name in enumerate(chains.columns, 1))
    if finding.verdict == Verdict.FAIL and len(chains.columns) > 1 and not usual:
        details["caveat"] = f"x1, x2, ... are the columns {chains.listing}, in that order"
    return replace(finding, details=finding.details | details)
