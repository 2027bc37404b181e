"""Writes instructions of the loop language, and keeps the books of registers, constants and scratch."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .code import Address, Code, Instruction
from .graph import Kind, Table


class Emitter:
    def __init__(self) -> None:
        self._body: list[Instruction] = []
        self._registers = itertools.count()
        self._constants: list[np.ndarray] = [np.zeros(1)]
        self._constant_count = 1
        self._free: dict[int, list[int]] = defaultdict(list)
        self._top = self._scratch = 0
        self._matrices: dict[Table, int] = {}

    def finish(self) -> Code:
        return Code(self._body, np.concatenate(self._constants), self._scratch, next(self._registers))

    def emit(self, op: str, *args: int, kind: Kind = "float", data: Any = None) -> int:
        result = next(self._registers)
        self._body.append(Instruction(op, result, kind, args, data))
        return result

    def literal(self, value: float) -> int:
        return self.emit("literal", data=value)

    @contextmanager
    def _block(self, op: str, label: int | None) -> Iterator[int]:
        outer, inner = self._body, list[Instruction]()
        index = self.emit(op, data=(label, inner))
        self._body = inner
        yield index
        self._body = outer

    def loop(self, count: int | None) -> Any:
        """A context in which instructions repeat. It gives the index register."""
        return self._block("loop", count)

    def on_even_steps(self) -> Any:
        return self._block("even", None)

    def phase(self, number: int) -> Any:
        """A context for one phase, which has all scratch memory to itself."""
        self._free.clear()
        self._top = 0
        return self._block("phase", number)

    def table(self, values: np.ndarray) -> int:
        """Pass numbers at launch, and return the address of the first."""
        self._constants.append(np.ravel(values).astype(float))
        self._constant_count += values.size
        return self._constant_count - values.size

    def matrix(self, matrix: Table) -> int:
        """Like `table`, but a matrix that is used many times is passed once."""
        if matrix not in self._matrices:
            self._matrices[matrix] = self.table(matrix.values)
        return self._matrices[matrix]

    def walk(self, positions: np.ndarray, index: int) -> Address:
        """The address `positions[index]`: by a stride if they are evenly spaced, else from a table."""
        strides = np.unique(np.diff(positions))
        if strides.size <= 1:
            return Address(int(positions[0]), ((index, int(strides.sum())),))
        return Address(0, ((self.emit("lookup", data=Address(self.table(positions), ((index, 1),))), 1),))

    def allocate(self, size: int) -> int:
        if self._free[size]:
            return self._free[size].pop()
        self._top += size
        self._scratch = max(self._scratch, self._top)
        return self._top - size

    def release(self, base: int, size: int) -> None:
        self._free[size].append(base)

    def load(self, memory: str, address: Address, kind: Kind = "float") -> int:
        """Memory holds floats. Integers are kept there by their bits, and booleans as 0 or 1."""
        value = self.emit("load", data=(memory, address))
        if kind == "bool":
            return self.emit("less", self.literal(0.0), value, kind=kind)
        return self.emit("bits", value, kind=kind) if kind == "uint" else value

    def store(self, memory: str, address: Address, value: int, kind: Kind = "float") -> None:
        if kind == "bool":
            value = self.emit("where", value, self.literal(1.0), self.literal(0.0))
        elif kind == "uint":
            value = self.emit("from_bits", value)
        self.emit("store", value, data=(memory, address))

    def combine(self, how: str, total: int, value: int) -> int:
        """One step of a sum or a maximum. As in NumPy, a NaN wins."""
        if how == "add":
            return self.emit("add", total, value)
        kept = self.emit("where", self.emit("less_equal", value, total, kind="bool"), total, value)
        return self.emit("where", self.emit("equal", total, total, kind="bool"), kept, total)
