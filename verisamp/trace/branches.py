"""Python's `if` on a traced value: run the code once for each outcome, then select between the results.

The k-th call of a function on one path and the k-th on another become one call on selected arguments.
So `if coin: drift(x) + kick` beside `else: drift(x + kick)` costs one drift, not two.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol

from . import graph
from .graph import Node, TraceError

MAX_PATHS = 64


class Callee(Protocol):
    """What a path needs of the functions that it calls."""

    @property
    def outputs(self) -> Sequence[Node]: ...

    @property
    def calls(self) -> Counter[str]: ...

    def inline(self, args: Sequence[Node]) -> list[Node]: ...


class Path:
    """One run of the traced code, which takes the `forced` turns and after them every `if`."""

    def __init__(self, forced: Sequence[bool]) -> None:
        self.forced = forced
        self.turns: dict[Node, bool] = {}
        self.calls: dict[tuple[Callee, tuple[Node, ...]], int] = {}

    def decide(self, condition: Node) -> bool:
        if condition not in self.turns:
            depth = len(self.turns)
            if depth >= MAX_PATHS:
                raise _too_many_paths()
            self.turns[condition] = self.forced[depth] if depth < len(self.forced) else True
        return self.turns[condition]

    def call(self, function: Callee, args: Sequence[Node]) -> list[Node]:
        """Stand-ins for the results of a call, which is made once all paths are known."""
        position = self.calls.setdefault((function, tuple(args)), len(self.calls))
        return [
            Node("result", (), output.size, output.kind, (position, function, k))
            for k, output in enumerate(function.outputs)
        ]


_path: ContextVar[Path] = ContextVar("path")


def current_path() -> Path:
    return _path.get()


def _too_many_paths() -> TraceError:
    return TraceError(
        f"its branches on a chain's values make over {MAX_PATHS} paths; use np.where, and loops of fixed length"
    )


def _select(condition: Node, a: Node, b: Node) -> Node:
    if a.size != b.size:
        raise TraceError("its branches give results of different shapes")
    return graph.where(condition, a, b) if a.kind == b.kind else graph.where(condition, *map(graph.as_float, (a, b)))


def all_paths(run: Callable[[], Sequence[Node]]) -> tuple[list[Node], Counter[str]]:
    """The results of `run` whichever way its branches go, and how often they call each labelled function."""
    paths = 0

    def follow(forced: list[bool]) -> dict[Any, Sequence[Node]]:
        nonlocal paths
        if (paths := paths + 1) > MAX_PATHS:
            raise _too_many_paths()
        path = Path(forced)
        token = _path.set(path)
        try:
            found: dict[Any, Sequence[Node]] = {"results": run()}
        finally:
            _path.reset(token)
        found.update({(position, function): args for (function, args), position in path.calls.items()})
        conditions, turns = list(path.turns), list(path.turns.values())
        for depth in reversed(range(len(forced), len(turns))):
            for key, other in follow([*turns[:depth], False]).items():
                mine = found.get(key, other)
                found[key] = [_select(conditions[depth], a, b) for a, b in zip(mine, other, strict=True)]
        return found

    found = follow([])
    made: dict[Any, list[Node]] = {}

    def result(node: Node) -> Node | None:
        return made[node.data[:2]][node.data[2]] if node.op == "result" else None

    def awaited(nodes: Sequence[Node]) -> set[tuple[int, Callee]]:
        return {node.data[:2] for node in graph.ordered(nodes) if node.op == "result"}

    needed, todo = set(), awaited(found["results"])
    while todo:
        needed.add(call := todo.pop())
        todo |= awaited(found[call]) - needed
    for call in sorted(needed, key=lambda call: call[0]):
        made[call] = call[1].inline(graph.rewrite(found[call], result))
    return graph.rewrite(found["results"], result), sum((function.calls for _, function in needed), Counter())
