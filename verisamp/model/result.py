"""Verdicts and their evidence."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Verdict(StrEnum):
    """Listed so that the verdict on a run is the first that any of its results has."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    SKIP = "skip"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a check found. `estimate` is to be held against `expected`, and `points` are the data behind it."""

    verdict: Verdict
    reason: str
    method: str | None = None
    expected: float | None = None
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    margin: float | None = None
    points: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.PASS


@dataclass(frozen=True, kw_only=True)
class Result(Finding):
    """A finding, with what it is about and the command that replays it."""

    sampler: str
    target: str
    claim: str
    seconds: float
    replay: str
    error: bool = False  # a user's or a plugin's code raised or broke its contract; the verdict is INCONCLUSIVE
