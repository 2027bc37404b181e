"""Runs a graph on NumPy or JAX arrays of shape (size, chains)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .graph import Node, ordered

# Elements in the widest intermediate array. Pieces of this size stay in the processor's cache.
_PIECE = 1 << 15

_COMPOSED: dict[str, Callable[..., Any]] = {
    "expit": lambda xp, x: 1 / (1 + np.exp(-x)) if xp is np else xp.exp(-xp.logaddexp(0.0, -x)),
    "log_cosh": lambda xp, x: xp.logaddexp(x, -x) - np.log(2),
    "fma": lambda xp, a, b, c: a * b + c,
    "held": lambda xp, x: x,
    "bits": lambda xp, x: x.view(np.uint64),
    "multiply32": lambda xp, a, b: (a & 0xFFFFFFFF) * b,
    "from_bits": lambda xp, x: x.view(np.float64),
    "cumsum": lambda xp, x: xp.cumsum(x, axis=0),
}


class Interpreter:
    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.nodes = ordered(outputs)
        last_reader = {arg: node for node in self.nodes for arg in node.args if arg not in outputs}
        self._dead_after = [{arg for arg in node.args if last_reader.get(arg) is node} for node in self.nodes]
        self._piece = max(_PIECE // max(node.size for node in self.nodes), 256)

    def __call__(self, columns: Sequence[Any], xp: Any = np) -> list[Any]:
        """The outputs. One that is the same for all chains has a single column."""
        values = dict(zip(self.inputs, columns, strict=True))
        with np.errstate(all="ignore"):
            for node, dead in zip(self.nodes, self._dead_after, strict=True):
                if node not in values:
                    values[node] = _evaluate(node, [values[arg] for arg in node.args], xp)
                for arg in dead:
                    del values[arg]
        return [values[node] for node in self.outputs]

    def in_pieces(self, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
        chains = columns[0].shape[1]
        results = [np.empty((node.size, chains), node.kind) for node in self.outputs]
        for start in range(0, chains, self._piece):
            piece = slice(start, start + self._piece)
            outputs = self([np.ascontiguousarray(column[:, piece]) for column in columns])
            for result, output in zip(results, outputs, strict=True):
                result[:, piece] = output
        return results


def _same_width(arrays: Sequence[Any], xp: Any) -> list[Any]:
    chains = max(array.shape[1] for array in arrays)
    return [xp.broadcast_to(array, (len(array), chains)) for array in arrays]


def _evaluate(node: Node, args: list[Any], xp: Any) -> Any:
    match node.op:
        case "literal":
            return np.full((1, 1), node.data, np.uint64 if node.kind == "uint" else node.kind)
        case "constant":
            return node.data.values[:, None]
        case "count":
            return np.arange(node.size, dtype=np.uint64)[:, None]
        case "gather":
            return (args[0] if len(args) == 1 else xp.concatenate(_same_width(args, xp)))[node.data.values]
        case "reduce":
            return (xp.sum if node.data == "add" else xp.max)(args[0], axis=0, keepdims=True)
        case "scatter":
            return _scatter(node, args[0], xp)
        case "matvec":
            return xp.matmul(node.data.values, args[0])
        case "call":
            return node.data(*(array.T for array in _same_width(args, xp))).T
        case op if op in _COMPOSED:
            return _COMPOSED[op](xp, *args)
        case op:
            return getattr(xp, op)(*args)


def _scatter(node: Node, x: Any, xp: Any) -> Any:
    how, index = node.data[0], node.data[1].values
    result = xp.full((node.size, x.shape[1]), 0.0 if how == "add" else -np.inf)
    if xp is not np:
        return result.at[index].add(x) if how == "add" else result.at[index].max(x)
    order = np.argsort(index, kind="stable")
    filled, starts = np.unique(index[order], return_index=True)
    result[filled] = getattr(np, how).reduceat(x[order], starts)
    return result
