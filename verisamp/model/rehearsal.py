"""Runs a sampler's code on plain NumPy: to vet it, to check its trace, and in place of a trace that fails."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from verisamp.errors import InputError, VerisampWarning, blaming
from verisamp.trace import Function, Layout, Noise, leaves, map_leaves, opaque, trace

from .energy import why_untraceable
from .sampler import position

_LAWS = ("normal", "uniform")


class Rehearsal:
    """`code(state, noise)` returns a state that holds a position of dimension `dim`."""

    def __init__(self, name: str, code: Callable[[Any, Noise], Any], dim: int) -> None:
        self.name, self.code, self.dim = name, code, dim
        self.results: list[Any] = []
        self._amounts: set[tuple[int, ...]] = set()

    @property
    def steady(self) -> bool:
        return len(self._amounts) <= 1

    def graph(self, inputs: list[Any]) -> Function:
        """The traced code if it agrees with plain runs on the inputs, and else the code, run chain by chain."""
        generators = _global_generators()
        self.results, again = ([self._run(x, _Draws(k)) for k, x in enumerate(inputs)] for _ in range(2))
        if _global_generators() != generators or not agree(_stack(self.results), _stack(again), tolerance=0):
            raise InputError(
                f"{self.name} has randomness or memory of its own. Draw from `noise` and keep all else in the "
                "state, or declare the sampler with vs.black_box"
            )
        try:
            function = trace(self._state, inputs[0], noisy=True)
            counts = {"normal": function.normals, "uniform": function.uniforms}
            noise = {f"{law}s": [_Draws(k)(law, 0, n) for k in range(len(inputs))] for law, n in counts.items()}
            if agree(function.batch(_stack(inputs), **noise), _stack(self.results)):
                self._amounts.clear()
                return function
            obstacle = "its trace gives other values than the code itself"
        except Exception as error:
            obstacle = why_untraceable(error)
        warnings.warn(f"{self.name} runs slowly, chain by chain, because {obstacle}", VerisampWarning, stacklevel=1)
        return self._chain_by_chain(inputs[0])

    def _state(self, state: Any, noise: Noise) -> Any:
        result = self.code(state, noise)
        result = np.stack(result) if isinstance(result, list) else result
        x = position(result)
        if x is None or np.shape(x) != (self.dim,):
            got = "no x" if x is None else f"shape {np.shape(x)}"
            raise InputError(f"{self.name} must return a position x of shape ({self.dim},), but returns {got}")
        return result

    def _run(self, state: Any, draws: _Draws) -> Any:
        noise = Noise(draws)
        with blaming(self.name), np.errstate(all="ignore"):
            result = map_leaves(_own_copy, self._state(map_leaves(_own_copy, state), noise))
        self._amounts.add(tuple(noise.drawn.values()))
        return result

    def _chain_by_chain(self, example: Any) -> Function:
        takes = Layout(example)
        normals, uniforms = np.max(list(self._amounts), axis=0).tolist()
        laws = [law for law, count in zip(_LAWS, (normals, uniforms), strict=True) if count]

        def batch(*arrays: np.ndarray) -> np.ndarray:
            rows = []
            for row in zip(*arrays, strict=True):
                state = takes.build(part.reshape(blank.shape) for part, blank in zip(row, takes.blanks, strict=False))
                given = dict(zip(laws, row[len(takes.blanks) :], strict=True))
                rows.append(np.concatenate(leaves(self._run(state, _Draws(0, given))), axis=None))
            return np.array(rows, float)

        return opaque(batch, [example], self.results[0], normals, uniforms)


class _Draws:
    """The `given` draws, and past their end as many more as are asked for, seeded by them."""

    def __init__(self, seed: int, given: dict[str, np.ndarray] | None = None) -> None:
        self.seed, self.given = seed, given or {}

    def __call__(self, law: str, first: int, count: int) -> np.ndarray:
        known = self.given.get(law, np.zeros(0))
        if (missing := first + count - len(known)) > 0:
            entropy = np.concatenate([np.zeros(0), *self.given.values()]).view(np.uint64).tolist()
            rng = np.random.default_rng([self.seed, _LAWS.index(law), *entropy])
            known = np.concatenate([known, (rng.standard_normal if law == "normal" else rng.random)(missing)])
        return known[first : first + count]


def _own_copy(leaf: Any) -> Any:
    array = np.array(leaf)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a state must hold real numbers, not {array.dtype} values")
    return (array if array.dtype == bool else array.astype(float))[()]


def _global_generators() -> Any:
    state: Any = np.random.get_state()  # noqa: NPY002
    return random.getstate(), state[1].tobytes(), state[2:]


def _stack(states: list[Any]) -> Any:
    columns = zip(*map(leaves, states), strict=True)
    return Layout(states[0]).build(np.array([np.ravel(leaf) for leaf in column]) for column in columns)


def agree(a: Any, b: Any, tolerance: float = 1e-9) -> bool:
    """Whether two batches of states are the same, up to rounding."""
    for mine, theirs in zip(leaves(a), leaves(b), strict=True):
        mine, theirs = np.ravel(mine).astype(float), np.ravel(theirs).astype(float)
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        if not np.allclose(mine, theirs, rtol=0, atol=tolerance * scale, equal_nan=True):
            return False
    return True
