"""A sampler with an escort: the yardstick at two small steps, all three on one Brownian path.

The escort's laws extrapolate to the target, whatever the sampler does. That it stays close to the sampler only
makes their difference precise.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from verisamp.model.chain import Chain
from verisamp.model.sampler import position
from verisamp.trace import Array, Noise, Program

from .yardsticks import Increment, yardstick


class _Convoy(NamedTuple):
    """`normals` adds up the draws of the `done` escort steps since the sampler last moved."""

    own: Any
    coarse: Any
    fine: Any
    normals: Array
    done: Array


def escorted(chain: Chain, increment: Increment, substeps: int, watched: np.ndarray) -> Program:
    """A step of the program is one of the coarser escort, and the sampler moves after every `substeps` of them.

    It observes the `watched` coordinates of the sampler, the coarser escort and the finer one, as three rows.
    """
    scheme = yardstick(chain.sampler)
    coarse, fine = (Chain(scheme, chain.U, chain.tau / substeps / k) for k in (1, 2))

    def init(x: Array, noise: Noise) -> _Convoy:
        normals = noise.normal(max(chain.init.normals, fine.init.normals))
        uniforms = noise.uniform(chain.init.uniforms)
        own, first, second = (each.init(x, noise=Noise.given(normals, uniforms)) for each in (chain, coarse, fine))
        return _Convoy(own, first, second, np.zeros(chain.step.normals), 0.0)

    def step(convoy: _Convoy, noise: Noise) -> _Convoy:
        a, b = noise.normal((2, chain.step.normals))
        halfway = fine.step(convoy.fine, noise=Noise.given(increment(a)))
        moved = _Convoy(
            own=convoy.own,
            coarse=coarse.step(convoy.coarse, noise=Noise.given(increment(a + b) / math.sqrt(2))),
            fine=fine.step(halfway, noise=Noise.given(increment(b))),
            normals=convoy.normals + a + b,
            done=convoy.done + 1,
        )
        if moved.done < float(substeps):
            return moved
        draws = Noise.given(moved.normals / math.sqrt(2 * substeps), noise.uniform(chain.step.uniforms))
        return moved._replace(own=chain.step(moved.own, noise=draws), normals=0 * a, done=0.0)

    return Program(init, step, lambda convoy: np.stack([position(state)[watched] for state in convoy[:3]]))
