from typing import Any

from verisamp import runner, specs
from verisamp.checks.case import Settings
from verisamp.engine import open_engine
from verisamp.errors import InputError
from verisamp.model.claim import Claim
from verisamp.model.start import Start
from verisamp.registry import registry
from verisamp.report.report import NothingChecked, Report

from .arguments import several, silent, step_sizes
from .draws import check_draws


def check(
    sampler: Any = None,
    target: Any = None,
    claims: Any = None,
    *,
    draws: Any = None,
    before: Any = None,
    after: Any = None,
    tau: Any = None,
    method: str = Settings.method,
    alpha: float = Settings.alpha,
    margin: float | None = None,
    budget: float = Settings.budget,
    start: Any = None,
    seed: int = 0,
    backend: str = "numba",
    threads: int | None = None,
    scheduler: Any = None,
    progress: runner.Progress = silent,
) -> Report:
    """Check claims about samplers. Each of the first three arguments is a spec, an object, or a list of them.

    Left out, they are every first-party sampler, each claim's default targets, and each sampler's own claims.
    If every claim is true, the chance of any FAIL is at most `alpha`. `budget` is in seconds, for each check.
    In place of a sampler, `draws` made elsewhere are tested, or chains' positions `before` and `after` a run.
    `scheduler` is a Dask client or its address. Bad input raises `InputError`.
    """
    settings = Settings(alpha, margin, budget, method, step_sizes(tau), Start.parse(start), seed)
    if any(given is not None for given in (draws, before, after)):
        if several(sampler) or several(claims):
            raise InputError("draws are tested on their own; give no sampler and no claim with them")
        with open_engine(backend, threads, scheduler) as engine:
            results = check_draws(draws, before, after, several(target), settings, engine)
        return Report(alpha=alpha, results=results, seed=seed, backend=backend)
    samplers = several(sampler) or _first_party()
    groups = runner.plan(samplers, several(target), [Claim.parse(claim) for claim in several(claims)])
    with open_engine(backend, threads, scheduler) as engine:
        results = runner.execute(groups, settings, engine, progress)
    report = Report(alpha=alpha, results=results, seed=seed, backend=backend)
    if all(result.error for result in results):
        raise NothingChecked(report)
    return report


def _first_party() -> list[str]:
    """Adapters, which are black boxes, speak for other people's libraries."""
    names = [entry.name for entry in registry().samplers if entry.first_party]
    return [name for name in names if not specs.sampler(name).black_box]
