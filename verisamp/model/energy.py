"""Turns a potential's code into graphs of its value and gradient: traced, or else called in batches."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from verisamp.errors import InputError, Unsupported, blaming, describe
from verisamp.trace import Function, TraceError, gradient, opaque, trace

Code = Callable[[Any], Any]
Box = tuple[np.ndarray, np.ndarray]

_JAX_BATCH = 256  # one shape, so that JAX compiles once


@dataclass(frozen=True)
class Graphs:
    """`obstacle` says why the code could not be traced, if so. `native` is the code, if it is JAX."""

    value: Function
    grad: Function
    obstacle: str | None = None
    native: Code | None = None

    def jax(self) -> Code:
        import jax.numpy as jnp

        if self.native is not None:
            return self.native
        if not self.value.compilable:
            raise Unsupported(f"the target has no JAX form, because {self.obstacle}")
        return lambda x: jnp.reshape(self.value.interpreter([jnp.reshape(x, (-1, 1))], jnp)[0], ())


def graphs(name: str, code: Code, grad_code: Code | None, dim: int, box: Box | None) -> Graphs:
    x, native = np.zeros(dim), None
    value_code = _shaped(code, (), f"the target {name}")
    value, obstacle = _try_tracing(value_code, dim)
    if value is None:
        native = _as_jax(code, dim, box)
        value = opaque(_row_by_row(value_code, name, 1) if native is None else _JaxBatches(native, False), [x], 0.0)

    if grad_code is None and obstacle is None:
        grad = gradient(value)
    elif native is not None and grad_code is None:
        grad = opaque(_JaxBatches(native, True), [x], x)
    elif grad_code is None:
        _row_by_row(value_code, name, 1)(np.full((1, dim), 0.5))  # if it is simply broken, say that
        raise InputError(f"cannot derive the gradient of {name}, because {obstacle}. Mend that, or give grad=")
    else:
        grad_code = _shaped(grad_code, (dim,), f"the gradient of {name}")
        traced, grad_obstacle = _try_tracing(grad_code, dim)
        grad, obstacle = traced or opaque(_row_by_row(grad_code, name, dim), [x], x), obstacle or grad_obstacle

    if box is not None:
        inner = value
        value = trace(lambda x: np.where(np.all((box[0] <= x) & (x <= box[1])), inner(x), np.inf), x)
    return Graphs(value.labelled("value"), grad.labelled("grad"), obstacle, native)


def why_untraceable(error: Exception) -> str:
    return str(error) if isinstance(error, TraceError) else f"tracing it raised {describe(error)}"


def _shaped(code: Code, shape: tuple[int, ...], what: str) -> Code:
    def checked(x: Any) -> Any:
        result = code(x)
        result = np.stack(result) if isinstance(result, list | tuple) else result
        if result is None or np.size(result) != np.prod(shape):
            got = "None" if result is None else f"shape {np.shape(result)}"
            raise InputError(f"{what} must return {f'shape {shape}' if shape else 'one number'}, but returns {got}")
        return np.reshape(result, shape)

    return checked


def _try_tracing(code: Code, dim: int) -> tuple[Function | None, str | None]:
    try:
        function = trace(code, np.zeros(dim))
    except InputError:
        raise
    except Exception as error:
        return None, why_untraceable(error)
    points = np.random.default_rng(0).uniform(0.05, 0.95, (4, dim)) * [[1], [1], [-1], [3]]
    plain = _row_by_row(code, "the target", function.outputs[0].size)(points)
    defined = np.isfinite(plain)
    if not np.allclose(function.batch(points).reshape(plain.shape)[defined], plain[defined], rtol=1e-8, atol=1e-10):
        return None, "its trace gives other values than the code itself"
    return function, None


def _row_by_row(code: Code, name: str, size: int) -> Callable[[np.ndarray], np.ndarray]:
    def batch(points: np.ndarray) -> np.ndarray:
        results = np.empty((len(points), size))
        with blaming(f"the target {name}"), np.errstate(all="ignore"):
            for k, point in enumerate(points):
                try:
                    results[k] = code(point.copy())
                except ArithmeticError:  # `math` raises where NumPy gives an infinity or NaN
                    results[k] = np.nan
                except ValueError as error:
                    if "math domain" not in str(error):
                        raise
                    results[k] = np.nan
                except IndexError:
                    raise InputError(
                        f"{name} indexes past its {len(point)} coordinate(s); declare @vs.potential(dim=...)"
                    ) from None
        return results

    return batch


def _as_jax(code: Code, dim: int, box: Box | None) -> Code | None:
    """The code as a JAX function, if JAX can trace it."""
    if (jax := sys.modules.get("jax")) is None:
        return None

    def native(x: Any) -> Any:
        value = jax.numpy.reshape(code(x), ())
        return value if box is None else jax.numpy.where(((box[0] <= x) & (x <= box[1])).all(), value, np.inf)

    try:
        with jax.enable_x64(True):
            jax.eval_shape(jax.grad(native), np.zeros(dim))
    except Exception:
        return None
    return native


@dataclass(frozen=True)
class _JaxBatches:
    function: Code
    differentiated: bool

    def __call__(self, points: np.ndarray) -> np.ndarray:
        import jax

        padded = np.pad(points, [(0, -len(points) % _JAX_BATCH), (0, 0)], "edge")
        with jax.enable_x64(True):
            results = [_jitted(self)(piece) for piece in padded.reshape(-1, _JAX_BATCH, points.shape[1])]
        return np.concatenate(results).reshape(len(padded), -1)[: len(points)]


@cache
def _jitted(batches: _JaxBatches) -> Code:
    import jax

    return jax.jit(jax.vmap(jax.grad(batches.function) if batches.differentiated else batches.function))
