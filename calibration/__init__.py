"""How often each method's verdicts are wrong, over many seeds. Run `python -m calibration --help`.

Each module here that has a list `SCENARIOS` adds rows to the table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

ALPHA = 0.01


@dataclass(frozen=True)
class Scenario:
    """`vs.check(sampler, target, claim, **options)`, where the claim is known to be `true` or not.

    `covers` is the true value of the result's estimate, if its interval should hold it. For a sampled order it is that
    of a forbidden term's coefficient.
    A false claim's defect is at least twice the margin, and so must never pass. A `brief` row is a further case
    of its method, and gets as few seeds as a false claim.
    """

    method: str
    label: str
    sampler: Any
    target: str
    claim: str | None
    true: bool = True
    covers: float | None = None
    options: dict[str, Any] | Callable[[int], dict[str, Any]] = field(default_factory=dict)  # or made from the seed
    brief: bool = False
