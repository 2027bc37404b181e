"""Uniform grids that hold a target, and are treated as periodic: the mass at their edges is negligible."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from verisamp.errors import Unsupported
from verisamp.model.law import Law, nodes_of
from verisamp.model.potential import Potential
from verisamp.model.start import Start


@dataclass(frozen=True)
class Accuracy:
    """How hard a dimension lets one try."""

    depth: float  # the first box holds all log densities within this much of the greatest
    spectrum: float  # the first grid resolves the target's Fourier modes down to this size
    order: int  # of the B-splines
    growth: float  # in nodes per axis, from one grid to the next
    max_nodes: int
    agreement: float  # the relative difference between two grids at which a number is resolved
    rounding: float  # a total variation distance below this is nil


ACCURACY = {
    1: Accuracy(depth=42, spectrum=1e-10, order=12, growth=1.5, max_nodes=2000, agreement=5e-5, rounding=1e-11),
    2: Accuracy(depth=32, spectrum=1e-7, order=8, growth=1.25, max_nodes=120_000, agreement=1e-3, rounding=1e-8),
}
_MIN_COUNT = 48


class Unresolved(Exception):
    """No trustworthy law could be had at this step size. The message says why."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Nodes are the centres of `counts` equal cells between the corners `box[0]` and `box[1]`."""

    box: np.ndarray
    counts: tuple[int, ...]
    level: int = 0

    @classmethod
    def holding(cls, U: Potential, start: Start | None = None) -> Grid:
        """The coarsest grid that resolves the target, and the starting law if there is one."""
        table, accuracy = U.table, ACCURACY[U.dim]
        box, wavenumber = table.box(accuracy.depth), np.zeros(U.dim)
        if start is not None:
            if start.variance == 0:
                raise Unsupported("a grid cannot hold a start at one point; give it a variance")
            reach = start.mean + np.array([[-1], [1]]) * math.sqrt(2 * accuracy.depth * start.variance)
            box = np.clip([np.minimum(box[0], reach[0]), np.maximum(box[1], reach[1])], *U.bounds)
            wavenumber += math.sqrt(-2 * math.log(accuracy.spectrum) / start.variance)
        if touches_wall(U):
            return cls(box, (2 * _MIN_COUNT,) * U.dim)
        wavenumber = np.maximum(wavenumber, _bandwidth(U, cls(box, (4096,) if U.dim == 1 else (320, 320))))
        counts = np.maximum((box[1] - box[0]) * wavenumber / np.pi, _MIN_COUNT)
        if counts.prod() * accuracy.growth**U.dim * 1.2 > accuracy.max_nodes:
            raise Unsupported(
                f"a uniform grid cannot resolve {U.name}: it is not smooth, or its scales differ too much"
            )
        return cls(box, _quick(counts))

    @property
    def dim(self) -> int:
        return len(self.counts)

    @property
    def size(self) -> int:
        return math.prod(self.counts)

    @property
    def accuracy(self) -> Accuracy:
        return ACCURACY[self.dim]

    @cached_property
    def spacing(self) -> np.ndarray:
        return (self.box[1] - self.box[0]) / self.counts

    @cached_property
    def axes(self) -> tuple[np.ndarray, ...]:
        return tuple(
            low + h * (np.arange(n) + 0.5) for low, h, n in zip(self.box[0], self.spacing, self.counts, strict=True)
        )

    @cached_property
    def nodes(self) -> np.ndarray:
        return nodes_of(self.axes)

    @cached_property
    def wavenumbers(self) -> np.ndarray:
        """The wave vector of each coefficient that `spectrum` gives, along the last axis."""
        frequencies = [*map(fft.fftfreq, self.counts[:-1]), fft.rfftfreq(self.counts[-1])]
        return 2 * np.pi * np.stack(np.meshgrid(*frequencies, indexing="ij"), axis=-1) / self.spacing

    def spectrum(self, mass: np.ndarray) -> np.ndarray:
        """The transform over the last axes. Any before them are a batch."""
        return fft.rfftn(mass, self.counts)

    def mass(self, spectrum: np.ndarray) -> np.ndarray:
        return fft.irfftn(spectrum, self.counts)

    def blur(self, covariance: np.ndarray) -> np.ndarray:
        """The factor on the spectrum that adds an independent centred normal."""
        return np.exp(-((self.wavenumbers @ covariance) * self.wavenumbers).sum(axis=-1) / 2)

    def law(self, logs: np.ndarray) -> Law:
        """From an unnormalised log density at the nodes."""
        mass = np.exp(logs - logs.max()).reshape(self.counts)
        return Law(self.axes, mass / mass.sum())

    def target(self, U: Potential) -> Law:
        return self.law(U.log_density(self.nodes))

    def start(self, start: Start) -> Law:
        return self.law(-((self.nodes - start.mean) ** 2).sum(axis=1) / (2 * start.variance))

    def rim(self, mass: np.ndarray) -> np.ndarray:
        """The mass in the outermost cells on each side, in the shape of `box`."""
        return np.array([[abs(np.take(mass, cells, k).sum()) for k in range(self.dim)] for cells in ([0, 1], [-2, -1])])

    def refined(self, U: Potential, spilling: np.ndarray) -> Grid:
        """A finer grid in a wider box, which is much wider on the sides where mass is `spilling`."""
        extent = self.box[1] - self.box[0]
        box = np.clip(self.box + np.where(spilling, 0.15, 0.025) * np.outer([-1, 1], extent), *U.bounds)
        growth = 1.1 if np.any(spilling) else self.accuracy.growth
        return Grid(box, _quick(growth * np.array(self.counts) * (box[1] - box[0]) / extent), self.level + 1)


def touches_wall(U: Potential) -> bool:
    """Whether there is mass right up to where U becomes infinite, so that the density is not smooth."""
    box = U.table.box(ACCURACY[U.dim].depth)
    beyond = box + 0.03 * np.outer([-1, 1], box[1] - box[0])
    centre = np.median(U.probes, axis=0)
    outside = [np.where(np.arange(U.dim) == k, corner, centre) for corner in beyond for k in range(U.dim)]
    return not np.isfinite(U.log_density(np.array(outside))).all()


def _quick(counts: np.ndarray) -> tuple[int, ...]:
    return tuple(fft.next_fast_len(math.ceil(count)) for count in counts)


def _bandwidth(U: Potential, scan: Grid) -> np.ndarray:
    """The greatest wavenumber that matters on each axis. A step's error brings in powers of the gradient."""
    force = np.nan_to_num((U.grad(scan.nodes) ** 2).sum(axis=1), posinf=0).reshape(scan.counts)
    mass = scan.target(U).mass
    sizes = np.abs(scan.spectrum(mass * (1 + force / (mass * force).sum())))
    matters = sizes > scan.accuracy.spectrum * sizes.max()
    found = np.abs(scan.wavenumbers[matters]).max(axis=0)
    return np.where(found < 0.95 * np.pi / scan.spacing, found, np.inf)
