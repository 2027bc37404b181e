"""Compiles kernels with numba, and keeps them on disk.

numba's cache cannot see inside an intrinsic, so each kernel gets a stub module in a folder of its own,
named by a hash of all that the machine code depends on. A folder is built aside and renamed into place,
so processes can share the cache. Its checksum is verified before any of it is loaded.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import threading
import types
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding
from numba.extending import intrinsic

import verisamp as vs
from verisamp.trace import Code

from . import simd

_STUB = """\
def kernel(source, target, scratch, constants, launch):
    body(source, target, scratch, constants, launch)
"""
_SIGNATURE = "void(f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], i8[::1])"
_CHECKSUM = "checksum"

_loaded: dict[str, Callable[..., None]] = {}
_lock = threading.Lock()


def directory() -> Path:
    return Path(os.environ.get("VERISAMP_CACHE") or platformdirs.user_cache_dir("verisamp"))


def compiled(code: Code) -> Callable[..., None]:
    with _lock:
        if code.digest not in _loaded:
            # On the main thread Ctrl-C could land in one of LLVM's callbacks, where ctypes would swallow it.
            with ThreadPoolExecutor(1) as aside:
                _loaded[code.digest] = aside.submit(_load_or_build, code).result()
        return _loaded[code.digest]


@cache
def _processor() -> str:
    config: Any = numba.config  # its settings are made at import, so a type checker sees none
    features = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return f"{config.CPU_NAME} {features}"


def _lanes(code: Code) -> int:
    """Several registers' worth hides the latency of a short step. A long one needs registers and cache more."""
    register = 8 if "+avx512f" in _processor() else 4
    return min(vs.LANES, register * (2 if code.scratch > 128 or code.length > 1000 else 4 if code.length > 400 else 8))


def _load_or_build(code: Code) -> Callable[..., None]:
    sources = [Path(file).read_text("utf-8") for file in (__file__, simd.__file__)]
    recipe = [code.digest, _processor(), numba.__version__, sys.version, *sources]
    name = "kernel_" + hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:32]
    home = directory() / name
    try:
        return _jit(code, name, home) if _is_intact(home) else _build(code, home)
    except OSError:  # the cache is read-only or full
        return _jit(code, name, None)


def _build(code: Code, home: Path) -> Callable[..., None]:
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent, prefix="draft_") as scratch:
        (draft := Path(scratch, home.name)).mkdir()
        (draft / "stub.py").write_text(_STUB)
        function = _jit(code, home.name, draft)
        (draft / _CHECKSUM).write_text(_checksum(draft))
        if not _is_intact(home):
            shutil.rmtree(home, ignore_errors=True)
            with suppress(OSError):  # another process won the race
                draft.rename(home)
    return function


def _checksum(folder: Path) -> str:
    """It covers the folder's name too, so that one kernel's files are never taken for another's."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name != _CHECKSUM)
    contents = b"".join(os.fsencode(file.name) + file.read_bytes() for file in files)
    return hashlib.sha256(folder.name.encode() + contents).hexdigest()


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder).encode()
    except OSError:
        return False


def _jit(code: Code, name: str, folder: Path | None) -> Any:
    @intrinsic
    def body(typing: Any, source: Any, target: Any, scratch: Any, constants: Any, launch: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arrays: Any) -> None:
            pairs = zip(signature.args, arrays, strict=True)
            pointers = [context.make_array(kind)(context, builder, array).data for kind, array in pairs]
            builder.call(simd.define(builder.module, code, _lanes(code)), pointers)

        return numba.void(source, target, scratch, constants, launch), generate

    module: Any = types.ModuleType(name)
    module.body = body
    sys.modules[name] = module
    exec(compile(_STUB, folder / "stub.py" if folder else name, "exec"), vars(module))
    options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}
    try:
        return numba.njit(_SIGNATURE, cache=folder is not None, **options)(module.kernel)
    except RuntimeError:  # numba found nowhere to write
        return numba.njit(_SIGNATURE, **options)(module.kernel)
