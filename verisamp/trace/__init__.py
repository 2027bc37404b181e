"""The tracer: NumPy code for one chain becomes a graph, which any back end can run for many chains."""

from . import routines, ufuncs  # noqa: F401  (importing them tells `Traced` about NumPy)
from .array import Array, Traced, is_traced
from .code import Address, Code, Instruction
from .derivative import gradient
from .function import Function, opaque, trace
from .graph import TraceError
from .kernel import INIT, OBSERVE, STEP, Kernel, Launch, Program
from .layout import Layout, leaves, map_leaves
from .noise import Noise

__all__ = [
    "INIT",
    "OBSERVE",
    "STEP",
    "Address",
    "Array",
    "Code",
    "Function",
    "Instruction",
    "Kernel",
    "Launch",
    "Layout",
    "Noise",
    "Program",
    "TraceError",
    "Traced",
    "gradient",
    "is_traced",
    "leaves",
    "map_leaves",
    "opaque",
    "trace",
]
