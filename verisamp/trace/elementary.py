"""Elementary functions from correctly rounded arithmetic and bit operations alone.

No vector maths library is at hand in numba, and a GPU's rounds differently. Written here once, these give
the same bits on every compiled back end. Each reduces its argument, then sums a Taylor series or takes
a Pade approximant.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from .graph import Node, apply, literal, where

_LOG2_HIGH, _LOG2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10  # the first has 32 bits
_HALF_PI = 1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33
_ROUNDER = 1.5 * 2**52  # adding it rounds to an integer, which then stands in the low bits
_SIGN, _MANTISSA, ONE, _ROOT_HALF = 1 << 63, 2**52 - 1, 0x3FF << 52, 0x3FE6A09E667F3BCD

_fma, _bits, _from_bits, _equal = (partial(apply, op) for op in ("fma", "bits", "from_bits", "equal"))


def _series(coefficients: Sequence[float], x: Node) -> Node:
    total = literal(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _fma(total, x, coefficient)
    return total


def _with_sign_of(x: Node, magnitude: Node) -> Node:
    return _from_bits(_bits(magnitude) | (_bits(x) & _SIGN))


def _reduced(x: Node, scale: int = 0) -> tuple[Node, Node]:
    """A power of two s and a small r with exp(x) = s exp(r) 2^scale."""
    shift = _ROUNDER + 1023 - scale
    shifted = _fma(x, 1 / math.log(2), shift)
    k = shifted - shift
    return _from_bits(_bits(shifted) << 52), _fma(k, -_LOG2_LOW, _fma(k, -_LOG2_HIGH, x))


def _exp_parts(x: Node) -> tuple[Node, Node]:
    """A power of two s and a small p with exp(x) = 2 s (1 + p)."""
    s, r = _reduced(x, 1)
    return s, _fma(r * r, _series([1 / math.factorial(n) for n in range(2, 14)], r), r)


def _exp(x: Node) -> Node:
    """Results below 1e-307 are flushed to zero."""
    s, p = _exp_parts(x)
    return where(x < -707, 0.0, where(x > 710, math.inf, 2 * _fma(s, p, s)))


def _expm1(x: Node) -> Node:
    s, p = _exp_parts(x)
    return where(x < -40, -1.0, where(x > 710, math.inf, 2 * _fma(s, p, s - 0.5)))


def _exp_fraction(r: Node) -> tuple[Node, Node]:
    """An even p and an odd q with exp(r) = (p + q) / (p - q). It is for callers that must divide anyway."""
    return _series([665280, 75600, 840, 1], r * r), r * _series([332640, 10080, 42], r * r)


def _clipped(x: Node, limit: float) -> Node:
    above = where(x < -limit, -limit, x)
    return where(above > limit, limit, above)


def _tanh(x: Node) -> Node:
    s, r = _reduced(2 * _clipped(x, 20))
    p, q = _exp_fraction(r)
    return _fma(s - 1, p, (s + 1) * q) / _fma(s + 1, p, (s - 1) * q)


def _sinh(x: Node) -> Node:
    e = _expm1(abs(x))
    return _with_sign_of(x, where(e < 1e300, 0.5 * (e + e / (e + 1)), _cosh(x)))


def _cosh(x: Node) -> Node:
    root = _exp(0.5 * abs(x))
    return _fma(0.5 * root, root, 0.5 / (root * root))


def _log_parts(x: Node) -> tuple[Node, Node, Node]:
    """For a positive, finite x that is not subnormal: x = 2^k (1 + f), and log(1 + f) = 2 artanh(s)."""
    shifted = _bits(x) + (ONE - _ROOT_HALF)
    k = _from_bits((shifted >> 52) | (0x433 << 52)) - (2.0**52 + 1023)
    f = _from_bits((shifted & _MANTISSA) + _ROOT_HALF) - 1
    return k, f, f / (2 + f)


def radius(u: Node) -> Node:
    """sqrt(-2 log u), to 1e-10 of itself."""
    k, _, s = _log_parts(u)
    return apply("sqrt", _fma(s, _series([-4 / n for n in range(1, 13, 2)], s * s), k * (-2 * math.log(2))))


def _log_normal(x: Node) -> Node:
    k, f, s = _log_parts(x)
    tail = _series([2 / n for n in range(3, 23, 2)], s * s)
    return _fma(k, math.log(2), _fma(s, _fma(s * s, tail, -f), f))


def _log(x: Node) -> Node:
    subnormal = x < 2.0**-1022
    y = _log_normal(where(subnormal, x * 2.0**54, x)) - where(subnormal, 54 * math.log(2), 0.0)
    return where(x > 0, where(x < math.inf, y, x), where(_equal(x, 0), -math.inf, math.nan))


def _log1p(x: Node) -> Node:
    u = 1 + x
    return _log(u) + where((u > 0) & (u < math.inf), (x - (u - 1)) / u, 0.0)


def _log1p_exp(x: Node) -> Node:
    """log(1 + exp(x)) for x <= 0, which needs none of the special cases of `_log1p`."""
    e = _exp(x)
    u = 1 + e
    return _log_normal(u) + (e - (u - 1)) / u


def _maximum(a: Node, b: Node) -> Node:
    return where((a >= b) | ~_equal(a, a), a, b)


def _expit(x: Node) -> Node:
    """Results below 1e-299 are flushed to zero."""
    s, r = _reduced(_clipped(x, 690))
    p, q = _exp_fraction(r)
    top = s * (p + q)
    return where(x < -689, 0.0, top / (top + (p - q)))


def _power(base: Node, exponent: Node) -> Node:
    size = where(_equal(exponent, 0) | _equal(abs(base), 1), 1.0, _exp(exponent * _log(abs(base))))
    whole, even = (_equal(apply("floor", e), e) for e in (exponent, 0.5 * exponent))
    return where(base < 0, where(whole, where(even, size, -size), math.nan), size)


def sine_and_cosine(r: Node, terms: int) -> tuple[Node, Node]:
    cosine, sine = ([(-1) ** n / math.factorial(2 * n + odd) for n in range(terms)] for odd in (0, 1))
    return _fma(r * r * r, _series(sine[1:], r * r), r), _series(cosine, r * r)


def _wave(r: Node, quadrant: Node) -> Node:
    """sin(r + quadrant pi/2) for |r| <= pi/4, with the quadrant in the low bits of an integer."""
    sine, cosine = sine_and_cosine(r, terms=9)
    odd = _from_bits((quadrant << 63) | ONE) < 0
    return _from_bits(_bits(where(odd, cosine, sine)) ^ ((quadrant >> 1) << 63))


def _radians(ahead: int, x: Node) -> Node:
    """Past 1e15 neighbouring floats are a sizeable part of a turn apart, and the result is NaN."""
    shifted = _fma(x, 2 / math.pi, _ROUNDER)
    r = x
    for part in _HALF_PI:
        r = _fma(shifted - _ROUNDER, -part, r)
    return where(abs(x) < 1e15, _wave(r, _bits(shifted) + ahead), math.nan)


def _arctan(x: Node) -> Node:
    size = abs(x)
    large, middling = size > math.sqrt(2) + 1, size > math.sqrt(2) - 1
    t = where(large, -1.0, where(middling, size - 1, size)) / where(large, size, where(middling, size + 1, 1.0))
    rest = _fma(t * t * t, _series([(-1) ** (n // 2) / n for n in range(3, 43, 2)], t * t), t)
    return _with_sign_of(x, where(large, math.pi / 2, where(middling, math.pi / 4, 0.0)) + rest)


EXPANSIONS: dict[str, Callable[..., Node]] = {
    "maximum": _maximum,
    "exp": _exp,
    "expm1": _expm1,
    "expit": _expit,
    "tanh": _tanh,
    "sinh": _sinh,
    "cosh": _cosh,
    "log": _log,
    "log1p": _log1p,
    "logaddexp": lambda a, b: _maximum(a, b) + _log1p_exp(-abs(where(_equal(a, b), 0.0, a - b))),
    "log_cosh": lambda x: abs(x) + _log1p_exp(-2 * abs(x)) - math.log(2),
    "power": _power,
    "sin": partial(_radians, 0),
    "cos": partial(_radians, 1),
    "arctan": _arctan,
}
