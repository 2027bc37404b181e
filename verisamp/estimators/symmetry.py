"""Whether all coordinates must have the same bias, so that each counts as a further sample of it."""

import numpy as np

from verisamp.model.chain import random_noise
from verisamp.model.sampler import position
from verisamp.trace import Function

from .walk import Walk

_FLOATS = 1 << 18


def treats_coordinates_alike(walk: Walk, pilot: np.ndarray) -> bool:
    """They must if moving each coordinate on by one leaves U as it is, and moves a chain's path in the same way.

    The path is compared on noise that is moved too, so the answer is no for a black box or a PDMP.
    """
    U, x = walk.U, pilot[: max(256, _FLOATS // walk.U.dim)]
    if U.dim == 1 or walk.sampler.black_box or (chain := walk.chain).timed or not chain.step.compilable:
        return False

    def noise(function: Function, seed: int, shift: int) -> dict[str, np.ndarray]:
        """Draws that come d at a time are taken for one a coordinate."""
        found = random_noise(function, len(x), seed)
        for law, draws in found.items():
            if draws.size and draws.shape[1] % U.dim == 0:
                found[law] = np.roll(draws.reshape(len(x), -1, U.dim), shift, axis=2).reshape(draws.shape)
        return found

    def moves(shift: int) -> np.ndarray:
        state = chain.init.batch(np.roll(x, shift, axis=1), **noise(chain.init, 0, shift))
        for seed in (1, 2, 3):
            state = chain.step.batch(state, **noise(chain.step, seed, shift))
        return np.roll(position(state), -shift, axis=1) - x

    if not np.allclose(U.value(np.roll(x, 1, axis=1)), U.value(x), rtol=1e-12, atol=1e-10):
        return False
    plain = moves(0)
    return bool(plain.any() and np.abs(moves(1) - plain).max() <= 1e-9 * plain.std())
