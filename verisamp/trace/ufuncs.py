"""NumPy's elementwise functions, as operations on nodes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .array import UFUNCS, elementwise, is_traced
from .graph import Node, apply, as_bool, as_float, constant, literal, where


def _equal(a: Node, b: Node | float) -> Node:
    return apply("equal", a, b)


def _is_nan(x: Node) -> Node:
    return ~_equal(x, x)


def _sign(x: Node) -> Node:
    return where(x > 0, 1.0, where(x < 0, -1.0, where(_is_nan(x), x, 0.0)))


def _floor(x: Node) -> Node:
    return apply("floor", x)


def _rint(x: Node) -> Node:
    return where(abs(x) < 2.0**52, _sign(x) * (abs(x) + 2.0**52 - 2.0**52), x)


def _log(x: Node) -> Node:
    """log(c cosh y) is kept whole: it then never overflows, and its derivative is one tanh."""
    if x.op == "cosh":
        return apply("log_cosh", *x.args)
    if x.op == "multiply" and any(arg.op == "cosh" for arg in x.args):
        return _log(x.args[0]) + _log(x.args[1])
    return apply("log", x)


def _divide(a: Node, b: Node) -> Node:
    if b.op == "constant" and np.all(np.abs(b.data.values) > 1e-300):
        return a * constant(1 / b.data.values)
    return a / b


def _integer_power(x: Node, n: int) -> Node:
    if n <= 1:
        return x if n == 1 else 1 / _integer_power(x, -n) if n else literal(1.0)
    half = _integer_power(x, n // 2)
    return half * half * x if n % 2 else half * half


def _power(base: Any, exponent: Any) -> Any:
    if is_traced(exponent) or np.ndim(exponent) or abs(exponent) > 64 or 2 * exponent % 1:
        return elementwise(lambda a, b: apply("power", as_float(a), as_float(b)), base, exponent)
    if exponent % 1:
        return elementwise(lambda x: _integer_power(apply("sqrt", as_float(x)), int(2 * exponent)), base)
    return elementwise(lambda x: _integer_power(as_float(x), int(exponent)), base)


def _arcsinh(x: Node) -> Node:
    sign = where(x < 0, -1.0, 1.0)
    return sign * apply("log1p", sign * x + x * x / (1 + apply("sqrt", 1 + x * x)))


def _arctan2(y: Node, x: Node) -> Node:
    half_turn = where(x < 0, where(y < 0, -math.pi, math.pi), 0.0)
    on_axis = _sign(y) * (math.pi / 2)
    return where(_equal(x, 0), on_axis, apply("arctan", y / x) + half_turn)


_PRIMITIVE = (
    "subtract negative absolute sqrt floor less less_equal equal maximum "
    "exp expm1 log1p tanh sinh cosh sin cos arctan logaddexp"
)
_NUMERIC: dict[str, Callable[..., Node]] = {op: partial(apply, op) for op in _PRIMITIVE.split()} | {
    "divide": _divide,
    "log": _log,
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "fabs": abs,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: _sign(x) * apply("power", abs(x), 1 / 3),
    "hypot": lambda a, b: apply("sqrt", a * a + b * b),
    "sign": _sign,
    "copysign": lambda a, b: where((b < 0) | (1 / b < 0), -abs(a), abs(a)),
    "heaviside": lambda x, at_zero: where(_equal(x, 0), at_zero, (_sign(x) + 1) * 0.5),
    "ceil": lambda x: -_floor(-x),
    "trunc": lambda x: _sign(x) * _floor(abs(x)),
    "rint": _rint,
    "floor_divide": lambda a, b: _floor(a / b),
    "remainder": lambda a, b: a - b * _floor(a / b),
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
    "not_equal": lambda a, b: ~_equal(a, b),
    "isnan": _is_nan,
    "isinf": lambda x: _equal(abs(x), math.inf),
    "isfinite": lambda x: abs(x) < math.inf,
    "minimum": lambda a, b: -apply("maximum", -a, -b),
    "fmax": lambda a, b: where((a < b) | _is_nan(a), b, a),
    "fmin": lambda a, b: where((b < a) | _is_nan(a), b, a),
    "exp2": lambda x: apply("exp", x * math.log(2)),
    "log2": lambda x: _log(x) * (1 / math.log(2)),
    "log10": lambda x: _log(x) * (1 / math.log(10)),
    "tan": lambda x: apply("sin", x) / apply("cos", x),
    "arcsin": lambda x: apply("arctan", x / apply("sqrt", (1 - x) * (1 + x))),
    "arccos": lambda x: 2 * apply("arctan", apply("sqrt", (1 - x) / (1 + x))),
    "arctan2": _arctan2,
    "arcsinh": _arcsinh,
    "arccosh": lambda x: _log(x + apply("sqrt", (x - 1) * (x + 1))),
    "arctanh": lambda x: (apply("log1p", x) - apply("log1p", -x)) * 0.5,
    "expit": partial(apply, "expit"),  # these two are SciPy's
    "log_expit": lambda x: -apply("logaddexp", 0.0, -x),
}
_LOGICAL: dict[str, Callable[..., Node]] = {
    f"{family}_{name}": partial(apply, f"bitwise_{name}")
    for family in ("logical", "bitwise")
    for name in ("and", "or", "xor")
} | dict.fromkeys(["logical_not", "invert"], Node.__invert__)


def _casting(cast: Callable[[Node], Node], operation: Callable[..., Node]) -> Callable[..., Any]:
    return partial(elementwise, lambda *nodes: operation(*map(cast, nodes)))


def _arithmetic(numeric: str, logical: str) -> Callable[..., Any]:
    """In NumPy, the sum of two booleans is their `or`, and the product their `and`."""

    def operation(a: Node, b: Node) -> Node:
        return apply(logical, a, b) if a.kind == b.kind == "bool" else apply(numeric, as_float(a), as_float(b))

    return partial(elementwise, operation)


UFUNCS.update({name: _casting(as_float, operation) for name, operation in _NUMERIC.items()})
UFUNCS.update({name: _casting(as_bool, operation) for name, operation in _LOGICAL.items()})
UFUNCS.update(
    add=_arithmetic("add", "bitwise_or"),
    multiply=_arithmetic("multiply", "bitwise_and"),
    power=_power,
    float_power=_power,
)
