"""The ways in which a run can stop short of a result."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A spec, an option or a user's function is wrong. The message says how to mend it."""


class Unsupported(Exception):
    """A method does not apply to this sampler or target. A check reports the message as a SKIP."""


class VerisampWarning(UserWarning):
    """The run goes on, but more slowly or without a plugin."""


def describe(error: BaseException) -> str:
    """One line for an exception from code that is not ours."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn whatever a user's or a plugin's code raises into an `InputError` that names it."""
    try:
        yield
    except (InputError, Unsupported):
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{culprit} raised {describe(error)}") from error
