"""The simulation that all the samplers share.

Andrieu, Durmus, Nüsken and Roussel, "Hypocoercivity of piecewise deterministic Markov process-Monte Carlo".
Events come by thinning (Lewis and Shedler, "Simulation of nonhomogeneous Poisson processes by thinning"):
one clock proposes them for all the forces and the refreshment, and one uniform draw says whose each is.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

import verisamp as vs

from .envelope import Envelope, positive_part
from .velocities import LAWS

BOUNDS = ("auto", "declared", "local")

_MEMORY = 0.5  # the share of v that an Ornstein-Uhlenbeck jump keeps
_ROUNDING = 1e-6  # the expected number of events that a step may miss before its bound counts as violated
_SHORTEST = 1e-10  # a stretch this short is crossed even without a finite bound, as at the cusp of |x|^1.5


class State(NamedTuple):
    x: vs.Array
    v: vs.Array
    t: vs.Array = 0.0
    bounces: vs.Array = 0.0
    violated: vs.Array = False  # whether a rate was ever found above its bound
    horizon: vs.Array = 1.0  # how far ahead the local bound looks


@dataclass(frozen=True)
class PDMP:
    """A sampler is a subclass that gives its `forces`, and its `flow` if they do not add up to the whole force.

    The fields are those of `vs.Process`, and `bound`: the target's "declared" curvature, or a "local" bound
    derived from the graph of its gradient. "auto" takes the local one where it is exact or none is declared.
    """

    refresh_rate: float = 1.0
    velocity: str = "gaussian"
    rate: str = "canonical"
    refreshment: str = "full"
    refresh_growth: float = 0.0
    bound: str = "auto"

    dynamics: ClassVar[str] = "pdmp"

    def __post_init__(self) -> None:
        if self.bound not in BOUNDS:
            raise vs.InputError(f"bound must be one of {', '.join(BOUNDS)}, not {self.bound!r}")
        self.declare("none")

    def forces(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        """F_1, ..., F_K: the parts of beta grad U that act by bounces. Shape (K, d), or (d,) for a diagonal."""
        raise NotImplementedError("a PDMP must give its forces")

    def flow(self, x: vs.Array, v: vs.Array, t: vs.Array, U: vs.Potential) -> tuple[vs.Array, vs.Array]:
        """The motion between events, dx/dt = v and dv/dt = -F_0, over a time t."""
        return x + t * v, v

    def process(self, U: vs.Potential) -> vs.Process:
        """What the sampler claims to simulate. `mixes` holds it to that."""
        return self.declare(partial(self.forces, U=U))

    def declare(self, forces: Any, **more: Any) -> vs.Process:
        names = "refresh_rate", "velocity", "rate", "refreshment", "refresh_growth"
        memory = _MEMORY if self.refreshment == "ou" else 0.0
        return vs.Process(forces=forces, memory=memory, **{name: getattr(self, name) for name in names}, **more)

    def slopes(self, x: vs.Array, v: vs.Array, U: vs.Potential) -> vs.Array:
        """v . F_k for each k."""
        forces = self.forces(x, U)
        return forces * v if forces.ndim == 1 else forces @ v

    def bounce(self, x: vs.Array, v: vs.Array, rung: vs.Array, U: vs.Potential) -> vs.Array:
        """v mirrored in the one force that the mask `rung` picks, if it picks any."""
        forces = self.forces(x, U)
        if forces.ndim == 1:
            return np.where(rung, -v, v)
        force = forces[0] if len(forces) == 1 else np.where(rung, 1, 0) @ forces
        return v - np.where(np.any(rung) & (force @ force > 0), 2 * (v @ force) / (force @ force), 0) * force

    def refresh_clock(self, x: vs.Array, U: vs.Potential) -> vs.Array:
        """The rate of refreshment events. Each kind of event is to damp v at the same declared rate."""
        events = {"full": 1, "ou": 1 / (1 - _MEMORY), "flips": U.dim / 2}[self.refreshment]
        return events * self.refresh_rate * self.declare("none").quickening(U.beta * U.grad(x))

    def refresh(self, v: vs.Array, noise: vs.Noise) -> vs.Array:
        if self.refreshment == "flips":
            return np.where(np.floor(len(v) * noise.uniform()) == np.arange(len(v)), -v, v)
        fresh = LAWS[self.velocity](len(v), noise)
        return fresh if self.refreshment == "full" else _MEMORY * v + np.sqrt(1 - _MEMORY**2) * fresh

    def envelope(self, state: State, U: vs.Potential) -> Envelope:
        """A bound on the total rate of bounces and refreshments along the path ahead."""
        x, v = state.x, state.v
        starts, refreshes, horizon = self.slopes(x, v, U), self.refresh_clock(x, U), np.inf
        if (local := self._local_bound(U)) is None:
            # Over coordinates or at once, the slopes grow by at most |v| |Hessian v| in all.
            growth = U.beta * np.abs(np.array(U.curvature)).max() * (v @ v)
        else:
            starts, growths = local(state.horizon, x, v)
            growth, horizon = np.sum(positive_part(growths)), np.inf if local.exact else state.horizon
            refreshes = 0 if self.refresh_growth else refreshes  # it is then among the starts
        start = starts[0] if len(starts) == 1 else np.sum(positive_part(starts))
        return Envelope(refreshes + len(starts) * vs.RATES[self.rate].at_zero, start, growth, horizon)

    @cached_property
    def _local_bounds(self) -> dict[vs.Potential, vs.Enclosure | None]:
        return {}

    def _local_bound(self, U: vs.Potential) -> vs.Enclosure | None:
        """None if the declared bound is to be used."""
        if U not in self._local_bounds:
            self._local_bounds[U] = self._choose_bound(U)
        return self._local_bounds[U]

    def _choose_bound(self, U: vs.Potential) -> vs.Enclosure | None:
        def ahead(t: vs.Array, x: vs.Array, v: vs.Array) -> vs.Array:
            x, v = self.flow(x, v, t, U)
            slopes = self.slopes(x, v, U)
            return np.append(slopes, self.refresh_clock(x, U)) if self.refresh_growth else slopes

        plain = self.process(U).straight and not self.refresh_growth
        declared = plain and self.bound != "local" and U.curvature is not None and np.isfinite(U.curvature).all()
        if self.bound != "declared" and U.graphs.grad.compilable:
            local = vs.enclose(ahead, *U.probes[:2])
            return local if local.exact or not declared else None
        if declared:
            return None
        raise vs.Unsupported(
            f"the event rate on {U.name} has no bound. A local one needs a gradient that can be traced. A declared "
            "one needs finite curvature=(m, L), a straight path and a constant refresh_rate"
        )

    def init(self, x: vs.Array, U: vs.Potential, noise: vs.Noise) -> State:
        process = self.process(U)
        if self.velocity == "rademacher" and process.forces != "coordinates" and U.dim > 1:
            raise vs.InputError("velocity=rademacher survives only the mirrors of single coordinates")
        return State(U.wrap(x), LAWS[self.velocity](U.dim, noise))

    def step(self, state: State, U: vs.Potential, tau: vs.Array, noise: vs.Noise) -> State:
        envelope = self.envelope(state, U)
        bounded = np.isfinite(envelope.start + envelope.growth)
        horizon = np.where(bounded | (state.horizon <= _SHORTEST), envelope.horizon, 0)
        to_walls = _times_to_walls(state.x, state.v, U) if U.has_walls else np.inf
        stop = _earlier(_earlier(tau - state.t, horizon), np.min(to_walls))
        wait = envelope.first_arrival(noise.exponential())
        proposed = bounded & (wait < stop)
        elapsed: vs.Array = np.where(proposed, wait, stop)
        x, v = self.flow(state.x, state.v, elapsed, U)

        rates = vs.RATES[self.rate].phi(self.slopes(x, v, U))
        totals, ceiling = np.cumsum(rates), envelope.at(elapsed)
        total = totals[-1] + self.refresh_clock(x, U)
        mark: vs.Array = np.where(proposed, noise.uniform() * ceiling, np.inf)
        bounced, accepted = mark < totals[-1], mark < total
        v = self.bounce(x, v, (totals - rates <= mark) & (mark < totals), U)
        v = np.where(accepted & ~bounced, self.refresh(v, noise), v)
        if U.has_walls:
            x, v = np.clip(x, *U.bounds), v * np.where(to_walls <= elapsed, -1, 1)

        # The local bound looks further ahead when its end is reached, and less far when it wastes a proposal.
        change = np.where(proposed, np.where(accepted, 1, 0.75), np.where(elapsed < horizon, 1, 1.5))
        looked = state.horizon * np.where(bounded, change, 0.25)
        return State(
            x=U.wrap(x),
            v=v,
            t=np.where(elapsed < tau - state.t, state.t + elapsed, tau),
            bounces=state.bounces + bounced,
            violated=state.violated | ((total - ceiling) * elapsed > _ROUNDING),
            horizon=np.where(looked < _SHORTEST, _SHORTEST, looked),
        )


def _earlier(a: vs.Array, b: vs.Array) -> vs.Array:
    return np.where(b < a, b, a)


def _times_to_walls(x: vs.Array, v: vs.Array, U: vs.Potential) -> vs.Array:
    """For each coordinate, along a straight path."""
    low, high = U.bounds
    return np.where(v == 0, np.inf, positive_part((np.where(v > 0, high, low) - x) / v))
