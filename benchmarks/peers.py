"""RSLMC as an expert would write it by hand, in float64, on NumPy, JAX and CuPy.

The step is written once, over an array module. It has no branch, draws one coin and d normals, and
follows the drift as `rslmc` does on that target. Each library offers its settings as variants, of which
a race should count the fastest.
"""

import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

TAU = 0.01
START = 1.0  # of every coordinate

Parts = list[Any]  # the position, as arrays that are only ever combined elementwise, so that each library can fuse
Run = Callable[[], Parts]  # runs the chains to their end

# A logistic regression on 1,000 synthetic rows. Each row holds the predictors, times -1 or 1 for the outcome.
DESIGN = np.random.default_rng(0).standard_normal((1000, 25)) / 5 + 0.03

_NUMPY_FLOATS = 1 << 12, 1 << 14  # in a batch, which should stay in the processor's cache
_JAX_GENERATORS = "threefry2x32", "philox4x32", "rbg"


@dataclass(frozen=True)
class Target:
    """The position is `parts` arrays of shape (rows, chains). `drift(xp, x)` follows -grad U for a time TAU.

    `energy(xp, x)` is U at one point.
    """

    drift: Callable[[Any, Parts], Parts]
    energy: Callable[[Any, Any], Any]
    parts: int = 1
    rows: int = 1

    @property
    def dim(self) -> int:
        return self.parts * self.rows

    def step(self, xp: Any, uniform: Any, *arrays: Any) -> tuple[Any, ...]:
        """`arrays` are the parts of the position, then as many of normal draws."""
        x, kicks = arrays[: self.parts], [math.sqrt(2 * TAU) * z for z in arrays[self.parts :]]
        early = [(uniform >= 0.5) * kick for kick in kicks]
        moved = self.drift(xp, [a + b for a, b in zip(x, early, strict=True)])
        return tuple(a + (kick - b) for a, kick, b in zip(moved, kicks, early, strict=True))


def _heun(grad: Callable[..., Parts]) -> Callable[[Any, Parts], Parts]:
    def drift(xp: Any, x: Parts) -> Parts:
        slopes = grad(xp, *x)
        ahead = grad(xp, *(a - TAU * slope for a, slope in zip(x, slopes, strict=True)))
        return [a - TAU / 2 * (first + second) for a, first, second in zip(x, slopes, ahead, strict=True)]

    return drift


def _well_drift(xp: Any, x: Parts) -> Parts:
    growth = math.exp(8 * TAU)
    return [math.sqrt(growth) * x[0] / xp.sqrt(1 + 4 * TAU * (1 + growth) * x[0] * x[0])]


def _mixture_grad(xp: Any, x: Any, y: Any) -> Parts:
    """The covariances [[0.6, 0.2], [0.2, 0.5]] and [[0.5, -0.1], [-0.1, 0.7]] have determinants 0.26 and 0.34."""
    u, v = x + 2, x - 2
    left = 0.5 / 0.26 * u - 0.2 / 0.26 * y, 0.6 / 0.26 * y - 0.2 / 0.26 * u
    right = 0.7 / 0.34 * v + 0.1 / 0.34 * y, 0.5 / 0.34 * y + 0.1 / 0.34 * v
    odds = xp.exp((v * right[0] - u * left[0] + y * (right[1] - left[1]) + math.log(0.34 / 0.26)) * 0.5)
    share = 1 / (1 + odds)
    return [a + share * (b - a) for a, b in zip(left, right, strict=True)]


def _mixture_energy(xp: Any, point: Any) -> Any:
    u, v, y = point[0] + 2, point[0] - 2, point[1]
    left, right = (0.5 * u * u - 0.4 * u * y + 0.6 * y * y) / 0.26, (0.7 * v * v + 0.2 * v * y + 0.5 * y * y) / 0.34
    return -xp.logaddexp(-(left + math.log(0.26)) / 2, -(right + math.log(0.34)) / 2)


def _regression_grad(xp: Any, x: Any) -> Parts:
    design = xp.asarray(DESIGN)
    return [x - design.T @ (1 / (1 + xp.exp(design @ x)))]


def _gaussian(d: int) -> Target:
    return Target(_heun(lambda xp, x: [x]), lambda xp, x: x @ x / 2, rows=d)


REGRESSION = "logistic-regression:d=25,n=1000"

# The paper's four, and three of high dimension. All but the last are named by verisamp's spec.
TARGETS = {
    "logcosh": Target(
        _heun(lambda xp, x: [x + 0.8 * xp.tanh(x)]), lambda xp, x: x[0] ** 2 / 2 + 0.8 * xp.logaddexp(x[0], -x[0])
    ),
    "double-well": Target(_well_drift, lambda xp, x: (x[0] ** 2 - 1) ** 2),
    "logistic": Target(_heun(lambda xp, x: [xp.tanh(0.5 * x)]), lambda xp, x: 2 * xp.logaddexp(x[0] / 2, -x[0] / 2)),
    "mixture": Target(_heun(_mixture_grad), _mixture_energy, parts=2),
    "gaussian:d=100": _gaussian(100),
    "gaussian:d=1000": _gaussian(1000),
    REGRESSION: Target(
        _heun(_regression_grad), lambda xp, x: x @ x / 2 + xp.logaddexp(0, -(DESIGN @ x)).sum(), rows=DESIGN.shape[1]
    ),
}


@cache
def our_target(name: str) -> Any:
    """verisamp's own form of one of the `TARGETS`. The regression is read from a table, as a user's would be."""
    import verisamp as vs

    if name != REGRESSION:
        return vs.target(name)
    signs = np.resize([1.0, -1.0], (len(DESIGN), 1))
    with tempfile.TemporaryDirectory() as folder:
        file, header = Path(folder, "rows.csv"), ",".join([*(f"a{k}" for k in range(DESIGN.shape[1])), "y"])
        np.savetxt(file, np.hstack([signs * DESIGN, signs > 0]), delimiter=",", header=header, comments="")
        return vs.target(f"logistic-regression:data={file},intercept=false,standardise=false")


def _loop(xp: Any, step: Callable[..., Any], rng: Any, target: Target, chains: int, steps: int) -> Parts:
    x = [xp.full((target.rows, chains), START) for _ in range(target.parts)]
    for _ in range(steps):
        x = step(rng.random(chains), *x, *(rng.standard_normal(part.shape) for part in x))
    return list(x)


def numpy_variants(target: Target, chains: int, steps: int) -> dict[str, Run]:
    """Vectorised over batches of chains, with SFC64."""
    loop = partial(_loop, np, partial(target.step, np), np.random.Generator(np.random.SFC64(0)), target)

    def run(size: int) -> Parts:
        batches = [loop(min(size, chains - first), steps) for first in range(0, chains, size)]
        return [np.hstack(part) for part in zip(*batches, strict=True)]

    return {f"batches of {floats}": partial(run, max(1, floats // target.dim)) for floats in _NUMPY_FLOATS}


def jax_variants(target: Target, chains: int, steps: int) -> dict[str, Run]:
    """One jitted scan over all steps, on JAX's default device, with each generator that this JAX has."""
    import jax

    def advance(x: Any, key: Any) -> Any:
        coin, *keys = jax.random.split(key, 1 + target.parts)
        normals = [jax.random.normal(key, (target.rows, chains)) for key in keys]
        return target.step(jax.numpy, jax.random.uniform(coin, (chains,), np.float32), *x, *normals), None

    @jax.jit
    def scan(key: Any) -> Any:
        x = (jax.numpy.full((target.rows, chains), START, np.float64),) * target.parts
        return jax.lax.scan(advance, x, jax.random.split(key, steps))[0]

    return _with_each_generator(scan)


def blackjax_variants(target: Target, chains: int, steps: int) -> dict[str, Run]:
    """Not RSLMC but BlackJAX's MALA, vectorised over the chains inside one jitted scan."""
    import blackjax
    import jax

    mala = blackjax.mala(lambda x: -target.energy(jax.numpy, x), TAU)

    def advance(states: Any, key: Any) -> Any:
        return jax.vmap(mala.step)(jax.random.split(key, chains), states)[0], None

    @jax.jit
    def scan(key: Any) -> Any:
        states = jax.vmap(mala.init)(jax.numpy.full((chains, target.dim), START, np.float64))
        return [jax.lax.scan(advance, states, jax.random.split(key, steps))[0].position.T]

    return _with_each_generator(scan, _JAX_GENERATORS[:2])  # rbg draws chain by chain under vmap


def _with_each_generator(scan: Callable[[Any], Any], names: Sequence[str] = _JAX_GENERATORS) -> dict[str, Run]:
    import jax

    def run(key: Any) -> Parts:
        with jax.enable_x64(True):
            return list(jax.block_until_ready(scan(key)))

    variants: dict[str, Run] = {}
    for name in names:
        try:
            variants[name] = partial(run, jax.random.key(0, impl=name))
        except ValueError:  # an older JAX
            continue
    return variants


def cupy_variants(target: Target, chains: int, steps: int) -> dict[str, Run]:
    """Array code, plain and under `cupy.fuse`, with both of CuPy's families of generators."""
    import cupy

    def plain(*arrays: Any) -> Any:
        return target.step(cupy, *arrays)

    def run(step: Callable[..., Any], rng: Any) -> Parts:
        x = _loop(cupy, step, rng, target, chains, steps)
        cupy.cuda.get_current_stream().synchronize()
        return x

    forms = {"plain": plain, "fused": cupy.fuse(plain)}
    generators = {"RandomState": cupy.random, "Generator": cupy.random.default_rng(0)}
    return {f"{a}, {b}": partial(run, step, rng) for a, step in forms.items() for b, rng in generators.items()}
