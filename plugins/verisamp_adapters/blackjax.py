"""BlackJAX's samplers, in float64, with the exact gradient in place of a stochastic one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import verisamp as vs

from .extras import library

_CHUNK = 1024  # chains in each call, so that JAX compiles once

Kernel = tuple[Callable[[Any], Any], Callable[[Any, Any], Any], Callable[[Any], Any]]  # init, step, position


class _Adapter(ABC):
    @abstractmethod
    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel: ...

    def __call__(self, x0: np.ndarray, U: vs.Potential, tau: float, steps: int, seed: int) -> np.ndarray:
        library("blackjax")
        import jax

        chunks = np.pad(x0, [(0, -len(x0) % _CHUNK), (0, 0)], "edge").reshape(-1, _CHUNK, U.dim)
        with jax.enable_x64(True):
            ends = [_compiled(self, U)(chunk, tau, steps, seed, k) for k, chunk in enumerate(chunks)]
            return np.concatenate(ends)[: len(x0)]


@lru_cache(maxsize=16)
def _compiled(adapter: _Adapter, U: vs.Potential) -> Any:
    import jax

    def run(starts: Any, tau: Any, steps: Any, seed: Any, chunk: Any) -> Any:
        init, step, position = adapter.kernel(library("blackjax"), lambda x: -U.beta * U.jax(x), tau, U.dim)

        def chain(key: Any, x: Any) -> Any:
            return position(
                jax.lax.fori_loop(0, steps, lambda k, state: step(jax.random.fold_in(key, k), state), init(x))
            )

        return jax.vmap(chain)(jax.random.split(jax.random.fold_in(jax.random.key(seed), chunk), _CHUNK), starts)

    return jax.jit(run)


def _mcmc(algorithm: Any) -> Kernel:
    return algorithm.init, lambda key, state: algorithm.step(key, state)[0], lambda state: state.position


def _stochastic_gradient(
    make: Callable[..., Any], log_density: Callable[[Any], Any], tau: Any, **options: Any
) -> Kernel:
    import jax

    algorithm = make(lambda x, minibatch: jax.grad(log_density)(x), **options)
    return algorithm.init, lambda key, x: algorithm.step(key, x, None, tau), lambda x: x


@vs.black_box(name="blackjax.mala", claims=["invariant"])
@dataclass(frozen=True)
class MALA(_Adapter):
    """BlackJAX's MALA, with step size tau."""

    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel:
        return _mcmc(blackjax.mala(log_density, tau))


@vs.black_box(name="blackjax.hmc", claims=["invariant"])
@dataclass(frozen=True)
class HMC(_Adapter):
    """BlackJAX's HMC, with unit mass and `leaps` steps of size tau."""

    leaps: int = 3

    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel:
        return _mcmc(blackjax.hmc(log_density, tau, np.ones(dim), self.leaps))


@vs.black_box(name="blackjax.nuts", claims=["invariant"])
@dataclass(frozen=True)
class NUTS(_Adapter):
    """BlackJAX's NUTS, with unit mass and step size tau."""

    doublings: int = 6

    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel:
        return _mcmc(blackjax.nuts(log_density, tau, np.ones(dim), max_num_doublings=self.doublings))


@vs.black_box(name="blackjax.sgld", claims=["weak=1"])
@dataclass(frozen=True)
class SGLD(_Adapter):
    """BlackJAX's stochastic gradient Langevin dynamics, with step size tau."""

    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel:
        return _stochastic_gradient(blackjax.sgld, log_density, tau)


@vs.black_box(name="blackjax.sghmc", claims=["weak=1"])
@dataclass(frozen=True)
class SGHMC(_Adapter):
    """BlackJAX's stochastic gradient HMC, with `leaps` inner steps of size tau."""

    leaps: int = 10

    def kernel(self, blackjax: Any, log_density: Callable[[Any], Any], tau: Any, dim: int) -> Kernel:
        return _stochastic_gradient(blackjax.sghmc, log_density, tau, num_integration_steps=self.leaps)


SAMPLERS = [MALA, HMC, NUTS, SGLD, SGHMC]
