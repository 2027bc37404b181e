"""Potentials typed as formulas. A formula is data: it is parsed and walked, never executed."""

import ast
import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from verisamp.errors import InputError
from verisamp.model.potential import Potential
from verisamp.registry import unknown

MAX_LENGTH = 10_000
MAX_DEPTH = 300

_UNARY = "exp expm1 log log1p log2 log10 sqrt abs sign sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arctanh"
_FUNCTIONS: dict[str, np.ufunc] = {name: getattr(np, name) for name in _UNARY.split()} | {
    "ln": np.log,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "asinh": np.arcsinh,
    "atanh": np.arctanh,
    "min": np.minimum,
    "max": np.maximum,
    "logaddexp": np.logaddexp,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}

Term = Callable[[Any], Any]


def parse(text: str) -> Potential:
    """The potential for `x^2/2 + cos(x)`. Variables are `x`, or `x1`, `x2` and so on."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may have at most {MAX_LENGTH} characters")
    parser = _Parser(text)
    try:
        if "#" in text:
            raise SyntaxError("# is no operator")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.split()).replace("^", "**").replace("\N{MINUS SIGN}", "-"), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        why = getattr(error, "msg", "it is nested too deeply").partition(". ")[0]
        raise parser.refusal(why + "; write products with *" * bool(re.search(r"\d\s*[a-z(]", text))) from None
    term = parser.term(tree.body, 0)
    if not parser.variables:
        raise parser.refusal("it has no variable, so it cannot be normalised; use x, or x1, x2, ...")
    if 0 in parser.variables and len(parser.variables) > 1:
        raise parser.refusal("it mixes x with x1, x2, ...")
    dim = max(*parser.variables, 1)
    if len(parser.variables) < dim:
        missing = next(k for k in range(1, dim) if k not in parser.variables)
        raise parser.refusal(f"it has x{dim} but not x{missing}, so it cannot be normalised")
    return Potential(f"U={text}", term, dim)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.variables: set[int] = set()

    def refusal(self, why: str) -> InputError:
        shown = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        return InputError(f"cannot read the formula {shown!r}: {why}")

    def term(self, node: ast.expr, depth: int) -> Term:
        if depth > MAX_DEPTH:
            raise self.refusal(f"it is nested more than {MAX_DEPTH} deep")
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if not abs(number) < 1e308:
                    raise self.refusal("a number in it is too large")
                return lambda x: float(number)
            case ast.Name(id=name):
                return self._name(name)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._applied(_OPERATORS[type(op)], [left, right], depth)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._applied(_OPERATORS[type(op)], [operand], depth)
            case ast.Call(ast.Name(id=name), args, []):
                if name not in _FUNCTIONS:
                    raise self.refusal(unknown("function", name, _FUNCTIONS))
                if len(args) != _FUNCTIONS[name].nin:
                    raise self.refusal(f"{name} takes {_FUNCTIONS[name].nin} argument(s), not {len(args)}")
                return self._applied(_FUNCTIONS[name], args, depth)
        raise self.refusal("only numbers, variables, + - * / ^ and functions such as exp(x) are allowed")

    def _name(self, name: str) -> Term:
        if name in _CONSTANTS:
            return lambda x: _CONSTANTS[name]
        if (match := re.fullmatch(r"x([1-9][0-9]{0,5})?", name)) is None:
            raise self.refusal(f"unknown name {name!r}; the variables are x, or x1, x2, ...")
        number = int(match[1] or 0)
        self.variables.add(number)
        return lambda x: x[max(number - 1, 0)]

    def _applied(self, function: np.ufunc, args: list[ast.expr], depth: int) -> Term:
        terms = [self.term(arg, depth + 1) for arg in args]
        return lambda x: function(*[term(x) for term in terms])
