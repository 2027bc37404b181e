"""The expression graph of one chain.

A node is a flat vector, and a vector of size 1 broadcasts. Shapes exist only in `array.Traced`. Equal
expressions are one object, so common subexpressions are shared as they are built.

    input, argument, count     leaves: a function's input, a launch's counter, the integers 0 .. size - 1
    literal, constant          a number that is compiled in; numbers that are passed at launch
    gather, scatter            move elements by a fixed index; add them up, or take maxima, by one
    reduce, cumsum, matvec     sum or maximum of all elements; running sum; product with a fixed matrix
    held                       its argument, which is the same at an odd step as at the one before
    call                       Python code that could not be traced
    anything else              elementwise, and named as in NumPy
"""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

Kind = Literal["float", "bool", "uint"]

_RESULT_KINDS: dict[str, Kind] = {
    "less": "bool",
    "less_equal": "bool",
    "equal": "bool",
    "bits": "uint",
    "from_bits": "float",
}


class TraceError(Exception):
    """The code does something that a graph cannot express."""


class Table:
    """A read-only array that compares by value."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = np.array(values, order="C")
        self.values.flags.writeable = False
        self._key = self.values.shape, self.values.dtype.char, hashlib.sha256(self.values.data).digest()

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._key == other._key


def _binary(op: str, reflected: bool = False) -> Callable[[Node, Node | float], Node]:
    return lambda a, b: apply(op, b, a) if reflected else apply(op, a, b)


class Node:
    """One operation. Its operators build further nodes, and take Python numbers as literals."""

    __slots__ = ("__weakref__", "args", "data", "kind", "op", "size")
    _interned: ClassVar[weakref.WeakValueDictionary[Any, Node]] = weakref.WeakValueDictionary()

    op: str
    args: tuple[Node, ...]
    size: int
    kind: Kind
    data: Any

    def __new__(cls, op: str, args: Iterable[Node] = (), size: int = 1, kind: Kind = "float", data: Any = None) -> Node:
        args = tuple(args)
        key = op, tuple(map(id, args)), size, kind, repr(data) if op == "literal" else data
        if (self := cls._interned.get(key)) is None:
            self = super().__new__(cls)
            self.op, self.args, self.size, self.kind, self.data = op, args, size, kind, data
            cls._interned[key] = self
        return self

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", True)
    __lt__, __gt__ = _binary("less"), _binary("less", True)
    __le__, __ge__ = _binary("less_equal"), _binary("less_equal", True)
    __and__, __or__, __xor__ = _binary("bitwise_and"), _binary("bitwise_or"), _binary("bitwise_xor")
    __lshift__, __rshift__ = _binary("left_shift"), _binary("right_shift")

    def __neg__(self) -> Node:
        return apply("negative", self)

    def __abs__(self) -> Node:
        return apply("absolute", self)

    def __invert__(self) -> Node:
        return apply("logical_not", self)

    def __getitem__(self, key: int | slice) -> Node:
        return gather([self], np.arange(self.size)[key])


def literal(value: float, kind: Kind = "float") -> Node:
    return Node("literal", kind=kind, data={"float": float, "uint": int, "bool": bool}[kind](value))


def constant(values: ArrayLike) -> Node:
    """Numbers that a compiled kernel reads at launch, so that changing them never recompiles it."""
    flat = np.asarray(values, float).ravel()
    return Node("constant", size=flat.size, data=Table(flat))


def apply(op: str, *operands: Node | float) -> Node:
    """An elementwise operation."""
    values = operands[1:] if op == "where" else operands
    kind: Kind = next((a.kind for a in values if isinstance(a, Node)), "float")
    args = [a if isinstance(a, Node) else literal(a, kind) for a in operands]
    size = max(a.size for a in args)
    args = [a.args[0] if _is_broadcast(a) else a for a in args]
    return broadcast(Node(op, args, max(a.size for a in args), _RESULT_KINDS.get(op, kind)), size)


def where(condition: Node, a: Node | float, b: Node | float) -> Node:
    return a if a is b and isinstance(a, Node) and a.size >= condition.size else apply("where", condition, a, b)


def as_float(x: Node) -> Node:
    return where(x, 1.0, 0.0) if x.kind == "bool" else x


def as_bool(x: Node) -> Node:
    return x if x.kind == "bool" else ~apply("equal", x, 0.0)


def broadcast(x: Node, size: int) -> Node:
    return x if x.size == size else gather([x], np.zeros(size, int))


def _is_broadcast(x: Node) -> bool:
    return x.op == "gather" and len(x.args) == 1 and x.args[0].size == 1


def gather(sources: Sequence[Node], index: ArrayLike) -> Node:
    """Elements `index` of the sources laid end to end. Nested gathers become one."""
    offsets: dict[Node, int] = {}
    places, total = [], 0
    for source in sources:
        own = []
        for leaf in source.args if source.op == "gather" else [source]:
            if leaf not in offsets:
                offsets[leaf], total = total, total + leaf.size
            own.append(offsets[leaf] + np.arange(leaf.size))
        places.append(np.concatenate(own)[source.data.values] if source.op == "gather" else own[0])
    flat = np.concatenate(places)[np.ravel(index)]

    leaves, starts = list(offsets), np.array(list(offsets.values()))
    used, owner = np.unique(np.searchsorted(starts, flat, "right") - 1, return_inverse=True)
    kept = [leaves[k] for k in used]
    flat = flat + (np.cumsum([0] + [leaf.size for leaf in kept[:-1]]) - starts[used])[owner]
    if len(kept) == 1 and np.array_equal(flat, np.arange(kept[0].size)):
        return kept[0]
    return Node("gather", kept, flat.size, kept[0].kind, Table(flat))


def gathered_from(x: Node) -> Iterable[tuple[Node, np.ndarray, np.ndarray]]:
    """For each source of a gather: the source, the positions that it fills and the elements that fill them."""
    index, start = x.data.values, 0
    for source in x.args:
        filled = np.flatnonzero((index >= start) & (index < start + source.size))
        yield source, filled, index[filled] - start
        start += source.size


def concatenate(parts: Sequence[Node]) -> Node:
    return gather(parts, np.arange(sum(part.size for part in parts)))


def reduce(x: Node, how: str = "add") -> Node:
    """The sum ("add") or the maximum ("maximum") of all elements."""
    return x if x.size == 1 else Node("reduce", [x], data=how)


def scatter(x: Node, index: np.ndarray, size: int, how: str = "add") -> Node:
    """Element k of the result reduces those elements of `x` whose `index` is k."""
    if size == 1:
        return reduce(x, how)
    if how == "add" and np.unique(index).size == index.size:
        inverse = np.full(size, x.size)
        inverse[index] = np.arange(x.size)
        return gather([x, literal(0.0)], inverse)
    return Node("scatter", [x], size, data=(how, Table(index)))


def matvec(matrix: ArrayLike, x: Node) -> Node:
    table = Table(np.asarray(matrix, float))
    return Node("matvec", [x], len(table.values), data=table)


def ordered(roots: Iterable[Node]) -> list[Node]:
    """Every node under `roots`, each after its arguments."""
    done: dict[Node, None] = {}
    todo = [(root, False) for root in roots][::-1]
    while todo:
        node, ready = todo.pop()
        if ready:
            done[node] = None
        elif node not in done:
            todo.append((node, True))
            todo.extend((arg, False) for arg in reversed(node.args))
    return list(done)


def rebuild(node: Node, args: Sequence[Node]) -> Node:
    """The same operation on other arguments."""
    if node.op == "gather":
        return gather(args, node.data.values)
    if node.data is None and args and node.op != "cumsum":
        return apply(node.op, *args)
    return Node(node.op, args, node.size, node.kind, node.data)


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node | None]) -> list[Node]:
    """Rebuild a graph from its leaves up, replacing each node for which `rule` returns another."""
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        args = tuple(new[arg] for arg in node.args)
        rebuilt = node if args == node.args else rebuild(node, args)
        replacement = rule(rebuilt)
        new[node] = rebuilt if replacement is None else replacement
    return [new[root] for root in roots]
