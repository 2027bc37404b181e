"""NumPy's functions of whole arrays, on traced values."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import graph
from .array import ROUTINES, UFUNCS, Traced, elementwise, is_traced, lift
from .graph import Node, TraceError


def _rearranged(function: Callable[..., Any], x: Any, *args: Any, **options: Any) -> Any:
    """A function that only moves elements is traced by letting NumPy move their positions."""
    return lift(x).view_by(lambda index: function(index, *args, **options))


def _joined(function: Callable[..., Any], parts: Sequence[Any], *args: Any, **options: Any) -> Traced:
    lifted = [lift(part) for part in parts]
    starts = itertools.accumulate((part.size for part in lifted), initial=0)
    positions = [start + np.arange(part.size).reshape(part.shape) for part, start in zip(lifted, starts, strict=False)]
    index = function(positions, *args, **options)
    nodes = [part.node for part in lifted if part.size]
    if any(node.kind != "bool" for node in nodes):
        nodes = list(map(graph.as_float, nodes))
    return Traced(graph.gather(nodes, index), index.shape)


def _reduced(how: str, x: Any, axis: Any = None, keepdims: bool = False) -> Traced:
    x = lift(x)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    kept = [1 if k in axes else n for k, n in enumerate(x.shape)]
    size = int(np.prod(kept))
    index = np.broadcast_to(np.arange(size).reshape(kept), x.shape).ravel()
    node = graph.scatter(graph.as_float(x.node), index, size, how)
    return Traced(node, kept if keepdims else [n for k, n in enumerate(x.shape) if k not in axes])


_sum, _max = partial(_reduced, "add"), partial(_reduced, "maximum")


def _mean(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    total = _sum(x, axis, keepdims)
    return total / float(x.size // total.size)


def _var(x: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    total = _sum((x - _mean(x, axis, True)) ** 2, axis, keepdims)
    return total / float(x.size // total.size - ddof)


def _folded(ufunc: np.ufunc, x: Any, axis: int | None = 0) -> Any:
    result, *rest = np.ravel(x) if axis is None else np.moveaxis(x, axis, 0)
    for item in rest:
        result = ufunc(result, item)
    return result


def _argmax(x: Traced) -> Any:
    flat = x.flatten()
    return np.min(np.where(flat == np.max(flat), np.arange(flat.size), flat.size - 1))


def _cumsum(x: Traced, axis: int | None = None) -> Traced:
    if x.ndim > 1 and axis is not None:
        raise TraceError("it takes a cumsum along one axis of a matrix")
    return Traced(Node("cumsum", [graph.as_float(x.node)], x.size), [-1])


def _diff(x: Traced, n: int = 1) -> Any:
    return _diff(x[..., 1:] - x[..., :-1], n - 1) if n else x


def _where(condition: Any, a: Any, b: Any) -> Any:
    def choose(condition: Node, a: Node, b: Node) -> Node:
        if a.kind != b.kind:
            a, b = graph.as_float(a), graph.as_float(b)
        return graph.where(graph.as_bool(condition), a, b)

    return elementwise(choose, condition, a, b)


def _clip(x: Any, a_min: Any = None, a_max: Any = None) -> Any:
    x = x if a_min is None else np.maximum(x, a_min)
    return x if a_max is None else np.minimum(x, a_max)


def _full_like(x: Traced, value: Any, dtype: Any = None, shape: Any = None) -> Any:
    filled = np.broadcast_to(lift(value).astype(dtype or x.dtype), x.shape if shape is None else shape)
    return filled.copy()


def _matmul(a: Any, b: Any) -> Any:
    a, b = (lift(x) if is_traced(x) else np.asarray(x) for x in (a, b))
    if not (0 < a.ndim <= 2 and 0 < b.ndim <= 2):
        raise TraceError("it multiplies arrays that are neither vectors nor matrices")
    if a.shape[-1] != b.shape[0]:
        raise ValueError(f"matmul: shapes {a.shape} and {b.shape} do not match")
    if isinstance(a, np.ndarray) and a.ndim == 2:
        if b.ndim == 2:
            return np.stack([_matmul(a, column) for column in b.T], axis=1)
        return Traced(graph.matvec(a, graph.as_float(b.node)), [-1])
    if isinstance(b, np.ndarray) and b.ndim == 2:
        return _matmul(b.T, a.T).T
    return _sum(a * b, -1) if b.ndim == 1 else _sum(a[..., None] * b, -2)


def _dot(a: Any, b: Any) -> Any:
    return _matmul(a, b) if np.ndim(a) and np.ndim(b) else np.multiply(a, b)


def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Any:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    letters = sorted(set(inputs) - {","})
    if not arrow:
        output = "".join(letter for letter in letters if inputs.count(letter) == 1)
    order = output + "".join(letter for letter in letters if letter not in output)
    product: Any = 1
    for term, operand in zip(inputs.split(","), operands, strict=True):
        own = "".join(letter for letter in order if letter in term)
        aligned = lift(operand).view_by(partial(np.einsum, f"{term}->{own}"))
        product = product * aligned[tuple(slice(None) if letter in own else None for letter in order)]
    return _sum(product, tuple(range(len(output), len(order))))


def _norm(x: Traced, ord: float | None = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and x.ndim > 1 and not isinstance(axis, int):
        raise TraceError("it takes an operator norm")
    if ord == np.inf:
        return _max(abs(x), axis, keepdims)
    return _sum(x * x if ord in (None, 2) else abs(x) ** ord, axis, keepdims) ** (1 / (ord or 2))


def _solve(a: Any, b: Any) -> Any:
    if is_traced(a):
        raise TraceError("it solves a linear system whose matrix differs between chains")
    return _matmul(np.linalg.inv(a), b)


def _diag(x: Traced) -> Any:
    return np.diagonal(x) if x.ndim == 2 else np.where(np.eye(len(x), dtype=bool), x, 0)


def _polyval(coefficients: Any, x: Any) -> Any:
    total = np.zeros_like(lift(x))
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


_MOVES = (
    "atleast_1d atleast_2d broadcast_to copy delete diagonal expand_dims flip moveaxis ravel repeat "
    "reshape roll squeeze swapaxes take tile transpose"
)
_JOINS = "column_stack concatenate hstack stack vstack"

UFUNCS["matmul"] = _matmul
ROUTINES.update({name: partial(_rearranged, getattr(np, name)) for name in _MOVES.split()})
ROUTINES.update({name: partial(_joined, getattr(np, name)) for name in _JOINS.split()})
ROUTINES.update(
    {f"{name}.reduce": partial(_folded, getattr(np, name)) for name in ("multiply", "minimum", "logaddexp")}
)
ROUTINES.update(
    {
        "shape": lambda x: x.shape,
        "ndim": lambda x: x.ndim,
        "size": lambda x: x.size,
        "append": lambda a, b, axis=None: _joined(np.concatenate, [a, b], axis=axis),
        "sum": _sum,
        "add.reduce": lambda x, axis=0: _sum(x, axis),
        "max": _max,
        "amax": _max,
        "maximum.reduce": lambda x, axis=0: _max(x, axis),
        "min": lambda x, *args, **options: -_max(-x, *args, **options),
        "amin": lambda x, *args, **options: np.min(x, *args, **options),
        "any": lambda x, *args, **options: _max(x != 0, *args, **options) > 0,
        "all": lambda x, *args, **options: _max(x == 0, *args, **options) == 0,
        "prod": lambda x, axis=None: _folded(np.multiply, x, axis),
        "mean": _mean,
        "var": _var,
        "std": lambda x, *args, **options: np.sqrt(_var(x, *args, **options)),
        "argmax": _argmax,
        "argmin": lambda x: _argmax(-x),
        "cumsum": _cumsum,
        "diff": _diff,
        "where": _where,
        "clip": _clip,
        "round": np.rint,
        "full_like": _full_like,
        "zeros_like": lambda x, **options: _full_like(x, 0, **options),
        "empty_like": lambda x, **options: _full_like(x, 0, **options),
        "ones_like": lambda x, **options: _full_like(x, 1, **options),
        "dot": _dot,
        "vdot": lambda a, b: _matmul(np.ravel(a), np.ravel(b)),
        "inner": lambda a, b: _dot(a, np.transpose(b)),
        "outer": lambda a, b: np.ravel(a)[:, None] * np.ravel(b),
        "einsum": _einsum,
        "trace": lambda x: np.sum(np.diagonal(x)),
        "diag": _diag,
        "norm": _norm,
        "solve": _solve,
        "polyval": _polyval,
    }
)
