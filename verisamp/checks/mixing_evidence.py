"""What one look at a sampler's paths says about its mixing: measurements beside what the theory expects."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from verisamp.estimators.autocorrelation import Autocorrelations
from verisamp.estimators.clocks import Rates
from verisamp.estimators.observables import CONSERVABLE
from verisamp.stats.jackknife import Estimate
from verisamp.theory.correlations import Curve
from verisamp.theory.process import Process

_CONSERVED = 1e-9  # one less an autocorrelation that is 1 but for rounding
_MOVED = 1e-3  # one less the autocorrelation of x, once the paths have gone far enough to change anything
_RARE = 5  # about half the mean square of what one event adds to a measurement, on that measurement's scale
_HEADROOM = 1.6  # a margin must hold the reach and the estimate's own error, which is seldom over 0.6 of that
_SLOWEST = 0.25  # a refreshment below this share of the target's frequency is judged on that scale


@dataclass(frozen=True)
class Theory:
    """What is known beforehand. `bound` holds alpha, A and iact_bound, or else `caveat` says why not.

    A measurement refutes a value only if it is off by more than the share `allowance` of its margin.
    """

    process: Process | None
    exact: bool  # whether the sampler simulates its process without an error of the step
    margin: float
    allowance: float
    curves: dict[str, Curve] = field(default_factory=dict)
    bounce_rate: float | None = None
    bound: dict[str, Any] = field(default_factory=dict)
    caveat: str = ""


@dataclass(frozen=True)
class Measurement:
    """`value` is to lie within `margin` of `exact`, and to be no larger than `bound`.

    Any one measurement can fail a claim, so `radius` allows for their number. A pass needs all of them, and is
    wrong only if the one that is really outside seems inside: `reach` is the shorter radius that rules that out.
    """

    quantity: str
    of: str
    value: float
    radius: float
    reach: float
    margin: float
    exact: float | None = None
    bound: float | None = None
    t: float | None = None

    @property
    def label(self) -> str:
        return f"the {self.quantity} of {self.of}" + ("" if self.t is None else f" at t = {self.t:g}")

    @property
    def defect(self) -> float:
        """How far it is from the exact value or above the bound."""
        above = 0.0 if self.bound is None else max(abs(self.value) - self.bound, 0.0)
        return above if self.exact is None else abs(self.value - self.exact)

    @property
    def settled(self) -> bool:
        return self.defect <= (1 - self.uncertainty) * self.margin

    @property
    def uncertainty(self) -> float:
        """As a share of the margin. A bound alone is hundreds of times too loose to be worth confirming."""
        return 0.0 if self.exact is None else self.reach / self.margin

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.radius, self.value + self.radius

    def row(self) -> dict[str, Any]:
        where = {"quantity": self.quantity, "observable": self.of} | ({} if self.t is None else {"t": self.t})
        return where | {"estimate": self.value, "interval": self.interval, "exact": self.exact, "bound": self.bound}

    def __str__(self) -> str:
        wanted = f"cannot exceed {self.bound or 0:.3g}" if self.exact is None else f"should be {self.exact:.3g}"
        return f"{self.label} is {self.value:.3g} ± {self.radius:.2g}, and {wanted}"


@dataclass(frozen=True, eq=False)
class Evidence:
    """All its intervals hold at once, except with probability `alpha`."""

    theory: Theory
    seen: Autocorrelations
    rates: Rates | None
    alpha: float

    @property
    def _each(self) -> float:
        """A quarter each for the curves, the IACTs, the clocks and what is conserved."""
        return self.alpha / 4

    def _reach(self, estimate: Estimate) -> np.ndarray:
        return estimate.radius(2 * self.alpha)

    def _spread(self, estimate: Estimate, count: int, weight: float, bias: float = 0.0) -> tuple[float, float]:
        """The `radius` and the `reach` of one among `count` numbers, in which a chain has about this `weight`.

        Events that are too rare to have been seen leave no trace in a standard error. As in Bernstein's
        inequality, the radius has a term for them.
        """
        radius = estimate.radius(self._each, count) + _RARE * weight * math.log(count / self._each)
        return float(radius) + bias, float(self._reach(estimate)) + bias

    @cached_property
    def measurements(self) -> list[Measurement]:
        return [*self.clocks, *self.correlations]

    @cached_property
    def clocks(self) -> list[Measurement]:
        return list(self._rates())

    @cached_property
    def correlations(self) -> list[Measurement]:
        return [*self._times(), *self._curves()]

    def _curves(self) -> Iterator[Measurement]:
        seen, theory, bound = self.seen, self.theory, self.theory.bound
        count = len(seen.curves) * len(seen.lags)
        for name, curve in seen.curves.items():
            if name in theory.curves or name in seen.iacts:
                for k, t in enumerate(seen.times.tolist()):
                    value, spread = float(curve.value[k]), self._spread(curve.pick(k), count, 1 / seen.chains)
                    exact = float(self._exact[name][seen.lags[k]]) if name in self._exact else None
                    limit = bound["A"] * math.exp(-bound["alpha"] * t) if bound else None
                    yield Measurement("autocorrelation", name, value, *spread, theory.margin, exact, limit, t)

    @cached_property
    def _exact(self) -> dict[str, np.ndarray]:
        return {
            name: curve.on_grid(self.seen.spacing, self.seen.lags[-1]) for name, curve in self.theory.curves.items()
        }

    @cached_property
    def _truncations(self) -> dict[str, float]:
        """The relative bias that the finite horizon gives to each IACT that is known."""
        iacts = {name: self.theory.curves[name].iact for name in self._exact.keys() & self.seen.iacts.keys()}
        known = {name: iact for name, iact in iacts.items() if iact < math.inf}
        return {name: abs(self.seen.expected_iact(self._exact[name]) / iact - 1) for name, iact in known.items()}

    @cached_property
    def cut_short(self) -> bool:
        """Whether it will take longer paths, and not more of them, to settle the claim."""
        margin = self.theory.margin
        return self.seen.lingers(margin / 4) or max(self._truncations.values(), default=0) > margin / 4

    def _times(self) -> Iterator[Measurement]:
        """An IACT sums many correlations, and has twice their margin. Its radius includes the horizon's bias."""
        for name, iact in self.seen.iacts.items():
            value, exact = float(iact.value), self.theory.curves[name].iact if name in self._truncations else None
            scale, bias = (exact, self._truncations[name] * exact) if exact else (abs(value), 0.0)
            spread = self._spread(iact, len(self.seen.iacts), scale / self.seen.chains, bias)
            margin = 2 * self.theory.margin * scale
            yield Measurement("IACT", name, value, *spread, margin, exact, self.theory.bound.get("iact_bound"))

    def _rates(self) -> Iterator[Measurement]:
        if self.rates is None or (process := self.theory.process) is None:
            return
        stretches, refresh, speed, bounces, surplus = self.rates
        scale = max(process.refresh_rate, _SLOWEST / (2 * self.seen.spacing))
        rows = [("damping rate", "the velocity", refresh, refresh, process.refresh_rate, scale)]
        rows += [("mean square", "a velocity", speed, speed, process.m2, process.m2)]
        if bounces is not None and surplus is not None and process.forces != "none":
            known = self.theory.bounce_rate
            exact = known or float(bounces.value - surplus.value)
            rows += [("rate", "bounces", bounces, bounces if known else surplus, exact, max(exact, scale))]
        for quantity, of, estimate, difference, exact, scale in rows:
            spread = self._spread(difference, len(rows), scale / _SLOWEST / stretches)
            yield Measurement(quantity, of, float(estimate.value), *spread, self.theory.margin * scale, exact)

    @property
    def finite(self) -> bool:
        return all(math.isfinite(m.value + m.radius) for m in self.measurements)

    @cached_property
    def refuted(self) -> list[Measurement]:
        """The rates come first, since they name a cause."""
        return [m for m in self.measurements if m.defect > m.radius + self.theory.allowance * m.margin]

    def conserved(self, dim: int) -> str | None:
        """A quantity that no path changed. Mere slowness could never prove that a process does not mix."""
        process, seen = self.theory.process, self.seen
        if (moved := 1 - seen.curves["x"].value.min()) < _MOVED:
            return None if moved else "x"
        if process and 0 < process.refresh_rate * seen.chains * seen.horizon < -math.log(self._each):
            return None
        # On a line, the speed only sets the pace along the path.
        for name in CONSERVABLE[dim == 1 :]:
            # The process that is declared conserves its Hamiltonian then, whatever an integrator loses.
            a_priori = name == "the Hamiltonian" and process and process.forces == "none" and not process.refresh_rate
            if name in seen.curves and seen.curves[name].value.min() > 1 - (0.1 if a_priori else _CONSERVED):
                return name
        return None

    @cached_property
    def memory(self) -> tuple[str, float]:
        """The observable that may still be most correlated with its start late on, and a bound on how much."""
        tops = {name: np.max(np.abs(e.value) + self._reach(e)) for name, e in self.seen.late().items()}
        name = max(tops, key=tops.__getitem__)
        return name, float(tops[name])

    @property
    def decorrelated(self) -> bool:
        return self.memory[1] <= self.theory.margin and all(m.settled for m in self.correlations)

    @property
    def timed(self) -> bool:
        return all(m.settled for m in self.clocks)

    @property
    def settled(self) -> bool:
        return self.finite and self.decorrelated and self.timed and not self.refuted

    @property
    def shortfalls(self) -> tuple[float, float]:
        """How many times more chains should settle the correlations, and the clocks, if they are right."""
        late = [np.max(self._reach(e)) / self.theory.margin for e in self.seen.late().values()]
        correlations, clocks = ([m.uncertainty for m in ms] for ms in (self.correlations, self.clocks))
        return (_HEADROOM * max(correlations + late)) ** 2, (_HEADROOM * max(clocks, default=0)) ** 2

    @property
    def doubt(self) -> str:
        """What stands most in the way of a PASS."""
        name, memory = self.memory
        if not self.finite:
            return "some chains ended at NaN or infinity"
        if memory > self.theory.margin and not self.refuted:
            late = self.seen.horizon / 2
            return f"{name} may still have an autocorrelation of {min(memory, 1):.2g} after t = {late:g}"
        return str((self.refuted or [m for m in self.measurements if not m.settled])[0])

    @property
    def slack(self) -> float:
        """The bound on the IACT, over the longest that was measured."""
        return float(self.theory.bound["iact_bound"] / max(iact.value for iact in self.seen.iacts.values()))
