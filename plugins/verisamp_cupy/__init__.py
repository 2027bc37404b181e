"""The `cupy` back end: one CUDA thread a chain, in one fused kernel."""

from typing import Any

import numpy as np

import verisamp as vs
from verisamp.trace import Kernel, Launch

from . import cuda

_THREADS = 128  # in a CUDA block
_MAX_CHAINS = 1 << 20  # a few times what the largest devices hold resident; more would only take memory
_MAX_BYTES = 2 << 30


class CupyBackend:
    """One fused CUDA kernel on an NVIDIA GPU."""

    name = "cupy"
    compiles = True
    speed = 1e12

    def arrays(self) -> Any:
        try:
            import cupy
        except ImportError:
            raise vs.InputError("the cupy back end needs CuPy: pip install 'cupy-cuda12x[ctk]'") from None
        try:
            if cupy.cuda.runtime.getDeviceCount():
                return cupy
            cause = "CUDA lists none"
        except RuntimeError as error:
            cause = vs.describe(error)
        raise vs.InputError(f"the cupy back end found no GPU: install an NVIDIA card and its driver ({cause})")

    def width(self, kernel: Kernel) -> int:
        """As many chains as fit in half of the device's free memory."""
        cupy = self.arrays()
        free = cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
        init, step, observe = kernel.phases
        # Observations are held once as written, once joined, and once more while they are summed.
        floats = init.inputs[0].size + step.rows + 3 * observe.rows + kernel.code.scratch
        return max(vs.LANES, min(min(free // 2, _MAX_BYTES) // (8 * floats), _MAX_CHAINS))

    def load(self, kernel: Kernel) -> vs.Launcher:
        cupy, code = self.arrays(), kernel.code
        function = cupy.RawKernel(cuda.translate(code), cuda.NAME, options=cuda.OPTIONS)
        try:
            function.compile()
        except Exception as error:  # CuPy has no one type for a missing or mismatched toolkit
            advice = "if NVRTC is missing, pip install 'cupy-cuda12x[ctk]'"
            raise vs.InputError(f"CuPy could not compile a kernel ({vs.describe(error)}); {advice}") from error
        constants = cupy.asarray(code.constants)

        def launch(call: Launch, source: Any, target: Any) -> None:
            chains = source.shape[1]
            scratch = cupy.empty(code.scratch * chains)
            # CuPy checks no argument against the signature, so each scalar is given its exact type.
            arguments = source, target, scratch, constants, *map(np.uint64, (chains, *call))
            function((-(-chains // _THREADS),), (_THREADS,), arguments)
            cupy.cuda.get_current_stream().synchronize()  # a queue of launches would outlast Ctrl-C

        return launch


@vs.hookimpl
def verisamp_backends() -> list[vs.Backend]:
    return [CupyBackend()]
