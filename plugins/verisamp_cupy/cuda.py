"""Translates the loop language to CUDA C. It includes no header, since NVRTC has none of the standard ones."""

import math
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import verisamp as vs
from verisamp.trace import Address, Code, Instruction, Launch

NAME = "chains_kernel"
OPTIONS = ("--fmad=false",)  # only the graph's own `fma` is fused, as on the processor, so both round alike

# A warp's scratch is one tile with a column for each thread. Its loads coalesce, and their offsets are constants.
# `source` and `target` are one buffer in the step phase, so neither is `__restrict__`.
_KERNEL = """\
typedef unsigned long long u64;

extern "C" __global__ void {name}(
    const double* source, double* target, double* __restrict__ scratch, const double* __restrict__ constants,
    u64 chains, {launch}) {{
  const u64 column = (u64)blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= chains) return;
  source += column;
  target += column;
  scratch += column / {lanes} * {tile} + column % {lanes};
  const u64 chain = first_chain + column;
  u64 step = first_step;
{body}
}}
"""
_TYPES = {"float": "double", "uint": "u64", "bool": "bool"}
_STRIDES = {"source": "chains", "target": "chains", "scratch": f"{vs.LANES}ll"}
_EXPRESSIONS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negative": "-{}",
    "absolute": "fabs({})",
    "sqrt": "sqrt({})",
    "floor": "floor({})",
    "fma": "fma({}, {}, {})",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "equal": "{} == {}",
    "where": "{} ? {} : {}",
    "logical_not": "!{}",
    "bitwise_and": "{} & {}",
    "bitwise_or": "{} | {}",
    "bitwise_xor": "{} ^ {}",
    "left_shift": "{} << {}",
    "right_shift": "{} >> {}",
    "multiply32": "(u64)(unsigned){} * (unsigned){}",
    "bits": "(u64)__double_as_longlong({})",
    "from_bits": "__longlong_as_double((long long){})",
    "variable": "{}",
    "get": "{}",
}


@lru_cache(maxsize=16)
def translate(code: Code) -> str:
    """A kernel `NAME(source, target, scratch, constants, chains, *launch)`, whose scalars are all unsigned."""
    return _KERNEL.format(
        name=NAME,
        launch=", ".join(f"u64 {field}" for field in Launch._fields),
        lanes=vs.LANES,
        tile=vs.LANES * code.scratch,
        body="\n".join(_block(code.body)),
    )


def _block(body: list[Instruction]) -> Iterator[str]:
    return (f"  {line}" for instruction in body for line in _statement(instruction))


def _statement(instruction: Instruction) -> list[str]:
    op, result, kind, _, data = instruction
    name, args = f"r{result}", [f"r{arg}" for arg in instruction.args]
    match op:
        case "phase":
            return [f"if (phase == {data[0]}) {{", *_block(data[1]), "}"]
        case "loop" if data[0] is None:
            return ["for (; step < first_step + steps; ++step) {", *_block(data[1]), "}"]
        case "loop":
            return [f"for (int {name} = 0; {name} < {data[0]}; ++{name}) {{", *_block(data[1]), "}"]
        case "even":
            return ["if (step % 2 == 0 || step == first_step) {", *_block(data[1]), "}"]
        case "leave":
            return [f"if ({args[0]}) break;"]
        case "store":
            return [f"{_element(*data)} = {args[0]};"]
        case "set":
            return [f"{args[0]} = {args[1]};"]
        case "lookup":
            return [f"int {name} = (int)constants[{_offset(data)}];"]
    return [f"{_TYPES[kind]} {name} = {_value(op, kind, args, data)};"]


def _value(op: str, kind: str, args: list[str], data: Any) -> str:
    match op:
        case "literal":
            return _double(float(data)) if kind == "float" else f"{int(data)}ull"
        case "argument":
            return data
        case "constant":
            return f"constants[{_offset(data)}]"
        case "count":
            return _offset(data)
        case "load":
            return _element(*data)
    return _EXPRESSIONS[op].format(*args)


def _double(number: float) -> str:
    """`repr` gives the digits that read back exactly. C has no literal for an infinity or a NaN."""
    if math.isfinite(number):
        return repr(number)
    return _EXPRESSIONS["from_bits"].format(f"0x{struct.pack('>d', number).hex()}ull")


def _offset(address: Address) -> str:
    return " + ".join([str(address.base), *(f"r{index} * {stride}" for index, stride in address.terms)])


def _element(memory: str, address: Address) -> str:
    return f"{memory}[({_offset(address)}) * {_STRIDES[memory]}]"
