"""Rigorous bounds on a function of time, by first-order Taylor models of every node in its graph.

Over 0 <= s <= 1 a node lies within `radius` of the line `start + s * rise`. Linear operations keep a line
exact. Any other is replaced by a chord, and a bound on the chord's error joins the radius, which therefore
shrinks with the square of the horizon wherever the function is smooth. Rounding is not directed.
Makino and Berz, "Taylor models and other validated functional inclusion methods".
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import graph
from .array import Array, is_traced
from .function import Function, trace
from .graph import Node, TraceError, apply, where
from .layout import Layout, leaves, map_leaves

_ZERO = graph.literal(0.0)
_max = partial(apply, "maximum")


@dataclass(frozen=True, eq=False)
class Enclosure:
    """`enclose` makes one. It is `exact` if the function is affine in time: the bound then is the function."""

    function: Function
    exact: bool

    def __call__(self, horizon: Array, *args: Array) -> tuple[Array, Array]:
        """(a, b) with code(t, *args) <= a + b t for 0 <= t <= horizon. They are not finite if no bound is found."""
        if is_traced(leaves((horizon, args))):
            return self.function(horizon, *args)
        batch = self.function.batch(*map_leaves(lambda leaf: np.asarray(leaf)[None], (horizon, *args)))
        return batch[0][0], batch[1][0]


def enclose(code: Callable[..., Array], *examples: Any) -> Enclosure:
    """Affine upper bounds on `code(t, *args)`, for arguments shaped as `examples`. It may return an array."""
    function = trace(code, 0.0, *examples)
    time, (output,) = function.inputs[0], function.outputs
    exact = _enclosed(output, time, time).radius is None
    horizon = graph.literal(1.0) if exact else time
    start, rise, radius = _enclosed(output, time, horizon)
    line = _add(start, radius), _ZERO if rise is None else rise / horizon
    gives = Layout((function.gives.blanks[0],) * 2)
    return Enclosure(replace(function, gives=gives, outputs=[graph.broadcast(n, output.size) for n in line]), exact)


class Form(NamedTuple):
    """A part that is None is known, before any number is, to be zero."""

    start: Node
    rise: Node | None = None
    radius: Node | None = None

    @property
    def reach(self) -> Node:
        """The greatest size of the line."""
        return abs(self.start) if self.rise is None else abs(self.start + 0.5 * self.rise) + 0.5 * abs(self.rise)

    @property
    def span(self) -> tuple[Node, Node]:
        """The least and the greatest value."""
        rise = self.rise or _ZERO
        middle, half = self.start + 0.5 * rise, _add(0.5 * abs(rise), self.radius)
        return middle - half, middle + half


class Truth(NamedTuple):
    """Whether a condition holds all along the way, and whether it may hold anywhere."""

    surely: Node
    possibly: Node


def _enclosed(output: Node, time: Node, horizon: Node) -> Form:
    known: dict[Node, Any] = {time: Form(_ZERO, horizon)}
    for node in graph.ordered([output]):
        if any(arg in known for arg in node.args):
            args = [known.get(arg) or (Truth(arg, arg) if arg.kind == "bool" else Form(arg)) for arg in node.args]
            known[node] = (_condition if node.kind == "bool" else _number)(node, args)
    return known.get(output, Form(output))


def _add(first: Any, *rest: Node | None) -> Any:
    for term in rest:
        first = first if term is None else term if first is None else first + term
    return first


def _times(a: Node | None, b: Node | None) -> Node | None:
    return None if a is None or b is None else a * b


def _sum(a: Form, b: Form) -> Form:
    return Form(*map(_add, a, b))


def _difference(a: Form, b: Form) -> Form:
    return _sum(a, _negative(b))


def _negative(a: Form) -> Form:
    return Form(-a.start, a.rise and -a.rise, a.radius)


def _product(a: Form, b: Form) -> Form:
    """The lines' product has a term in s^2, which lies within 1/8 of s - 1/8."""
    bend = _times(a.rise, b.rise)
    start = a.start * b.start if bend is None else a.start * b.start - 0.125 * bend
    errors = _times(a.radius, _add(b.reach, b.radius)), _times(b.radius, a.reach)
    rise = _add(_times(a.start, b.rise), _times(a.rise, b.start), bend)
    return Form(start, rise, _add(bend and 0.125 * abs(bend), *errors))


def _moved(node: Node, args: Sequence[Form]) -> Form:
    """An operation that adds up or rearranges elements, and so acts on each part by itself."""

    def applied(parts: Sequence[Node | None], operation: Node = node) -> Any:
        filled = [graph.broadcast(part or _ZERO, arg.size) for part, arg in zip(parts, node.args, strict=True)]
        return graph.rebuild(operation, filled) if any(parts) else None

    starts, rises, radii = zip(*args, strict=True)
    sizes = graph.matvec(np.abs(node.data.values), node.args[0]) if node.op == "matvec" else node
    return Form(applied(starts), applied(rises), applied(radii, sizes))


def _selected(condition: Truth, a: Form, b: Form) -> Form:
    """Where the condition may change on the way, a band that holds both sides."""
    hull = a
    if condition.surely is not condition.possibly:
        apart = _difference(a, b).reach
        radius = _max(a.radius or _ZERO, b.radius or _ZERO) + 0.5 * apart
        hull = Form(0.5 * (a.start + b.start), 0.5 * _add(_ZERO, a.rise, b.rise), radius)

    def choose(yes: Node | None, either: Node | None, no: Node | None) -> Any:
        chosen = where(condition.surely, yes or _ZERO, where(condition.possibly, either or _ZERO, no or _ZERO))
        return chosen if yes or either or no else None

    return Form(*map(choose, a, hull, b))


def _compared(op: str, a: Form, b: Form) -> Truth:
    low, high = _difference(a, b).span
    if op == "equal":
        return Truth((low >= 0) & (high <= 0), ~((low > 0) | (high < 0)))
    return Truth(high < 0, ~(low >= 0)) if op == "less" else Truth(high <= 0, ~(low > 0))


def _condition(node: Node, args: Sequence[Any]) -> Truth:
    match node.op:
        case "equal" if node.args[0] is node.args[1]:  # a test for NaN
            return Truth(*[apply("equal", args[0].start, args[0].start)] * 2)
        case "less" | "less_equal" | "equal":
            return _compared(node.op, *args)
        case "logical_not":
            return Truth(~args[0].possibly, ~args[0].surely)
        case "bitwise_and" | "bitwise_or":
            return Truth(*(apply(node.op, *sides) for sides in zip(*args, strict=True)))
        case "gather":
            sized = [[graph.broadcast(n, arg.size) for n in truth] for truth, arg in zip(args, node.args, strict=True)]
            return Truth(*(graph.rebuild(node, sides) for sides in zip(*sized, strict=True)))
    settled, value = graph.literal(True, "bool"), apply(node.op, *(arg.surely for arg in args))
    for arg in args:
        settled &= arg.surely | ~arg.possibly
    return Truth(settled & value, ~settled | value)


class Span(NamedTuple):
    """The range of an argument, and a function's values at its ends."""

    low: Node
    high: Node
    first: Node
    last: Node

    @property
    def near(self) -> Node:
        """The range's distance from zero."""
        return _max(_max(self.low, -self.high), 0.0)

    @property
    def top(self) -> Node:
        return _max(abs(self.first), abs(self.last))

    def bent(self, second: Node | float) -> Node:
        """A chord's error, if the second derivative is at most this in size."""
        return second * 0.125 * (self.high - self.low) * (self.high - self.low)

    def monotone(self, second: Node | float) -> Node:
        """A monotone function also stays between its end values, which matters where it saturates."""
        change, error = abs(self.last - self.first), self.bent(second)
        return where(error < change, error, change)


# The greatest distance of each function from its chord.
_ERRORS: dict[str, Callable[[Span], Node]] = {
    "exp": lambda s: s.monotone(s.last),
    "expm1": lambda s: s.monotone(s.last + 1),
    "log": lambda s: s.monotone(1 / (s.low * s.low)),
    "log1p": lambda s: s.monotone(1 / ((1 + s.low) * (1 + s.low))),
    "sqrt": lambda s: s.monotone(0.25 / (s.low * s.first)),
    "tanh": lambda s: s.monotone(4 / 27**0.5),
    "expit": lambda s: s.monotone(1 / 108**0.5),
    "arctan": lambda s: s.monotone(27**0.5 / 8),
    "sinh": lambda s: s.monotone(s.top),
    "floor": lambda s: s.last - s.first,
    "cosh": lambda s: s.bent(s.top),
    "log_cosh": lambda s: s.bent(1.0),
    "sin": lambda s: s.bent(1.0),
    "cos": lambda s: s.bent(1.0),
    "absolute": lambda s: where((s.low < 0) & (s.high > 0), -2 * s.low * s.high / (s.high - s.low), 0.0),
}


def _chord(f: Callable[[Node], Node], error: Callable[[Span], Node], a: Form, least: Node | None = None) -> Form:
    """`least` is where the domain of f begins. The argument's band may spill past it, but not the argument."""
    low, high = a.span if least is None else (_max(end, least) for end in a.span)
    span = Span(low, high, f(low), f(high))
    slope = where(high > low, (span.last - span.first) / (high - low), 0.0)
    return Form(
        span.first + slope * (a.start - low), _times(slope, a.rise), _add(error(span), _times(abs(slope), a.radius))
    )


def _elementary(op: str, a: Form) -> Form:
    return _chord(partial(apply, op), _ERRORS[op], a, _ZERO if op == "sqrt" else None)


def _reciprocal(a: Form) -> Form:
    if a.rise is None and a.radius is None:
        return Form(1 / a.start)
    return _chord(lambda x: 1 / x, lambda s: where(s.near > 0, s.monotone(2 * s.top * s.top * s.top), math.inf), a)


def _power(a: Form, b: Form) -> Form:
    if b.rise or b.radius:
        return _elementary("exp", _product(b, _elementary("log", a)))
    p = b.start

    def error(s: Span) -> Node:
        size = _max(*(apply("power", end, p - 2) for end in (s.near, _max(-s.low, s.high))))
        second = where(apply("equal", p * (p - 1), 0.0), 0.0, abs(p * (p - 1)) * size)
        return where(s.low >= 0, s.monotone(second), s.bent(second))

    return _chord(lambda x: apply("power", x, p), error, a, where(apply("floor", p) < p, 0.0, -math.inf))


def _number(node: Node, args: Sequence[Any]) -> Form:
    a = args[0]
    match node.op:
        case "reduce" | "scatter" if "maximum" in (node.data if node.op == "scatter" else [node.data]):
            low, high = (graph.rebuild(node, [graph.broadcast(end, node.args[0].size)]) for end in a.span)
            return Form(0.5 * (low + high), None, 0.5 * (high - low))
        case "gather" | "reduce" | "scatter" | "cumsum" | "matvec":
            return _moved(node, args)
        case "divide":
            return _product(a, _reciprocal(args[1]))
        case "maximum":
            return _selected(_compared("less", *args), args[1], a)
        case "logaddexp":
            softplus = _chord(lambda x: apply("logaddexp", x, 0.0), lambda s: s.monotone(0.25), _difference(*args))
            return _sum(args[1], softplus)
        case op if op in _ERRORS:
            return _elementary(op, a)
        case op if op in _RULES:
            return _RULES[op](*args)
    raise TraceError("it calls a function that could not be traced")


_RULES: dict[str, Callable[..., Form]] = {
    "add": _sum,
    "subtract": _difference,
    "negative": _negative,
    "multiply": _product,
    "power": _power,
    "where": _selected,
}
