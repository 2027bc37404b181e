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


def wiggly(x, U, tau, noise):
    """Its first-order error oscillates, and averages out of every low polynomial."""
    return splitting(drift=lambda x, U, tau: heun(x, U, tau) - 4 * tau**2 * np.sin(8 * x))(x, U, tau, noise)


def taylor(mixed):
    """The Ito-Taylor step of weak order 2. Without `mixed`, it drops the mixed third derivatives of U."""

    def step(x, U, tau, noise):
        spread = np.sqrt(2 * tau / U.beta)
        slope, kick = U.grad(x), spread * noise.normal(len(x))
        bends = np.stack([U.grad(x + spread * e) + U.grad(x - spread * e) - 2 * slope for e in np.eye(len(x))])
        laplacian = bends.sum(axis=0) if mixed else np.diagonal(bends)
        drag = (U.grad(x + kick) - U.grad(x - kick)) / 2
        return heun(x, U, tau) + kick - tau / 2 * drag - tau / 4 * laplacian

    return step


ito_taylor, unmixed = taylor(True), taylor(False)


def order_one_and_a_half(x, U, tau, noise):
    return splitting(drift=lambda x, U, tau: heun(x, U, tau) - 0.2 * tau**2.5 * x)(x, U, tau, noise)


def lmc_wrong_noise(x, U, tau, noise):
    return euler(x, U, tau) + 2 * tau * noise.normal(len(x))


def frozen(x, U, tau, noise):
    return x


def not_a_number(x, U, tau, noise):
    return rslmc(x, U, tau, noise) * np.nan


@dataclass(frozen=True)
class Mala:
    fault: str = "none"

    def init(self, x, U, noise):
        return {"x": x, "u": noise.uniform()} if self.fault == "reused-uniform" else {"x": x}

    def step(self, state, U, tau, noise):
        x, fault = state["x"], self.fault
        y = euler(x, U, tau) + np.sqrt(2 * tau) * (1.05 if fault == "wide-noise" else 1) * noise.normal(len(x))

        def log_proposal(start, end):
            drift = {"flipped-drift": -tau, "doubled-step": 2 * tau}.get(fault, tau)
            return -np.sum((end - start + drift * U.grad(start)) ** 2) / (4 * abs(drift))

        ratio = U.value(x) - U.value(y) + (0 if fault == "no-hastings" else log_proposal(y, x) - log_proposal(x, y))
        u = state["u"] if fault == "reused-uniform" else noise.uniform()
        return state | {"x": y} if np.log(u) < (-ratio if fault == "negated" else ratio) else state


@dataclass(frozen=True)
class Hmc:
    fault: str = "none"

    def init(self, x, U, noise):
        p = self.momentum(noise, len(x))
        return {"x": x, "p": p, "energy": U.value(x) + self.kinetic(p)}

    def mass(self, d):
        return np.eye(d) + 0.7 * (1 - np.eye(d))

    def momentum(self, noise, d):
        root = np.linalg.cholesky(self.mass(d))
        return (np.diag(np.diag(root)) if self.fault == "diagonal-root" else root) @ noise.normal(d)

    def kinetic(self, p):
        return p @ np.linalg.solve(self.mass(len(p)), p) / 2

    def step(self, state, U, tau, noise):
        x, fault = state["x"], self.fault
        kept = 0.8 if "partial" in fault else 0
        fresh = 1 - kept**2 if fault == "partial-no-root" else np.sqrt(1 - kept**2)
        first = kept * state["p"] + fresh * self.momentum(noise, len(x))
        y, p = x, first
        for _ in range(3):
            p = p - tau / 2 * U.grad(y)
            y = y + tau * np.linalg.solve(self.mass(len(x)), p)
            p = p - tau / 2 * U.grad(y)
        at_position = fault == "kinetic-at-position"
        before = state["energy"] if fault == "stale-energy" else U.value(x) + self.kinetic(x if at_position else first)
        after = U.value(y) + self.kinetic(y if at_position else p)
        if np.log(noise.uniform()) < before - after:
            return {"x": y, "p": p, "energy": after}
        return {"x": x, "p": -first, "energy": before}


@vs.black_box
@dataclass(frozen=True)
class Metropolis:
    fault: str = "none"

    def __call__(self, x, U, tau, steps, seed):
        rng = np.random.default_rng(seed)
        rows = 1 if self.fault == "shared-stream" else len(x)
        for _ in range(steps):
            y = x + np.sqrt(2 * tau) * rng.standard_normal((rows, x.shape[1]))
            while self.fault == "redraw" and (outside := np.isinf(U.value(y))).any():
                y[outside] = x[outside] + np.sqrt(2 * tau) * rng.standard_normal(x[outside].shape)
            x = np.where((np.log(rng.random(rows)) < U.value(x) - U.value(y))[:, None], y, x)
        return x


@vs.black_box
@dataclass(frozen=True)
class Langevin:
    """Schemes with their own generator. The averaged one carries hidden state from step to step."""

    scheme: str = "euler"

    def __call__(self, x, U, tau, steps, seed):
        rng, spread = np.random.default_rng(seed), np.sqrt(2 * tau)
        previous = rng.standard_normal(x.shape)
        for _ in range(steps):
            z = rng.standard_normal(x.shape)
            if self.scheme == "strang":
                x = heun(heun(x, U, tau / 2) + spread * z, U, tau / 2)
            else:
                x = euler(x, U, tau) + spread * ((z + previous) / 2 if self.scheme == "averaged" else z)
            previous = z
        return x


@vs.sampler(dynamics="kinetic")
@dataclass(frozen=True)
class FixedOrderKinetic:
    """Kinetic Langevin by an Euler step in the velocity, then one in the position."""

    friction: float = 1.0

    def init(self, x, U, noise):
        return {"x": x, "v": noise.normal(len(x))}

    def step(self, state, U, tau, noise):
        x, v = state["x"], state["v"]
        v = np.exp(-self.friction * tau) * (v - tau * U.grad(x))
        v = v + np.sqrt(-np.expm1(-2 * self.friction * tau)) * noise.normal(len(x))
        return {"x": x + tau * v, "v": v}
