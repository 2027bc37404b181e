"""Plans the checks of a run, and executes them."""

import shlex
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context, Decimal
from functools import cache, partial
from typing import Any

from verisamp import specs
from verisamp.checks.assumptions import assumptions
from verisamp.checks.case import Case, Settings
from verisamp.checks.kinds import kind_of
from verisamp.engine import Engine, open_engine
from verisamp.engine.processes import in_processes
from verisamp.errors import InputError, Unsupported
from verisamp.model.chain import RateBoundViolated
from verisamp.model.claim import Claim
from verisamp.model.potential import Potential
from verisamp.model.result import Finding, Result, Verdict
from verisamp.model.sampler import Sampler

Progress = Callable[[str, float], None]  # told what is under way, and the fraction of the whole that is done


@dataclass(frozen=True)
class Group:
    """Claims that share a sampler and a target, and so can share their work."""

    sampler: Sampler
    U: Potential
    claims: list[Claim]
    by_name: bool = False  # another process can make both again from their specs, and run none of the user's code


def plan(samplers: Sequence[Any], targets: Sequence[Any], claims: Sequence[Claim]) -> list[Group]:
    """Without claims, each sampler's own are checked. Without targets, each claim has its default ones."""
    default = cache(specs.target)
    made, chosen = [*map(specs.sampler, samplers)], [*map(specs.target, targets)]
    by_name = all(isinstance(spec, str) and "::" not in spec for spec in (*samplers, *targets))
    groups = []
    for sampler in made:
        if not (claims or sampler.claims):
            raise InputError(f"{sampler.name} declares no claims; give one, as in --claim kl=2")
        by_target: dict[Potential, list[Claim]] = {}
        for claim in dict.fromkeys(claims or sampler.claims):
            kind = kind_of(claim)
            for U in chosen or map(default, kind.targets):
                by_target.setdefault(U, []).append(claim)
        groups += [Group(sampler, U, own, by_name) for U, own in by_target.items()]
    return groups


def execute(groups: Sequence[Group], settings: Settings, engine: Engine, progress: Progress) -> list[Result]:
    """Each check gets an equal share of alpha, so that any false FAIL at all has at most that probability."""
    total, results = sum(len(group.claims) for group in groups), list[Result]()
    # The share is rounded down to a few digits, since replay commands quote it.
    shared = replace(settings, alpha=float(Context(3, ROUND_DOWN).divide(Decimal(str(settings.alpha)), total)))
    with closing(_finished(groups, shared, engine)) as finished:
        for group in groups:
            progress(f"{group.sampler.name} on {group.U.name}", len(results) / total)
            results += next(finished)
    return results


def _finished(groups: Sequence[Group], settings: Settings, engine: Engine) -> Generator[list[Result]]:
    # A process repays its start-up over several small groups, or over one black box, which uses a single core.
    wanted = int(sum(1 if group.sampler.black_box else 0.25 for group in groups))
    if all(group.by_name for group in groups) and (processes := min(wanted, engine.processes)) > 1:
        run = partial(_run_by_name, settings=settings, backend=engine.backend, threads=engine.workers // processes)
        yield from in_processes(run, [(group.sampler.spec, group.U.spec, group.claims) for group in groups], processes)
    else:
        yield from engine.map_checks(partial(_run, settings=settings, engine=engine), groups)


_target_by_name = cache(specs.target)  # in a worker process, which ends with the run


def _run_by_name(names: tuple[str, str, list[Claim]], settings: Settings, backend: str, threads: int) -> list[Result]:
    sampler, target, claims = names
    # Standard output may hold the JSON, so what a plugin prints goes elsewhere.
    with redirect_stdout(sys.stderr), open_engine(backend, threads) as engine:
        return _run(Group(specs.sampler(sampler), _target_by_name(target), claims), settings, engine)


def _run(group: Group, settings: Settings, engine: Engine) -> list[Result]:
    memo: dict[Any, Any] = {}
    return [_result(Case(group.sampler, group.U, claim, settings, engine, memo)) for claim in group.claims]


def _result(case: Case) -> Result:
    error = False
    try:
        kind = kind_of(case.claim)
        finding = kind.check(case)
        if kind.rests_on_theorems and case.sampler.dynamics == "overdamped":
            start = None if case.claim.horizon is None else case.settings.start
            finding = replace(finding, details=finding.details | assumptions(case.U, start))
    except Unsupported as reason:
        finding = Finding(verdict=Verdict.SKIP, reason=str(reason))
    except RateBoundViolated as violation:
        finding = Finding(verdict=Verdict.FAIL, reason=str(violation), method="rate bound")
    except InputError as reason:
        finding, error = Finding(verdict=Verdict.INCONCLUSIVE, reason=str(reason)), True
    about: dict[str, Any] = {"sampler": case.sampler.name, "target": case.U.name, "claim": str(case.claim)}
    return Result(**vars(finding), **about, seconds=case.seconds, replay=_replay(case), error=error)


def _replay(case: Case) -> str:
    words = ["verisamp", "check", case.sampler.spec, "--target", case.U.spec, "--claim", str(case.claim)]
    return shlex.join(words + flags(case.settings, case.engine))


def flags(settings: Settings, engine: Engine) -> list[str]:
    """The options that give these settings on a command line."""
    words = []
    for name, default in vars(Settings()).items():
        if (value := getattr(settings, name)) != default:
            words += ["--tau", ",".join(map(repr, value))] if name == "taus" else [f"--{name}={value}"]
    return words + ["--backend", engine.backend] * (engine.backend != Engine.backend)
