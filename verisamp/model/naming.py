"""How plugins' objects are named and described."""

import dataclasses
import inspect
from pathlib import Path
from typing import Any


def name_of(thing: Any) -> str:
    """The name of a function or a class, or of an instance's class."""
    named = getattr(thing, "func", thing)  # a functools.partial
    return str(getattr(named, "__name__", type(named).__name__))


def address_of(thing: Any) -> str:
    """`file.py::name` for a function or an instance that a file defines at its top level, and else empty."""
    named = thing if inspect.isfunction(thing) else type(thing)
    try:
        file = Path(inspect.getfile(named))
    except (TypeError, OSError):
        return ""
    if "." in named.__qualname__ or not named.__name__.isidentifier() or not file.is_file():
        return ""
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    changed = ",".join(f"{f.name}={getattr(thing, f.name)}" for f in fields if getattr(thing, f.name) is not f.default)
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return f"{shown}::{named.__name__}" + (f":{changed}" if changed else "")


def summary_of(thing: Any) -> str:
    """The first line of the docstring."""
    return (inspect.getdoc(thing) or "").partition("\n")[0]
