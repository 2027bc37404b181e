"""The `numpy` back end: it interprets a kernel's graphs, and so can also call code that is not traced."""

import itertools
from typing import Any

import numpy as np

import verisamp as vs
from verisamp.trace import STEP, Kernel, Launch


class NumpyBackend:
    """Interprets the graph on NumPy arrays; nothing is compiled."""

    name = "numpy"
    compiles = False
    speed = 1e9

    def arrays(self) -> Any:
        return np

    def width(self, kernel: Kernel) -> int:
        return 0

    def load(self, kernel: Kernel) -> vs.Launcher:
        def launch(call: Launch, source: np.ndarray, target: np.ndarray) -> None:
            phase, chains = kernel.phases[call.phase], source.shape[1]
            cuts = list(itertools.accumulate(node.size for node in phase.inputs))[:-1]
            chain = call.first_chain + np.arange(chains, dtype=np.uint64)[None]
            for step in range(call.first_step, call.first_step + (call.steps if call.phase == STEP else 1)):
                counters = np.full((3, 1, chains), [[[step]], [[call.key_low]], [[call.key_high]]], np.uint64)
                outputs = kernel.interpreters[call.phase].in_pieces([*np.split(source, cuts), chain, *counters])
                np.concatenate(outputs, out=target)
                if call.phase == STEP and kernel.until and target[-1].all():
                    break

        return launch


@vs.hookimpl
def verisamp_backends() -> list[vs.Backend]:
    return [NumpyBackend()]
