"""Lowers a kernel's graphs to the loop language, once for all compiled back ends."""

import math
from collections.abc import Sequence

import numpy as np

from . import graph
from .code import Address, Code
from .emitter import Emitter
from .graph import Node
from .schedule import SHORT, expanded, is_fused, loop_length, passes

_TILE = 4  # rows of a matrix product that share each load of the vector
_NEUTRAL = {"add": 0.0, "maximum": -math.inf}


def lower(phases: Sequence[tuple[Sequence[Node], Sequence[Node]]], repeated: int, stops: bool) -> Code:
    """Phase `repeated` feeds its outputs back to its inputs, and if it `stops`, ends when the last is 1."""
    out = Emitter()
    for number, (inputs, outputs) in enumerate(phases):
        with out.phase(number):
            lowering = _Lowering(out)
            if number == repeated:
                lowering.read(inputs, inputs)
                lowering.repeat(inputs, outputs, stops)
                lowering.write(inputs)
            else:
                outputs = expanded(outputs)
                lowering.read(inputs, graph.ordered(outputs))
                lowering.compute(outputs)
                lowering.write(outputs)
    return out.finish()


def _at(index: int, base: int = 0, stride: int = 1) -> Address:
    return Address(base, ((index, stride),))


class _Lowering:
    """A short node's value is a register for each element. A long one's is a stretch of scratch."""

    def __init__(self, out: Emitter) -> None:
        self.out = out
        self.registers: dict[Node, list[int]] = {}
        self.bases: dict[Node, int] = {}

    def read(self, inputs: Sequence[Node], needed: Sequence[Node]) -> None:
        row = 0
        for node in inputs:
            if node in needed and node.size <= SHORT:
                self.registers[node] = [self.out.load("source", Address(row + k)) for k in range(node.size)]
            elif node in needed:
                self.bases[node] = self.out.allocate(node.size)
                with self.out.loop(node.size) as i:
                    self._put(node, _at(i), self.out.load("source", _at(i, row)))
            row += node.size

    def write(self, outputs: Sequence[Node]) -> None:
        row = 0
        for node in outputs:
            self._copy(node, np.arange(node.size), "target", row + np.arange(node.size))
            row += node.size

    def repeat(self, state: Sequence[Node], following: Sequence[Node], stops: bool) -> None:
        out = self.out
        variables = {n: [out.emit("variable", r) for r in self.registers[n]] for n in state if n.size <= SHORT}
        stand_ins = {
            node: Node("input", size=node.size, data=("held", k))
            for k, node in enumerate(node for node in graph.ordered(following) if node.op == "held")
        }
        held = {n: [out.emit("variable", out.literal(0.0)) for _ in range(n.size)] for n in stand_ins.values()}
        following = expanded(graph.rewrite(following, stand_ins.get))
        # Parts of the state may swap places, so one that moves is copied before any is overwritten.
        following = [
            new * 1.0 if new in state and new is not old else new for old, new in zip(state, following, strict=True)
        ]

        with out.loop(None):
            if held:
                with out.on_even_steps():
                    aside, values = _Lowering(out), expanded(list(stand_ins))
                    aside.compute(values)
                    for names, value in zip(held.values(), values, strict=True):
                        aside._assign(names, value)
            self._fetch(variables | held)
            if stops:
                out.emit("leave", out.emit("less", out.literal(0.0), self.registers[state[-1]][0], kind="bool"))
            self.compute(following, replacing=dict(zip(following, state, strict=True)))
            for old, new in zip(state, following, strict=True):
                if old in variables:
                    self._assign(variables[old], new)
                elif self.bases.get(new) != self.bases[old] or new.op == "constant":
                    self._copy(new, np.arange(new.size), "scratch", self.bases[old] + np.arange(new.size))
        self._fetch(variables)

    def _fetch(self, variables: dict[Node, list[int]]) -> None:
        self.registers.update({node: [self.out.emit("get", v) for v in names] for node, names in variables.items()})

    def _assign(self, names: list[int], node: Node) -> None:
        for k, name in enumerate(names):
            self.out.emit("set", name, self._get(node, Address(k)))

    def compute(self, outputs: Sequence[Node], replacing: dict[Node, Node] | None = None) -> None:
        """A long output that is `replacing` a part of the state is written over it, if nothing reads that later."""
        schedule = passes(outputs)
        last_use = {arg: k for k, nodes in enumerate(schedule) for node in nodes for arg in node.args}
        last_use.update(dict.fromkeys(outputs, len(schedule)))
        for k, nodes in enumerate(schedule):
            if is_fused(nodes[0]):
                for node in nodes:
                    if (old := (replacing or {}).get(node)) and node.size > SHORT and last_use.get(old, 0) <= k:
                        self.bases[node] = self.bases[old]
                self._fused(nodes, kept=[node for node in nodes if last_use[node] > k])
            elif nodes[0].op != "input":
                self._single(nodes[0])
            for arg in dict.fromkeys(arg for node in nodes for arg in node.args):
                if last_use[arg] == k and arg in self.bases and arg.op not in ("input", "constant"):
                    self.out.release(self.bases.pop(arg), arg.size)

    def _get(self, node: Node, address: Address) -> int:
        """One element of a node."""
        if node.op == "constant" and (node.size == 1 or not address.terms):
            # Each use has its own place, so that the code is the same whether or not two numbers happen to be equal.
            number = node.data.values[0 if node.size == 1 else address.base]
            return self.out.emit("constant", data=Address(self.out.table(number)))
        if node.size == 1 or (node in self.registers and not address.terms):
            return self.registers[node][0 if node.size == 1 else address.base]
        if node.op == "count":
            return self.out.emit("count", kind="uint", data=address)
        if node.op == "constant":
            return self.out.emit("constant", data=address.plus(self.bases[node]))
        return self.out.load("scratch", address.plus(self.bases[node]), node.kind)

    def _put(self, node: Node, address: Address, value: int) -> None:
        self.out.store("scratch", address.plus(self.bases[node]), value, node.kind)

    def _spill(self, node: Node) -> None:
        """Give a short node a place in scratch too, so that a loop can index it."""
        if 1 < node.size <= SHORT and node not in self.bases and node.op != "count":
            self.bases[node] = self.out.allocate(node.size)
            for k, value in enumerate(self.registers[node]):
                self._put(node, Address(k), value)

    def _copy(self, node: Node, taken: np.ndarray, memory: str, filled: np.ndarray) -> None:
        if len(taken) <= SHORT:
            for source, target in zip(taken.tolist(), filled.tolist(), strict=True):
                self.out.store(memory, Address(target), self._get(node, Address(source)), node.kind)
            return
        self._spill(node)
        with self.out.loop(len(taken)) as i:
            self.out.store(memory, self.out.walk(filled, i), self._get(node, self.out.walk(taken, i)), node.kind)

    def _fused(self, nodes: list[Node], kept: list[Node]) -> None:
        out = self.out
        totals = {n: out.emit("variable", out.literal(_NEUTRAL[n.data])) for n in nodes if n.op == "reduce"}
        self.bases.update({node: out.allocate(node.size) for node in kept if node not in totals | self.bases})
        with out.loop(loop_length(nodes[0])) as i:
            local: dict[Node, int] = {}
            for node in nodes:
                args = [local[arg] if arg in local else self._get(arg, _at(i)) for arg in node.args]
                if node in totals:
                    out.emit("set", totals[node], out.combine(node.data, out.emit("get", totals[node]), *args))
                    continue
                local[node] = out.emit(node.op, *args, kind=node.kind)
            for node in local:  # last, since one may take the place of another's argument
                if node in self.bases:
                    self._put(node, _at(i), local[node])
        self.registers.update({node: [out.emit("get", total)] for node, total in totals.items()})

    def _single(self, node: Node) -> None:
        out, elements = self.out, map(Address, range(node.size))
        if node.op in ("literal", "argument"):
            self.registers[node] = [out.emit(node.op, kind=node.kind, data=node.data)]
        elif node.op == "constant":
            if node.size > 1:
                self.bases[node] = out.table(node.data.values)
        elif node.op == "count":
            if node.size <= SHORT:
                self.registers[node] = [out.emit("count", kind=node.kind, data=k) for k in elements]
        elif node.op == "gather" and node.size <= SHORT:
            picks = {
                int(place): self._get(source, Address(int(element)))
                for source, filled, taken in graph.gathered_from(node)
                for place, element in zip(filled, taken, strict=True)
            }
            self.registers[node] = [picks[k] for k in range(node.size)]
        elif node.op in ("gather", "scatter", "cumsum", "matvec"):
            self.bases[node] = out.allocate(node.size)
            getattr(self, f"_{node.op}")(node)
            if node.size <= SHORT:
                self.registers[node] = [out.load("scratch", k.plus(self.bases[node])) for k in elements]
        else:
            self.registers[node] = [
                out.emit(node.op, *(self._get(arg, k) for arg in node.args), kind=node.kind) for k in elements
            ]

    def _gather(self, node: Node) -> None:
        for source, filled, taken in graph.gathered_from(node):
            self._copy(source, taken, "scratch", self.bases[node] + filled)

    def _scatter(self, node: Node) -> None:
        out, (x,), (how, index) = self.out, node.args, node.data
        self._spill(x)
        with out.loop(node.size) as i:
            self._put(node, _at(i), out.literal(_NEUTRAL[how]))
        with out.loop(x.size) as i:
            place = out.walk(index.values, i)
            self._put(node, place, out.combine(how, self._get(node, place), self._get(x, _at(i))))

    def _cumsum(self, node: Node) -> None:
        out = self.out
        total = out.emit("variable", out.literal(0.0))
        with out.loop(node.size) as i:
            value = out.emit("add", out.emit("get", total), self._get(node.args[0], _at(i)))
            out.emit("set", total, value)
            self._put(node, _at(i), value)

    def _matvec(self, node: Node) -> None:
        out, (x,) = self.out, node.args
        self._spill(x)
        tiles, rest = divmod(node.size, _TILE)
        for first, count, height in [(0, tiles, _TILE), (tiles * _TILE, 1, rest)]:
            if count and height:
                with out.loop(count) as i:
                    totals = [out.emit("variable", out.literal(0.0)) for _ in range(height)]
                    with out.loop(x.size) as j:
                        factor = self._get(x, _at(j))
                        corner = Address(out.matrix(node.data) + first * x.size, ((i, height * x.size), (j, 1)))
                        for k, total in enumerate(totals):
                            entry = out.emit("constant", data=corner.plus(k * x.size))
                            out.emit("set", total, out.emit("fma", entry, factor, out.emit("get", total)))
                    for k, total in enumerate(totals):
                        self._put(node, _at(i, first + k, height), out.emit("get", total))
