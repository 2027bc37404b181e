"""Orders a graph's nodes into passes, fusing the elementwise work on long vectors into shared loops."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import numpy as np

from . import graph
from .code import ARITHMETIC
from .elementary import EXPANSIONS
from .graph import Node

SHORT = 4  # vectors up to this size are unrolled into registers; longer ones live in scratch memory


def is_fused(node: Node) -> bool:
    """Whether the node is computed in a loop that visits each element of its arguments once, in order."""
    return node.op == "reduce" or (node.op in ARITHMETIC and node.size > SHORT)


def expanded(outputs: Sequence[Node]) -> list[Node]:
    """The graph in `ARITHMETIC` alone, with whole-array operations left only on long vectors."""
    return graph.rewrite(graph.rewrite(outputs, _logistic), _expand)


def _logistic(node: Node) -> Node | None:
    """a / (1 + exp(x)) is quicker as a expit(-x)."""
    if node.op != "divide" or node.args[1].op != "add":
        return None
    for one, power in (node.args[1].args, node.args[1].args[::-1]):
        if power.op == "exp" and one.op == "constant" and np.all(one.data.values == 1):
            return graph.broadcast(node.args[0] * graph.apply("expit", -power.args[0]), node.size)
    return None


def _expand(node: Node) -> Node | None:
    if node.op == "held":
        return node.args[0]
    if node.op in EXPANSIONS:
        return EXPANSIONS[node.op](*node.args)
    if not node.args or max(node.size, node.args[0].size) > SHORT:
        return None
    x = node.args[0]
    match node.op:
        case "reduce":
            return _fold(node.data, x, np.arange(x.size))
        case "scatter":
            how, index = node.data[0], node.data[1].values
            return graph.concatenate([_fold(how, x, np.flatnonzero(index == k)) for k in range(node.size)])
        case "cumsum":
            return graph.concatenate([_fold("add", x, np.arange(k + 1)) for k in range(x.size)])
        case "matvec":
            first, *rest = map(graph.constant, node.data.values.T)
            return reduce(lambda total, k: graph.apply("fma", rest[k], x[k + 1], total), range(len(rest)), first * x[0])
    return None


def _fold(how: str, x: Node, positions: np.ndarray) -> Node:
    combine = Node.__add__ if how == "add" else EXPANSIONS[how]
    return reduce(combine, [x[int(k)] for k in positions] or [graph.literal(0.0)])


def passes(outputs: Sequence[Node]) -> list[list[Node]]:
    """Each pass is one node that stands alone, or the fused nodes of one loop. Each comes as early as it can."""
    stage: dict[Node, int] = {}
    groups: dict[tuple[int, int, int], list[Node]] = defaultdict(list)
    for number, node in enumerate(graph.ordered(outputs)):
        # A loop's results are complete, and so open to other uses than element by element, a stage later.
        stage[node] = max(
            (stage[a] + (a.op == "reduce" or (is_fused(a) and not is_fused(node))) for a in node.args), default=0
        )
        if is_fused(node):
            groups[stage[node], 1, loop_length(node)].append(node)
        else:
            groups[stage[node], 0, number].append(node)
    return [groups[key] for key in sorted(groups)]


def loop_length(node: Node) -> int:
    return node.args[0].size if node.op == "reduce" else node.size
