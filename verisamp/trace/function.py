"""`Function`: code for one chain, turned into a graph."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from . import graph
from .array import Traced, lift
from .branches import all_paths, current_path
from .graph import Node, TraceError
from .interpret import Interpreter
from .layout import Layout, leaves
from .noise import Noise

_serial = itertools.count()


@dataclass(frozen=True, eq=False)
class Function:
    """A graph that maps arguments, `normals` normal draws and `uniforms` uniform ones to a result.

    Call it on traced values to make it part of another graph, or use `batch` on arrays of chains.
    `inputs` holds a node for each array in the arguments, then one for each kind of noise that is drawn.
    """

    takes: Layout
    gives: Layout
    inputs: Sequence[Node]
    outputs: Sequence[Node]
    normals: int = 0
    uniforms: int = 0
    calls: Counter[str] = field(default_factory=Counter)

    def __call__(self, *args: Any, noise: Noise | None = None) -> Any:
        values = leaves(args)
        if noise is not None:
            values += [draws for draws in (noise.normal(self.normals), noise.uniform(self.uniforms)) if draws.size]
        nodes = [cast(lift(value).node, like) for value, like in zip(values, self.inputs, strict=True)]
        return _traced(self.gives, current_path().call(self, nodes))

    def inline(self, args: Sequence[Node]) -> list[Node]:
        return graph.rewrite(self.outputs, dict(zip(self.inputs, args, strict=True)).get)

    def batch(self, *args: Any, normals: Any = None, uniforms: Any = None) -> Any:
        """Evaluate on NumPy. Every array, in and out, has the chains along its first axis."""
        values = leaves(args) + [normals] * (self.normals > 0) + [uniforms] * (self.uniforms > 0)
        chains = len(values[0])
        columns = [
            np.asarray(value, node.kind).reshape(chains, node.size).T
            for value, node in zip(values, self.inputs, strict=True)
        ]
        results = self.interpreter.in_pieces(columns)
        return self.gives.build(
            result.T.reshape(chains, *blank.shape) for result, blank in zip(results, self.gives.blanks, strict=True)
        )

    def labelled(self, label: str) -> Function:
        """The same function, whose calls are counted under `label` in the `calls` of its callers."""
        return replace(self, calls=Counter([label]))

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(self.inputs, self.outputs)

    @property
    def compilable(self) -> bool:
        return all(node.op != "call" for node in self.interpreter.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the graph as a list: nested, it would overflow the stack."""
        numbers = {node: k for k, node in enumerate(graph.ordered([*self.inputs, *self.outputs]))}
        rows = [(n.op, [numbers[arg] for arg in n.args], n.size, n.kind, n.data) for n in numbers]
        ends = [[numbers[node] for node in nodes] for nodes in (self.inputs, self.outputs)]
        return _unpickle, (rows, ends, (self.takes, self.gives), (self.normals, self.uniforms, self.calls))


def _unpickle(rows: list[Any], ends: list[list[int]], layouts: tuple[Layout, Layout], rest: Any) -> Function:
    nodes: list[Node] = []
    for op, args, size, kind, data in rows:
        nodes.append(Node(op, [nodes[k] for k in args], size, kind, next(_serial) if op == "input" else data))
    return Function(*layouts, [nodes[k] for k in ends[0]], [nodes[k] for k in ends[1]], *rest)


def cast(node: Node, like: Node) -> Node:
    if node.size != like.size:
        raise ValueError(f"expected {like.size} numbers, but got {node.size}")
    return graph.as_bool(node) if like.kind == "bool" else graph.as_float(node)


def _input(size: int, boolean: bool = False) -> Node:
    return Node("input", (), size, "bool" if boolean else "float", next(_serial))


def _inputs(layout: Layout) -> list[Node]:
    return [_input(blank.size, blank.dtype == bool) for blank in layout.blanks]


def _traced(layout: Layout, nodes: Sequence[Node]) -> Any:
    return layout.build(Traced(node, blank.shape) for node, blank in zip(nodes, layout.blanks, strict=True))


def merged(code: Callable[..., Any], x: Any, *settings: Any) -> Any:
    """`code(x, *settings)`. Where each branch of a step makes this call, the traced step computes it only once."""
    if not isinstance(x, Traced) or any(isinstance(setting, Traced) for setting in settings):
        return code(x, *settings)
    return _traced_once(code, x.shape, settings)(x)


@lru_cache(maxsize=16)
def _traced_once(code: Callable[..., Any], shape: tuple[int, ...], settings: tuple[Any, ...]) -> Function:
    return trace(lambda x: code(x, *settings), np.zeros(shape))


def trace(code: Callable[..., Any], *examples: Any, noisy: bool = False) -> Function:
    """Trace `code(*arguments)`, or `code(*arguments, noise)` if `noisy`, for arguments shaped as `examples`."""
    takes = Layout(examples)
    inputs, layouts, drawn = _inputs(takes), [], Counter[str]()

    def run() -> list[Node]:
        nonlocal drawn
        noise = Noise(lambda law, first, count: Traced(Node(law, size=count, data=first), [count]))
        result = code(*_traced(takes, inputs), *[noise] * noisy)
        layouts.append(Layout(result))
        if layouts[-1].sizes != layouts[0].sizes:
            raise TraceError("its result differs in shape between branches")
        drawn |= Counter(noise.drawn)
        return [lift(leaf).node for leaf in leaves(result)]

    with np.errstate(all="ignore"):
        outputs, calls = all_paths(run)
    draws = {law: _input(drawn[law]) for law in ("normal", "uniform") if drawn[law]}
    outputs = graph.rewrite(outputs, lambda n: draws[n.op][n.data : n.data + n.size] if n.op in draws else None)
    gives = Layout(_traced(layouts[0], outputs))
    return Function(takes, gives, [*inputs, *draws.values()], outputs, drawn["normal"], drawn["uniform"], calls)


def opaque(
    code: Callable[..., np.ndarray], examples: Sequence[Any], result: Any, normals: int = 0, uniforms: int = 0
) -> Function:
    """A `Function` around code that stays in Python, and so runs on the `numpy` back end only.

    `code` takes one (chains, size) array for each input, and returns the result's arrays side by side.
    """
    takes, gives = Layout(tuple(examples)), Layout(result)
    inputs = _inputs(takes) + [_input(count) for count in (normals, uniforms) if count]
    call = Node("call", inputs, sum(gives.sizes), data=code)
    spans = itertools.pairwise(itertools.accumulate(gives.sizes, initial=0))
    outputs = [cast(call[start:stop], like) for (start, stop), like in zip(spans, _inputs(gives), strict=True)]
    return Function(takes, gives, inputs, outputs, normals, uniforms)
