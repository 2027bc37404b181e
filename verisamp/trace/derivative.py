"""Reverse-mode differentiation of a graph."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from . import graph
from .function import Function
from .graph import Node, TraceError, apply, where
from .layout import Layout

# The partial derivatives of y = op(*args), from y and the arguments.
_PARTIALS: dict[str, Callable[..., tuple[Node | float, ...]]] = {
    "add": lambda y, a, b: (1, 1),
    "subtract": lambda y, a, b: (1, -1),
    "multiply": lambda y, a, b: (b, a),
    "divide": lambda y, a, b: (1 / b, -y / b),
    "negative": lambda y, x: (-1,),
    "absolute": lambda y, x: (where(x < 0, -1.0, where(x > 0, 1.0, 0.0)),),
    "sqrt": lambda y, x: (0.5 / y,),
    "floor": lambda y, x: (0,),
    "power": lambda y, a, b: (b * apply("power", a, b - 1), y * apply("log", a)),
    "exp": lambda y, x: (y,),
    "expm1": lambda y, x: (y + 1,),
    "log": lambda y, x: (1 / x,),
    "log1p": lambda y, x: (1 / (1 + x),),
    "logaddexp": lambda y, a, b: (apply("expit", a - b), apply("expit", b - a)),
    "expit": lambda y, x: (y * (1 - y),),
    "log_cosh": lambda y, x: (apply("tanh", x),),
    "tanh": lambda y, x: (1 - y * y,),
    "sinh": lambda y, x: (apply("cosh", x),),
    "cosh": lambda y, x: (apply("sinh", x),),
    "sin": lambda y, x: (apply("cos", x),),
    "cos": lambda y, x: (-apply("sin", x),),
    "arctan": lambda y, x: (1 / (1 + x * x),),
}


def gradient(function: Function) -> Function:
    """The gradient of a function with one scalar result, with respect to its first argument."""
    x, (y,) = function.inputs[0], function.outputs
    nodes = graph.ordered([y])
    active = {x}
    for node in nodes:
        if node.kind == "float" and not active.isdisjoint(node.args):
            active.add(node)

    # Under a selection, a branch that is not taken may be NaN. Its adjoint is 0, and must stay 0.
    adjoints, selected = {y: graph.literal(1.0)}, set[Node]()
    for node in reversed(nodes):
        if node is x or node not in active or node not in adjoints:
            continue
        for arg, term in _pull_back(node, adjoints[node], node in selected):
            if arg in active:
                term = graph.reduce(term) if arg.size == 1 else term
                adjoints[arg] = adjoints[arg] + term if arg in adjoints else term
        if node in selected or node.op in ("where", "maximum"):
            selected.update(node.args)
    result = adjoints.get(x, graph.broadcast(graph.literal(0.0), x.size))
    return replace(function, gives=Layout(function.takes.blanks[0]), outputs=[result])


def _pull_back(y: Node, adjoint: Node, selected: bool) -> Iterable[tuple[Node, Node]]:
    x = y.args[0]
    match y.op:
        case "where" | "maximum":
            first = x if y.op == "where" else x >= y.args[1]
            return zip(y.args[-2:], (where(first, adjoint, 0.0), where(first, 0.0, adjoint)), strict=True)
        case "gather":
            return [
                (source, graph.scatter(graph.gather([adjoint], filled), taken, source.size))
                for source, filled, taken in graph.gathered_from(y)
            ]
        case "reduce" | "scatter":
            how, index = (y.data, [0] * x.size) if y.op == "reduce" else (y.data[0], y.data[1].values)
            if how == "add":
                return [(x, graph.gather([adjoint], index))]
            ties = graph.as_float(apply("equal", x, graph.gather([y], index)))
            count = graph.rebuild(
                Node(y.op, [x], y.size, data="add" if y.op == "reduce" else ("add", y.data[1])), [ties]
            )
            return [(x, ties * graph.gather([adjoint / count], index))]
        case "matvec":
            return [(x, graph.matvec(y.data.values.T, adjoint))]
        case "cumsum":
            return [(x, Node("cumsum", [adjoint[::-1]], y.size)[::-1])]
        case "call":
            raise TraceError("it calls a function that could not be traced")
    partials = _PARTIALS[y.op](y, *y.args)
    return [(arg, _scaled(adjoint, partial, selected)) for arg, partial in zip(y.args, partials, strict=True)]


def _scaled(adjoint: Node, partial: Node | float, selected: bool) -> Node:
    if not isinstance(partial, Node):
        return adjoint if partial == 1 else adjoint * partial
    return where(apply("equal", adjoint, 0.0), 0.0, adjoint * partial) if selected else adjoint * partial
