"""The `numba` back end: one chain in each SIMD lane, compiled once and cached on disk."""

from typing import Any

import numpy as np

import verisamp as vs
from verisamp.trace import Kernel, Launch

_ALIGNMENT = 8  # floats in a cache line


class NumbaBackend:
    """SIMD code on the processor's cores."""

    name = "numba"
    compiles = True
    speed = 1e10

    def arrays(self) -> Any:
        return np

    def width(self, kernel: Kernel) -> int:
        return 0

    def load(self, kernel: Kernel) -> vs.Launcher:
        from .cache import compiled

        code = kernel.code
        function = compiled(code)

        def launch(call: Launch, source: np.ndarray, target: np.ndarray) -> None:
            scratch = np.empty(code.scratch * vs.LANES + _ALIGNMENT)
            aligned = scratch[-(scratch.ctypes.data // 8) % _ALIGNMENT :]
            function(source, target, aligned, code.constants, np.array([source.shape[1], *call]))

        return launch


@vs.hookimpl
def verisamp_backends() -> list[vs.Backend]:
    return [NumbaBackend()]
