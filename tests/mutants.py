"""Samplers as users write them in a file: right ones, and ones with the faults that libraries have shipped."""

from dataclasses import dataclass

import numpy as np

import verisamp as vs


def heun(x, U, tau):
    return x - tau / 2 * (U.grad(x) + U.grad(x - tau * U.grad(x)))


def euler(x, U, tau):
    return x - tau * U.grad(x)


def splitting(p=0.5, drift=heun):
    def step(x, U, tau, noise):
        kick = np.sqrt(2 * tau / U.beta) * noise.normal(len(x))
        if noise.coin(p):
            return drift(x, U, tau) + kick
        return drift(x + kick, U, tau)

    return step


rslmc, coin_45, coin_499, coin_stuck = (splitting(p) for p in (0.5, 0.45, 0.499, 1.0))
euler_drift = splitting(drift=euler)
