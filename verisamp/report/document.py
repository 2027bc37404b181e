"""The JSON that every command writes: strict, versioned, and stamped with what made it."""

import json
import math
import platform
import sys
from dataclasses import dataclass, field, fields, is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from verisamp.errors import InputError
from verisamp.files import PathLike, write_text

FORMAT = 1


def _versions() -> dict[str, str]:
    packages = ("verisamp", "numpy", "scipy", "numba")
    return {"python": platform.python_version()} | {package: metadata.version(package) for package in packages}


@dataclass(frozen=True, kw_only=True)
class Document:
    """The base of each command's result."""

    seed: int = 0
    backend: str = "numba"
    versions: dict[str, str] = field(default_factory=_versions, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | _plain(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"

    def save(self, path: PathLike) -> None:
        """Write the JSON to a file, atomically, or to standard output if `path` is `-`."""
        if path == "-":
            sys.stdout.write(self.to_json())
        else:
            write_text(path, self.to_json())


def read(path: PathLike) -> dict[str, Any]:
    """A stored document, in the current format."""
    try:
        stored = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(stored, dict) or "format" not in stored:
        raise InputError(f"{path} was not written by verisamp: it has no format number")
    if stored["format"] != FORMAT:
        raise InputError(f"{path} has format {stored['format']!r}, and this verisamp reads format {FORMAT}; upgrade it")
    return stored


def _plain(value: Any) -> Any:
    """Only JSON's own types, with null for what is not a finite number."""
    if is_dataclass(value):
        value = {f.name: getattr(value, f.name) for f in fields(value) if f.metadata.get("stored", True)}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
