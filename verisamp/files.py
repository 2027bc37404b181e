"""Writing files so that an interruption or an error leaves the old one whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from verisamp.errors import InputError

PathLike = str | os.PathLike[str]


def require_writable(path: PathLike) -> None:
    """Refuse a destination before the work is done, not after."""
    file = Path(path)
    if file.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {file.parent}")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def atomic(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of the file once all are written."""
    file = Path(path)
    special = file.exists() and not file.is_file()  # a device or a pipe is written to, never replaced
    file = file if special else file.resolve()
    draft = file if special else file.with_name(f".{file.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
        if not special:
            draft.replace(file)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not special and draft.exists():
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
