"""Events a second, on one core, against a plain numba loop and pdmp-jax. Run `python -m benchmarks.pdmp`.

An event is a bounce or a refreshment; a rejected proposal is not. pdmp-jax is timed if the environment variable
PDMP_JAX_PYTHON names an interpreter that has it.
"""

import json
import math
import os
import subprocess
import sys
from collections.abc import Callable

import numba
import numpy as np

import verisamp as vs
from benchmarks.timing import markdown, race
from verisamp import specs
from verisamp.engine import open_engine
from verisamp.estimators.walk import Walk

DIM = 10
CHAINS, PLAIN_EVENTS = 1024, 10_000_000
# Each chain's time: a second or more of work in all, beside which tracing is short.
DURATIONS = {"gaussian": 20_000.0, "logcosh": 2000.0, "double-well": 2000.0}

# A script, since pdmp-jax pins a JAX of its own. Its whole loop is compiled, and its Zig-Zag never refreshes.
_PEER = f"""
import json, os, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax, jax.numpy as jnp
jax.config.update("jax_enable_x64", True)  # before pdmp_jax makes its first arrays
import pdmp_jax
grads = {{"gaussian": lambda x: x, "logcosh": lambda x: x + 0.8 * jnp.tanh(x)}}
grads["double-well"] = lambda x: 4 * x * (x * x - 1)
events, seconds = 50_000, {{}}
for target, grad in grads.items():
    samplers = {{"zigzag": pdmp_jax.ZigZag({DIM}, grad), "bps": pdmp_jax.BouncyParticle({DIM}, grad, refresh_rate=1.0)}}
    for name, sampler in samplers.items():
        run = jax.jit(lambda x: sampler.sample_skeleton(events, x, jnp.ones({DIM}), 0, verbose=False).t[-1])
        times = []
        for _ in range(4):
            began = time.process_time()
            run(jnp.linspace(-1, 1, {DIM})).block_until_ready()
            times.append(time.process_time() - began)
        seconds[name + " " + target] = min(times) / events
print(json.dumps(seconds))
"""


@numba.njit(fastmath=True)
def _arrival(a: float, b: float, exponential: float) -> float:
    """The first event at the rate max(a + b t, 0)."""
    return (math.sqrt(max(a, 0.0) ** 2 + 2 * b * exponential) - a) / b


@numba.njit(fastmath=True)
def plain_zigzag(rng: np.random.Generator, events: int) -> np.ndarray:
    x, v = rng.standard_normal(DIM), np.ones(DIM)
    for _ in range(events):
        wait, first = rng.standard_exponential(), -1
        for i in range(DIM):
            own = _arrival(v[i] * x[i], 1.0, rng.standard_exponential())
            if own < wait:
                wait, first = own, i
        for i in range(DIM):
            x[i] += wait * v[i]
        if first >= 0:
            v[first] = -v[first]
        else:
            for i in range(DIM):
                v[i] = 1.0 if rng.random() < 0.5 else -1.0
    return x


@numba.njit(fastmath=True)
def plain_bps(rng: np.random.Generator, events: int) -> np.ndarray:
    x, v = rng.standard_normal(DIM), rng.standard_normal(DIM)
    for _ in range(events):
        a = b = 0.0
        for i in range(DIM):
            a, b = a + v[i] * x[i], b + v[i] * v[i]
        bounce, refresh = _arrival(a, b, rng.standard_exponential()), rng.standard_exponential()
        a = b = 0.0
        for i in range(DIM):
            x[i] += min(bounce, refresh) * v[i]
            a, b = a + v[i] * x[i], b + x[i] * x[i]
        for i in range(DIM):
            v[i] = v[i] - 2 * a / b * x[i] if bounce < refresh else rng.standard_normal()
    return x


def _plain(loop: Callable[[np.random.Generator, int], np.ndarray]) -> Callable[[], float]:
    def run() -> float:
        loop(np.random.Generator(np.random.SFC64(0)), PLAIN_EVENTS)
        return PLAIN_EVENTS

    return run


def _ours(walk: Walk) -> Callable[[], float]:
    """Tracing is timed too. Events are counted by their stationary rate, which `mixes` verifies."""
    U, rng = walk.U, np.random.default_rng(0)
    process = walk.sampler.code.process(U)
    v = rng.standard_normal((20_000, DIM))
    v, x = np.sign(v) if process.velocity == "rademacher" else v, U.draw(rng, len(v))
    rate = process.refresh_rate + np.mean([process.turning(*row)[0] for row in zip(x, v, U.grad(x), strict=True)])

    def run() -> float:
        walk.positions(U.draw, CHAINS, 1, 0)
        return rate * CHAINS * walk.tau

    return run


def _pdmp_jax() -> dict[str, float]:
    """Seconds an event, by sampler and target, from a process of its own that is held to one core."""
    if (python := os.environ.get("PDMP_JAX_PYTHON")) is None:
        return {}
    done = subprocess.run([python, "-c", _PEER], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"pdmp-jax failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def table() -> str:
    rows, peer = [], _pdmp_jax()
    with open_engine(threads=1) as engine:
        for target, duration in DURATIONS.items():
            for name, loop in {"zigzag": plain_zigzag, "bps": plain_bps}.items():
                walk = Walk(specs.sampler(f"{name}:bound=local"), vs.target(f"{target}:d={DIM}"), duration, engine)
                seconds = race({"ours": _ours(walk)} | ({"plain": _plain(loop)} if target == "gaussian" else {}))
                cells = [name, target, f"{1e-6 / seconds['ours']:.1f}"]
                for rival in (seconds.get("plain"), peer.get(f"{name} {target}")):
                    cells += [f"{1e-6 / rival:.3g}", f"{rival / seconds['ours']:.1f}x"] if rival else ["", ""]
                rows.append(cells)
    return markdown(["Sampler", f"Target, d = {DIM}", "M events/s", "Plain numba", "Ratio", "pdmp-jax", "Ratio"], rows)


if __name__ == "__main__":
    print(table())
