"""Translates the loop language to LLVM vector code. It never relies on the auto-vectoriser."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from verisamp.trace import Address, Code, Instruction, Launch

_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(64)
_SCALARS = {"float": _DOUBLE, "uint": _INDEX, "bool": ir.IntType(1)}
_METHODS = {
    "subtract": "fsub",
    "multiply": "fmul",
    "divide": "fdiv",
    "negative": "fneg",
    "where": "select",
    "bitwise_and": "and_",
    "bitwise_or": "or_",
    "bitwise_xor": "xor",
    "left_shift": "shl",
    "right_shift": "lshr",
}
_COMPARISONS = {"less": "<", "less_equal": "<=", "equal": "=="}
# fmuladd is a fused multiply-add where the processor has one, and not a slow library call where it has none.
_INTRINSICS = {"absolute": "fabs", "sqrt": "sqrt", "floor": "floor", "fma": "fmuladd"}


def define(module: ir.Module, code: Code, lanes: int) -> ir.Function:
    """`void kernel(source, target, scratch, constants, [chains, *launch])`, which takes `lanes` chains at a time."""
    signature = ir.FunctionType(ir.VoidType(), [_DOUBLE.as_pointer()] * 4 + [_INDEX.as_pointer()])
    function = ir.Function(module, signature, "kernel")
    function.linkage = "internal"
    for argument in function.args[2:]:
        argument.add_attribute("noalias")
    _Writer(function, lanes).write(code)
    return function


class _Writer:
    def __init__(self, function: ir.Function, lanes: int) -> None:
        self.build = ir.IRBuilder(function.append_basic_block())
        self.lanes = lanes
        self.types = {kind: ir.VectorType(scalar, lanes) for kind, scalar in _SCALARS.items()}
        self.memories = dict(zip(("source", "target", "scratch", "constants", "launch"), function.args, strict=True))
        self.launch = {
            name: self.build.load(self.build.gep(self.memories["launch"], [_INDEX(k)]))
            for k, name in enumerate(("chains", *Launch._fields))
        }
        self.registers: dict[int, Any] = {}
        self.column = self.step = _INDEX(0)
        self.after_steps: ir.Block | None = None

    def write(self, code: Code) -> None:
        with self._counting(self.build.udiv(self.launch["chains"], _INDEX(self.lanes))) as group:
            self.column = self.build.mul(group, _INDEX(self.lanes))
            self._block(code.body)
        self.build.ret_void()

    @contextmanager
    def _counting(self, count: ir.Value) -> Iterator[ir.Value]:
        with cgutils.for_range(self.build, count) as loop:
            yield loop.index

    def _block(self, body: list[Instruction]) -> None:
        for instruction in body:
            self.registers[instruction.result] = self._value(instruction)

    def _value(self, instruction: Instruction) -> Any:
        build, (op, result, kind, _, data) = self.build, instruction
        args = [self.registers[arg] for arg in instruction.args]
        match op:
            case "literal":
                return self._splat(_SCALARS[kind](data))
            case "argument":
                return self._argument(data)
            case "constant" | "lookup":
                number = build.load(build.gep(self.memories["constants"], [self._offset(data)]))
                return self._splat(number) if op == "constant" else build.fptosi(number, _INDEX)
            case "count":
                return self._splat(self._offset(data))
            case "load":
                return build.load(self._pointer(*data), align=8)
            case "store":
                # Unfenced, a choice between a new value and the old becomes a masked store, which is very slow on AMD.
                chosen = isinstance(args[0], ir.SelectInstr)
                value = self._intrinsic("arithmetic.fence", args) if chosen else args[0]
                return build.store(value, self._pointer(*data), align=8)
            case "variable":
                variable = cgutils.alloca_once(build, self.types[kind])
                build.store(args[0], variable)
                return variable
            case "get":
                return build.load(args[0])
            case "set":
                return build.store(args[1], args[0])
            case "loop":
                return self._loop(result, *data)
            case "phase":
                with build.if_then(build.icmp_signed("==", self.launch["phase"], _INDEX(data[0]))):
                    return self._block(data[1])
            case "even":
                odd = build.trunc(build.add(self.launch["first_step"], self.step), _SCALARS["bool"])
                with build.if_then(build.or_(build.not_(odd), build.icmp_signed("==", self.step, _INDEX(0)))):
                    return self._block(data[1])
            case "leave":
                mask = build.bitcast(args[0], ir.IntType(self.lanes))
                with build.if_then(build.icmp_signed("==", mask, mask.type(-1))):
                    return build.branch(self.after_steps)
        return self._arithmetic(op, kind, args)

    def _arithmetic(self, op: str, kind: str, args: list[Any]) -> Any:
        build = self.build
        if op == "add":
            return (build.fadd if kind == "float" else build.add)(*args)
        if op == "multiply32":
            return build.mul(build.and_(args[0], self._splat(_INDEX(2**32 - 1))), args[1])
        if op in ("bits", "from_bits"):
            return build.bitcast(args[0], self.types[kind])
        if op in _COMPARISONS:
            return build.fcmp_ordered(_COMPARISONS[op], *args)
        if op in _INTRINSICS:
            return self._intrinsic(_INTRINSICS[op], args)
        if op == "logical_not":
            return build.xor(args[0], self._splat(_SCALARS[kind](1)))
        return getattr(build, _METHODS[op])(*args)

    def _intrinsic(self, name: str, args: list[Any]) -> Any:
        signature = ir.FunctionType(self.types["float"], [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.build.module, signature, f"llvm.{name}.v{self.lanes}f64")
        return self.build.call(function, args)

    def _loop(self, register: int, count: int | None, body: list[Instruction]) -> None:
        if count is None:
            self.after_steps = self.build.append_basic_block()
        with self._counting(self.launch["steps"] if count is None else _INDEX(count)) as index:
            self.registers[register] = index
            if count is None:
                self.step = index
            self._block(body)
        if count is None:
            self.step = _INDEX(0)
            self.build.branch(self.after_steps)
            self.build.position_at_end(self.after_steps)

    def _argument(self, name: str) -> Any:
        if name == "chain":
            first = self._splat(self.build.add(self.launch["first_chain"], self.column))
            return self.build.add(first, self.types["uint"](list(range(self.lanes))))
        return self._splat(
            self.build.add(self.launch["first_step"], self.step) if name == "step" else self.launch[name]
        )

    def _splat(self, scalar: Any) -> Any:
        empty, lane = ir.VectorType(scalar.type, self.lanes)(ir.Undefined), ir.IntType(32)
        first = self.build.insert_element(empty, scalar, lane(0))
        return self.build.shuffle_vector(first, empty, ir.VectorType(lane, self.lanes)(None))

    def _offset(self, address: Address) -> Any:
        offset = _INDEX(address.base)
        for register, stride in address.terms:
            offset = self.build.add(offset, self.build.mul(self.registers[register], _INDEX(stride)))
        return offset

    def _pointer(self, memory: str, address: Address) -> Any:
        """Scratch belongs to the chains in hand. The other buffers have a column for every chain."""
        row = self._offset(address)
        if memory == "scratch":
            offset = self.build.mul(row, _INDEX(self.lanes))
        else:
            offset = self.build.add(self.build.mul(row, self.launch["chains"]), self.column)
        return self.build.bitcast(self.build.gep(self.memories[memory], [offset]), self.types["float"].as_pointer())
