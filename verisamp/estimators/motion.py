"""How a sampler moves: how far in a step, how that scales with tau, and how soon it forgets its start."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from verisamp.errors import Unsupported
from verisamp.model.sampler import Sampler

from .features import MAX_DENSE, Features
from .population import Population
from .symmetry import treats_coordinates_alike
from .walk import Walk

MAX_LAG = 1 << 16


class NotFinite(Exception):
    """Chains that began at draws from the target ended at NaN or infinity. The message says how many."""


@dataclass(frozen=True, eq=False)
class Motion:
    """Short runs from the population's pilot. They choose steps and lengths, and are never evidence of a bias."""

    sampler: Sampler
    population: Population
    features: Features
    seed: object
    _alike: dict[float, bool] = field(default_factory=dict)

    def walk(self, tau: float) -> Walk:
        return Walk(self.sampler, self.population.U, tau, self.population.engine)

    def trial(self, tau: float, steps: int = 1, chains: int = 1024) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends."""
        walk, pilot = self.walk(tau), self.population.pilot
        starts = pilot[: max(min(chains, len(pilot)) // walk.walkers, 1) * walk.walkers]
        ends = walk.positions(starts, len(starts), steps, (self.seed, "trial"))
        if (lost := ~np.isfinite(ends).all(axis=1)).any():
            kind = "NaN" if np.isnan(ends).any() else "infinity"
            raise NotFinite(
                f"{self.sampler.name} returns {kind} for {lost.sum()} of {len(lost)} chains at tau = {tau:.3g}"
            )
        return starts, ends

    def pooled(self, replicates: np.ndarray, tau: float) -> np.ndarray:
        """The mean over the last axis, the coordinates, if all must have the same bias at this step size."""
        if tau not in self._alike:
            self._alike[tau] = treats_coordinates_alike(self.walk(tau), self.population.pilot)
        return replicates.mean(axis=-1, keepdims=True) if self._alike[tau] else replicates

    def mobility(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Half the mean square change of each feature: 1 minus its autocorrelation, for a chain that is right."""
        return ((self.features.function.batch(ends) - self.features.function.batch(starts)) ** 2).mean(axis=0) / 2

    def lag(
        self, tau: float, correlation: float, chains: int, go_on: Callable[[], bool], signed: bool = False
    ) -> int | None:
        """Steps after which no feature keeps more than this correlation with its start; None if out of reach."""
        steps = 1
        while steps <= MAX_LAG and go_on():
            before, after = (self.features.function.batch(x) for x in self.trial(tau, steps, chains))
            before, after = before - before.mean(axis=0), after - after.mean(axis=0)
            found = (before * after).mean(axis=0) / (before.std(axis=0) * after.std(axis=0) + 1e-300)
            chance = math.sqrt(2 * math.log(found.size) / len(before))  # the greatest of so many errors
            if (
                worst := float((found if signed else np.abs(found)).max()) - chance * (1 - correlation**2) / 2
            ) <= correlation:
                return steps
            # Aim where exponential decay would get there, but grow by at least a third and at most four times.
            steps = math.ceil(steps * np.clip(math.log(correlation) / math.log(min(worst, 0.999)), 4 / 3, 4))
        return None

    def moves(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """On a torus, the shortest way round."""
        U = self.population.U
        middle = np.mean(U.bounds, axis=0) if U.periodic else 0.0
        return U.wrap(middle + (ends - starts)) - middle

    def jump(self, starts: np.ndarray, ends: np.ndarray) -> float:
        """Half the mean square step in the target's stiffest direction: tau times the curvature, for a diffusion."""
        U, whiten = self.population.U, self.features.whiten
        moves = whiten(self.moves(starts, ends).T)
        slopes = np.nan_to_num(U.beta * U.grad(self.population.pilot), posinf=0, neginf=0).T
        whitening = self.features.whitening
        slopes = np.linalg.solve(whitening.T, slopes) if whitening.ndim == 2 else slopes / whitening[:, None]
        # The Fisher information measures stiffness; the identity, once whitened, stands in for it between walls.
        if U.dim > MAX_DENSE:
            return float(((moves**2).mean(axis=1) * ((slopes**2).mean(axis=1) + 1) / 4).max())
        stiffness = (slopes @ slopes.T / slopes.shape[1] + np.eye(U.dim)) / 2
        return float(np.linalg.eigvals(stiffness @ (moves @ moves.T / moves.shape[1])).real.max() / 2)

    def pace(self) -> Pace:
        rate = self.population.fastest
        small = 2.0 ** math.floor(math.log2(min(1 / rate, rate**-0.5) / 512))
        starts, ends = self.trial(small, chains=1 << 14)
        near, far = self.jump(starts, ends), self.jump(*self.trial(4 * small, chains=1 << 14))
        if near == 0:
            raise Unsupported(f"{self.sampler.name} does not move")
        power = math.log(max(far, 1e-300) / near, 4)
        if abs(power - round(power)) > 0.15 or round(power) not in (1, 2):
            return Pace(None, 1 / rate, rejects=True)
        unit = small * near ** (-1 / round(power))
        stays = any((np.equal(*self.trial(unit * share, chains=4096))).all(axis=1).any() for share in (1 / 16, 1 / 2))
        one, eight = ((self.moves(starts, x) ** 2).mean(axis=0) for x in (ends, self.trial(small, 8, 1 << 14)[1]))
        persistent = bool(abs(np.mean(eight / one.clip(1e-300)) / 8 - 1) > 0.1)
        single = bool(np.array_equal(ends, ends.astype(np.float32)))
        return Pace(round(power), unit, stays, persistent, single)


@dataclass(frozen=True)
class Pace:
    """At small steps the jump is (tau / unit)^power: `power` is 1 for a diffusion, and 2 for motion in straight lines.

    It is None if steps do not shrink with tau in either way. A `persistent` sampler's steps are correlated, so
    it must carry more state than its position.
    """

    power: int | None
    unit: float
    rejects: bool = False
    persistent: bool = False
    single_precision: bool = False
