"""Keeps track of the threads that work for a command, so that none outlives it."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Running:
    """Ctrl-C reaches the main thread alone, and Python then waits at exit for the others, however long they take."""

    def __init__(self) -> None:
        self._threads: set[int] = set()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Running, ()

    def call(self, function: Callable[[Any], T], item: Any) -> T:
        with self._lock:
            self._threads.add(threading.get_ident())
        try:
            return function(item)
        finally:
            with self._lock:
                self._threads.discard(threading.get_ident())

    def interrupt(self) -> None:
        """Raise `KeyboardInterrupt` in each call that is under way, as soon as it next runs Python."""
        with self._lock:
            while self._threads:
                thread = ctypes.c_ulong(self._threads.pop())
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
