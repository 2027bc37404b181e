"""The kinds of claim: how each is written, which check decides it, and where it runs by default."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from verisamp.errors import InputError
from verisamp.model.claim import MAX_ORDER, Claim
from verisamp.model.result import Finding
from verisamp.registry import registry, unknown

from . import contraction, invariance, mixing
from .case import Case
from .order import check_order
from .strong import check_strong


@dataclass(frozen=True)
class Kind:
    """`targets` are specs that between them can expose a false claim, and are quick to check."""

    check: Callable[[Case], Finding]
    targets: tuple[str, ...]
    value: Literal["required", "optional", "none"]
    takes_horizon: bool = False
    rests_on_theorems: bool = False  # about overdamped samplers; each result says whether their assumptions hold


# A Gaussian hides most errors, a symmetric target the odd ones, and a product those in mixed derivatives.
_ORDER_TARGETS = "logcosh", "skewed", "logcosh:d=2,rotated=true"
_ORDER = Kind(check_order, _ORDER_TARGETS, "required", takes_horizon=True, rests_on_theorems=True)

KINDS: dict[str, Kind] = {
    "weak": _ORDER,
    "strong": replace(_ORDER, check=check_strong),
    "invariant": Kind(invariance.check_invariance, invariance.TARGETS, "none"),
    "contracts": Kind(contraction.check_contraction, contraction.TARGETS, "optional", rests_on_theorems=True),
    "mixes": Kind(mixing.check_mixing, mixing.TARGETS, "none"),
}


def kind_of(claim: Claim) -> Kind:
    """Any metric's name is a claim on its order."""
    metrics = registry().metrics
    if claim.kind not in KINDS and claim.kind not in metrics:
        raise InputError(unknown("claim", claim.kind, [*(entry.name for entry in metrics), *KINDS]))
    kind = KINDS.get(claim.kind, _ORDER)
    if kind.value == "required" and claim.value is None:
        raise InputError(f"the claim {claim} needs an order, as in {claim.kind}=2")
    if kind.value == "none" and claim.value is not None:
        raise InputError(f"the claim {claim.kind} takes no number")
    if kind.value == "required" and (claim.value or 0) > MAX_ORDER:
        raise InputError(f"the order in {claim} is past the limit of {MAX_ORDER}")
    if claim.horizon is not None and not kind.takes_horizon:
        raise InputError(f"the claim {claim.kind} takes no horizon")
    return kind
