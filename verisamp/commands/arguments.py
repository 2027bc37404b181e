"""Arguments that several commands take."""

from collections.abc import Iterable
from typing import Any

from verisamp.errors import InputError
from verisamp.model.chain import checked_step_size

MAX_STEP_SIZES = 200


def several(value: Any) -> list[Any]:
    """None, one thing or many, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def step_sizes(tau: Any) -> tuple[float, ...]:
    """From a number, several, or text with commas between them."""
    if isinstance(tau, str):
        try:
            tau = [float(part) for part in tau.split(",")]
        except ValueError:
            raise InputError(f"tau must be numbers with commas between them, as in 0.1,0.05, not {tau!r}") from None
    taus = tuple(dict.fromkeys(map(checked_step_size, several(tau))))
    if len(taus) > MAX_STEP_SIZES:
        raise InputError(f"at most {MAX_STEP_SIZES} step sizes can be given, not {len(taus)}")
    return taus


def silent(activity: str, fraction: float) -> None:
    """The progress callback that shows nothing."""
