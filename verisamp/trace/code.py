"""The small loop language that compiled back ends translate. It describes the work of one chain.

op        result  args          data
literal   value                 the number
argument  value                 "chain", "step", "key_low" or "key_high"
constant  value                 the `Address` of a float in `Code.constants`, shared by all chains
lookup    index                 the same, read as an integer for use in further addresses
count     value                 an `Address`, itself as an unsigned integer
load      value                 (memory, `Address`), where memory is "source", "target" or "scratch"
store             value         (memory, `Address`)
variable  name    first value
get       value   name
set               name, value
loop      index                 (count, body); a count of None means the launch's steps
phase                           (number, body); runs if it is the launch's phase
even                            (None, body); runs at each even step, and at a launch's first
leave             condition     ends the loop of steps; it may go on while any other chain does
others    value   operands      one of `ARITHMETIC`
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .graph import Kind

# `add` is for floats and unsigned integers, the bitwise operations for those integers and booleans.
# `multiply32` multiplies the low half of its first operand by a second that is below 2^32.
ARITHMETIC = frozenset(
    "add subtract multiply divide negative absolute sqrt floor fma less less_equal equal where logical_not "
    "bitwise_and bitwise_or bitwise_xor left_shift right_shift multiply32 bits from_bits".split()
)


class Address(NamedTuple):
    """`base` plus the sum of index * stride over `terms`."""

    base: int
    terms: tuple[tuple[int, int], ...] = ()

    def plus(self, offset: int) -> "Address":
        return Address(self.base + offset, self.terms)


class Instruction(NamedTuple):
    """`result` and `args` are register numbers. Each register is assigned once."""

    op: str
    result: int
    kind: Kind
    args: tuple[int, ...]
    data: Any


@dataclass(frozen=True, eq=False)
class Code:
    """`scratch` is the number of floats of working memory that one chain needs."""

    body: list[Instruction]
    constants: np.ndarray
    scratch: int
    length: int  # in instructions, at any depth

    @cached_property
    def digest(self) -> str:
        """Equal for two kernels exactly if they differ in their constants alone."""
        return hashlib.sha256(repr(self.body).encode()).hexdigest()
