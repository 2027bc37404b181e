"""Two chains on one Brownian path: one at a step tau, and another, the same or the yardstick, at tau / 2."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from verisamp.model.chain import Chain
from verisamp.model.sampler import position
from verisamp.trace import Array, Noise, Program


class _Draws(NamedTuple):
    """For the two fine steps. The uniforms end with the coarse step's."""

    normals: list[Array]
    uniforms: list[Array]


@dataclass(frozen=True, eq=False)
class Levels:
    """`translate` turns normals as the coarse chain draws them into those that the fine one draws."""

    coarse: Chain
    fine: Chain
    translate: Callable[[Array], Array] = lambda normals: normals

    def at_end(self, difference: Callable[[Array, Array], Array]) -> Program:
        """Observes the two positions a step after the program's last, averaged over the sign of that step's normals.

        A sampler that holds part of its noise back for the next step is then as close to the other as any.
        """

        def observe(state: Any) -> Array:
            pair, last = state
            ends = (self._step(pair, last._replace(normals=[sign * z for z in last.normals])) for sign in (1, -1))
            return sum(difference(*map(position, pair)) for pair in ends) / 2

        return Program(
            lambda x, noise: (self._init(x, noise), self._draws(noise)),
            lambda state, noise: (self._step(state[0], self._draws(noise)), state[1]),
            observe,
        )

    def summed(self, features: Callable[[Array], Array], burn_in: int) -> Program:
        """Observes the coarse chain's features less the fine one's, summed over the steps after the first `burn_in`.

        It averages over a twin pair, whose half steps' normals are exchanged and whose uniforms are reflected. That
        cancels the leading noise, as in Giles and Szpruch, "Antithetic multilevel Monte Carlo estimation for
        multi-dimensional SDEs without Levy area simulation".
        """

        def seen(state: Any) -> Array:
            return features(self.coarse.U.wrap(position(state)))

        def step(state: Any, noise: Noise) -> Any:
            pair, twin, steps, total = state
            draws = self._draws(noise)
            pair, twin = (
                self._step(pair, draws),
                self._step(twin, _Draws(draws.normals[::-1], [1 - u for u in draws.uniforms])),
            )
            twin = twin if self.coarse.step.uniforms else (pair[0], twin[1])
            change = sum(seen(coarse) - seen(fine) for coarse, fine in (pair, twin)) / 2
            return pair, twin, steps + 1, total + np.where(steps < float(burn_in), 0, change)

        def init(x: Array, noise: Noise) -> Any:
            pair = self._init(x, noise)
            return pair, pair, 0, np.zeros_like(features(x))

        return Program(init, step, lambda state: state[3])

    def _init(self, x: Array, noise: Noise) -> tuple[Any, ...]:
        inits = self.coarse.init, self.fine.init
        normals, uniforms = noise.normal(max(f.normals for f in inits)), noise.uniform(max(f.uniforms for f in inits))
        return tuple(init(x, noise=Noise.given(normals, uniforms)) for init in inits)

    def _draws(self, noise: Noise) -> _Draws:
        step = self.coarse.step
        uniforms = [noise.uniform(step.uniforms) for _ in range(2)]
        # The third is small when either of the two is, so that rare events happen to both chains together.
        least = np.minimum(*uniforms)
        return _Draws([noise.normal(step.normals) for _ in range(2)], [*uniforms, least * (2 - least)])

    def _step(self, pair: tuple[Any, ...], draws: _Draws) -> tuple[Any, Any]:
        coarse, fine = pair
        for z, u in zip(draws.normals, draws.uniforms, strict=False):
            fine = self.fine.step(fine, noise=Noise.given(self.translate(z), u))
        return self.coarse.step(coarse, noise=Noise.given(sum(draws.normals) / math.sqrt(2), draws.uniforms[2])), fine
