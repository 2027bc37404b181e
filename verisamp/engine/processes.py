"""Work in processes of this machine. Most of a small check holds the interpreter's lock, so threads do not help."""

import signal
import warnings
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, TypeVar

from verisamp.errors import InputError, VerisampWarning

T = TypeVar("T")


def in_processes(function: Callable[[Any], T], items: Sequence[Any], processes: int) -> Generator[T]:
    """`function` of each item, in order. Unlike `multiprocessing`, loky does not run the user's script again."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # Ctrl-C reaches every process of the terminal. This one answers it, and ends the others.
    deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    # loky would take the kernels that a worker loads for a leak, and restart it.
    pool = ProcessPoolExecutor(processes, initializer=deaf, env={"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"})
    try:
        for future in [pool.submit(partial(with_warnings, function), item) for item in items]:
            yield warned(*future.result())
    except BrokenProcessPool:
        raise InputError("a worker process died, perhaps for want of memory; try --threads 1") from None
    finally:
        pool.shutdown(kill_workers=True)


def with_warnings(function: Callable[[Any], T], item: Any) -> tuple[T, list[str]]:
    """The result, and the warnings for `warned` to show in another process."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VerisampWarning)
        result = function(item)
    return result, [str(warning.message) for warning in caught if warning.category is VerisampWarning]


def warned(result: T, messages: list[str]) -> T:
    for message in messages:
        warnings.warn(message, VerisampWarning, stacklevel=1)
    return result
