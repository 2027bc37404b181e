"""The defect of a step: how much it changes the features' means, from draws of the target.

For a chain whose position is its whole state, the stationary bias has the order of the defect divided by
the mobility. With the same draws and noise at every step size, each chain's defect is a smooth function of
sqrt(tau), so its series can be read off with noise of order 1, however small the steps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verisamp.engine import Seed, Starts
from verisamp.model.chain import Chain
from verisamp.trace import Array, Noise, Program

from .motion import Motion
from .yardsticks import Increment, yardstick

Coins = list[tuple[float, np.ndarray]]  # each outcome's probability, and uniforms that give it


@dataclass(frozen=True, eq=False)
class Defect:
    """With an `increment`, the yardstick's defect on the same noise is subtracted: it is of third order.

    `coins` lists the outcomes of a step's uniforms, if they are only tossed as coins.
    """

    motion: Motion
    increment: Increment | None
    coins: Callable[[Chain], Coins | None]

    def replicates(self, tau: float, starts: Starts, chains: int, seed: Seed) -> np.ndarray:
        walk, features = self.motion.walk(tau), self.motion.features
        if walk.sampler.black_box:
            # The second step is measured, since a first one is often special.
            one, two = (walk.tally(lambda _, end: features(end), starts, chains, steps, seed) for steps in (1, 2))
            return two.replicates - one.replicates
        coins = self.coins(walk.chain)
        variants = 2 * (2 if coins is None else len(coins))
        return walk.engine.tally(self._program(walk.chain, coins), starts, chains, variants, seed).replicates

    def _program(self, chain: Chain, coins: Coins | None) -> Program:
        """Averages over the normals' two signs, and over the coins' outcomes or else two shifts of the uniforms."""
        features, move, increment = self.motion.features, chain.move, self.increment
        reference = None if increment is None else Chain(yardstick(chain.sampler), chain.U, chain.tau).move
        shifts = coins or [(0.5, np.full(move.uniforms, shift)) for shift in (0.0, 0.5)]
        table = np.array([[weight / 2, *shift] for weight, shift in shifts for _ in range(2)])

        def init(x: Array, noise: Noise) -> dict[str, Array]:
            z, u = noise.normal(move.normals), np.zeros(move.uniforms) if coins else noise.uniform(move.uniforms)
            return {"x": x, "z": z, "u": u, "turn": 0, "sum": np.zeros_like(features(x))}

        def step(state: dict[str, Array], _: Noise) -> dict[str, Array]:
            x, z, u, turn = (state[name] for name in ("x", "z", "u", "turn"))
            row = (turn == np.arange(len(table))) @ table
            compared = x if reference is None or increment is None else reference(x, noise=Noise.given(increment(z)))
            change = features(move(x, noise=Noise.given(z, (u + row[1:]) % 1))) - features(compared)
            return {"x": x, "z": -z, "u": u, "turn": turn + 1, "sum": state["sum"] + row[0] * change}

        return Program(init, step, lambda state: state["sum"])
