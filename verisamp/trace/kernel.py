"""`Program`, a simulation written for one chain, and `Kernel`, the graph that a back end runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import graph, philox
from .code import Code
from .function import Function, cast, trace
from .graph import Node
from .interpret import Interpreter
from .lower import lower
from .noise import Noise

INIT, STEP, OBSERVE = range(3)

# The cost of an operation on one element, in additions. It only sizes launches, so it can be rough.
_CHEAP = {"add", "subtract", "multiply", "where", "gather", "input", "literal", "constant"}
_DEAR_COST, _PYTHON_COST = 8, 10_000

_lowered = lru_cache(maxsize=32)(lower)  # equal graphs are one object, and each stage of a check makes the same ones


@dataclass(frozen=True)
class Program:
    """What each chain does: `init` once, `step` many times, then `observe`. All are traced.

    `init(start, noise)` gets the chain's row of starting values and returns its state, which may nest.
    `step(state, noise)` returns the next state; a running sum in the state makes a time average.
    `observe(state)` returns one array. A chain stops changing once `until(state)` holds.
    """

    init: Callable[[Any, Noise], Any]
    step: Callable[[Any, Noise], Any] = lambda state, noise: state
    observe: Callable[[Any], Any] = lambda state: state
    until: Callable[[Any], Any] | None = None

    def trace(self, width: int) -> Kernel:
        """The kernel for starts of `width` numbers a chain."""
        init = trace(self.init, np.zeros(width), noisy=True)
        state = init.gives.example
        until = trace(self.until, state) if self.until else None
        return Kernel(init, trace(self.step, state, noisy=True), trace(self.observe, state), until)


class Phase(NamedTuple):
    """A map from rows of one buffer to rows of another. The buffers have a column for each chain."""

    inputs: Sequence[Node]
    outputs: Sequence[Node]

    @property
    def rows(self) -> int:
        return sum(node.size for node in self.outputs)


class Launch(NamedTuple):
    """What varies between calls of a kernel. The step phase repeats `steps` times, in place."""

    phase: int
    first_chain: int
    first_step: int
    steps: int
    key_low: int
    key_high: int


@dataclass(frozen=True, eq=False)
class Kernel:
    """A traced program. With `until`, the last row of the state is 1 for chains that have stopped."""

    init: Function
    step: Function
    observe: Function
    until: Function | None

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.init, self.step, self.observe, self.until)

    @property
    def compilable(self) -> bool:
        return all(f.compilable for f in (self.init, self.step, self.observe, self.until) if f is not None)

    @cached_property
    def phases(self) -> tuple[Phase, Phase, Phase]:
        """Indexed by INIT, STEP and OBSERVE, with the noise drawn from Philox."""
        sizes = self.init.gives.sizes + [1] * (self.until is not None)
        rows = [Node("input", size=size, data=("row", k)) for k, size in enumerate(sizes)]
        state = rows[: len(self.init.outputs)]
        start = Node("input", size=self.init.inputs[0].size, data="start")
        first, following = _applied(self.init, [start], stream=0), _applied(self.step, state, stream=1)
        if [node.size for node in following] != self.init.gives.sizes:
            raise ValueError("a program's step must keep the shapes of its state")
        if self.until is not None:
            following = [graph.where(rows[-1] > 0, old, new) for old, new in zip(state, following, strict=True)]
            first, following = ([*nodes, *_applied(self.until, nodes)] for nodes in (first, following))
        last = _applied(self.observe, state)
        return Phase((start,), tuple(first)), Phase(tuple(rows), tuple(following)), Phase(tuple(rows), tuple(last))

    @cached_property
    def code(self) -> Code:
        """The phases as loops, for a back end that compiles."""
        return _lowered(self.phases, repeated=STEP, stops=self.until is not None)

    @cached_property
    def interpreters(self) -> list[Interpreter]:
        """The phases for a back end that interprets. Philox's chain, step and key follow the rows."""
        counters = philox.CHAIN, philox.STEP, philox.KEY_LOW, philox.KEY_HIGH
        return [Interpreter([*phase.inputs, *counters], phase.outputs) for phase in self.phases]

    @cached_property
    def cost(self) -> int:
        """Roughly the arithmetic operations in one step of one chain."""
        return sum(map(_cost, self.interpreters[STEP].nodes))


def _applied(function: Function, args: Sequence[Node], stream: int = 0) -> list[Node]:
    args = [*args, *philox.draws(function.normals, function.uniforms, stream)]
    typed = [cast(arg, like) for arg, like in zip(args, function.inputs, strict=True)]
    return list(map(graph.as_float, function.inline(typed)))


def _cost(node: Node) -> int:
    if node.op == "call":
        return _PYTHON_COST
    if node.op == "matvec":
        return int(node.data.values.size)
    return node.size * (1 if node.op in _CHEAP or node.kind != "float" else _DEAR_COST)
