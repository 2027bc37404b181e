"""The laws of the velocity, each with E v_i^2 = 1."""

import math

import numpy as np

import verisamp as vs

_BITS = 32  # signs taken from the binary digits of one uniform draw


def gaussian(d: int, noise: vs.Noise) -> vs.Array:
    return noise.normal(d)


def sphere(d: int, noise: vs.Noise) -> vs.Array:
    z = noise.normal(d)
    return z * np.sqrt(d / (z @ z))


def rademacher(d: int, noise: vs.Noise) -> vs.Array:
    words = math.ceil(d / _BITS)
    shifted = noise.uniform(words)[np.arange(d) // _BITS] * 2.0 ** (np.arange(d) % _BITS)
    return np.where(shifted - np.floor(shifted) < 0.5, -1, 1)


LAWS = {law.__name__: law for law in (gaussian, sphere, rademacher)}
