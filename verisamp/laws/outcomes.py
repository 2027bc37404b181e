"""Finds out, by probing a step, how it uses its noise, and so which quadrature rule integrates it."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.chain import Chain

from .grid import Unresolved

LEAST, GREATEST = 1e-300, 1 - 2.0**-53  # of a uniform draw
_MAX_UNIFORMS, _MAX_CUTS, _MAX_OUTCOMES, _MAX_INNER = 4, 8, 64, 2


class NotANumber(Unresolved):
    """The step returns NaN from a place that the chain visits."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """The step with its `uniforms` fixed, which has probability `weight`.

    Normals that only shift the step's input or its output are integrated exactly, as blurs with covariance
    `before` and `after`. The `inner` ones need nodes; column k of `gains` is how far the k-th moves a chain.
    """

    weight: float
    uniforms: np.ndarray
    before: np.ndarray
    after: np.ndarray
    inner: list[int]
    gains: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        """Roughly that of one step."""
        return self.before + self.after + self.gains @ self.gains.T


class Probe:
    """A step as a function of position, normals and uniforms, with points all over the box to try it on."""

    def __init__(self, chain: Chain, box: np.ndarray) -> None:
        if not chain.memoryless:
            raise Unsupported(f"{chain.sampler.name} carries more state than its position, which a grid cannot hold")
        self.chain, self.move = chain, chain.move
        if self.move.uniforms > _MAX_UNIFORMS:
            raise Unsupported(f"its step draws more than {_MAX_UNIFORMS} uniforms, too many for quadrature")
        rng, typical = np.random.default_rng(0), chain.U.probes[:16]
        spread = np.linspace(box[0], box[1], 26)[1:-1]
        self.x = np.concatenate([typical, rng.permuted(spread, axis=0)])
        self.z = 2 * rng.standard_normal((len(self.x), self.move.normals))
        self.u = np.clip(rng.uniform(-0.3, 1.3, (len(self.x), self.move.uniforms)), LEAST, GREATEST)
        self.typical = len(typical)
        if np.isnan(ends := self(self.x, self.z, self.u)[: self.typical]).any():
            place = np.array2string(self.x[np.argmax(np.isnan(ends).any(axis=1))], precision=3)
            raise NotANumber(f"the step returns NaN from x = {place}")

    @classmethod
    def around(cls, chain: Chain, draws: np.ndarray) -> Probe:
        return cls(chain, np.array([draws.min(axis=0), draws.max(axis=0)]))

    def __call__(self, x: np.ndarray, z: np.ndarray, u: np.ndarray) -> np.ndarray:
        """The arguments broadcast against each other, apart from their last axes."""
        shape = np.broadcast_shapes(x.shape[:-1], z.shape[:-1], u.shape[:-1])
        x, z, u = (np.broadcast_to(a, (*shape, a.shape[-1])).reshape(math.prod(shape), -1) for a in (x, z, u))
        ends = self.move.batch(x, normals=z, uniforms=u).reshape(*shape, -1)
        if not self.chain.steady:
            raise Unsupported("its step draws more noise on some chains than on others")
        return ends

    @cached_property
    def uses(self) -> list[np.ndarray | str]:
        """For each uniform: the cuts of a coin, "smooth", or "varying" if its cuts depend on the chain."""
        return [self._use(k) for k in range(self.move.uniforms)]

    @property
    def accepts(self) -> bool:
        """Whether the step may be an accept/reject one."""
        return any(isinstance(use, str) and use == "varying" for use in self.uses)

    def outcomes(self, smooth_nodes: int) -> list[Outcome]:
        if not self.move.normals:
            raise Unsupported("its step draws no normals, so its law need not have a smooth density")
        return [self._outcome(weight, uniforms) for weight, uniforms in self.uniform_rule(smooth_nodes)]

    def uniform_rule(self, smooth_nodes: int) -> list[tuple[float, np.ndarray]]:
        """Weights, each with values for all the uniforms."""
        rules = [_rule(use, smooth_nodes) for use in self.uses]
        if math.prod(map(len, rules)) > _MAX_OUTCOMES:
            raise Unsupported(f"its uniforms have over {_MAX_OUTCOMES} outcomes, too many for quadrature")
        choices = (np.reshape(choice, (-1, 2)).T for choice in itertools.product(*rules))
        return [(weights.prod(), uniforms) for uniforms, weights in choices]

    def _use(self, k: int) -> np.ndarray | str:
        def at(values: np.ndarray) -> np.ndarray:
            u = np.where(np.arange(self.move.uniforms) == k, np.reshape(values, (-1, 1, 1)), self.u)
            return np.nan_to_num(self(self.x, self.z, u))

        # A coin's cut is nearly always one of the graph's constants, which also finds the narrowest of cases.
        constants = [node for node in self.move.interpreter.nodes if node.op == "constant" and node.size == 1]
        known = np.concatenate([[0.5], *(node.data.values for node in constants)])
        scan = np.concatenate([np.linspace(0, 1, 21), known, np.nextafter(known, 0), np.nextafter(known, 1)])
        scan = np.unique(np.clip(scan, LEAST, GREATEST))
        ends = at(scan)
        jumps = (ends[1:] != ends[:-1]).any(axis=2)
        if jumps.sum(axis=0).max() >= 16:
            return "smooth"
        if len(gaps := np.flatnonzero(jumps.any(axis=1))) > _MAX_CUTS:
            return "varying"
        cuts = []
        for gap in gaps:
            low, high = scan[gap : gap + 2].view(np.int64).tolist()
            while high - low > 1:
                middle = (low + high) // 2
                same = np.array_equal(at(np.int64(middle).view(float))[0], ends[gap])
                low, high = (middle, high) if same else (low, middle)
            cuts.append(np.int64(high).view(float))
            if not np.array_equal(at(cuts[-1])[0], ends[gap + 1]):
                return "varying"
        return np.array(cuts)

    def _outcome(self, weight: float, u: np.ndarray) -> Outcome:
        dim, ends = self.x.shape[1], self(self.x, self.z, u)
        shifts: dict[str, list[np.ndarray]] = {"before": [], "after": [], "inner": []}
        inner = []
        for k in range(self.move.normals):
            draw, others = self.z[:, k : k + 1], np.where(np.arange(self.move.normals) == k, 0, self.z)
            without = self(self.x, others, u)
            gains = ((ends - without) / draw)[: self.typical]
            gain = gains[np.argmax(np.abs(draw[: self.typical]))]
            if _same(ends, without + gain * draw, self.x):
                shifts["after"].append(gain)
            elif (shift := self._input_shift(k, u, gain)) is not None and _same(
                ends, self(self.x + shift * draw, others, u), self.x
            ):
                shifts["before"].append(shift)
            else:
                shifts["inner"].append(np.nan_to_num(np.abs(gains)).max(axis=0))
                inner.append(k)
        if len(inner) > _MAX_INNER:
            raise Unsupported(f"over {_MAX_INNER} normals enter in the middle of its step, too many for quadrature")
        before, after, gains = (np.reshape(vectors, (-1, dim)).T for vectors in shifts.values())
        return Outcome(weight, u, before @ before.T, after @ after.T, inner, gains)

    def _input_shift(self, k: int, u: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
        """The a with step(x + a, 0) = step(x, e_k) at some typical x, by Newton's method."""
        x, still = self.x[: self.typical], np.zeros(self.move.normals)
        goal, shift = self(x, np.eye(len(still))[k], u), np.tile(guess, (len(x), 1))
        nudges = 1e-5 * x.std(axis=0) * np.eye(x.shape[1])
        with np.errstate(all="ignore"):
            for _ in range(8):
                here, *nudged = self(x + shift + np.vstack([0 * nudges[0], nudges])[:, None], still, u)
                jacobians = np.nan_to_num(np.stack(nudged - here, axis=-1) / np.diag(nudges))
                shift = shift + (np.linalg.pinv(jacobians) @ (goal - here)[..., None])[..., 0]
        median = np.median(shift, axis=0)
        return median if np.isfinite(median).all() else None


def _rule(use: np.ndarray | str, smooth_nodes: int) -> list[tuple[float, float]]:
    """Nodes in (0, 1), with their weights."""
    if isinstance(use, str):
        nodes, weights = np.polynomial.legendre.leggauss(smooth_nodes)
        return list(zip((nodes + 1) / 2, weights / 2, strict=True))
    edges = np.concatenate([[0], use, [1]])
    return [((low + high) / 2, high - low) for low, high in itertools.pairwise(edges) if high - low > 1e-15]


def _same(a: np.ndarray, b: np.ndarray, x: np.ndarray) -> bool:
    """Equal up to rounding. Far out, where an unstable step magnifies that or overflows, they may differ."""
    size = np.abs(x).max()
    with np.errstate(invalid="ignore"):
        return bool(np.all((np.abs(a - b) <= 1e-12 * size) | ~(np.abs(a) < 2 * size) & ~(np.abs(b) < 2 * size)))
