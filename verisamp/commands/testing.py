"""Assertions for test suites: of a claim, and of a plugin's conformance."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from verisamp import specs
from verisamp.checks.kinds import kind_of
from verisamp.engine import Engine, generator
from verisamp.errors import InputError, Unsupported, VerisampWarning
from verisamp.estimators.walk import Walk
from verisamp.model.law import Law
from verisamp.model.metric import Metric
from verisamp.model.potential import Potential
from verisamp.registry import Entry, registry, unknown
from verisamp.report.report import Report

from .check import check


def assert_claim(sampler: Any, claims: Any = None, target: Any = None, **options: Any) -> Report:
    """Raise AssertionError, with the witness and the replay command, unless the claims pass. See `check`."""
    __tracebackhide__ = True
    report = check(sampler, target, claims, **options)
    if not report.passed:
        raise AssertionError("\n".join([report.headline, "", str(report), *report.errors]))
    return report


def assert_conforms(plugin: str) -> None:
    """Raise AssertionError unless all that an installed plugin, named as its entry point is, keeps its contract."""
    __tracebackhide__ = True
    with warnings.catch_warnings(action="ignore", category=VerisampWarning):
        problems = list(_problems(plugin))
    if problems:
        raise AssertionError("\n- ".join([f"the plugin {plugin} does not conform:", *problems]))


def _problems(plugin: str) -> Iterator[str]:
    found = registry()
    shelves = [
        (found.samplers, _try_sampler),
        (found.potentials, _try_target),
        (found.metrics, _try_metric),
        (found.backends, _try_backend),
    ]
    if plugin not in found.plugins:
        yield unknown("plugin", plugin, found.plugins)
    yield from (problem.message for problem in found.problems if plugin in problem.plugins)
    for shelf, attempt in shelves:
        for entry in shelf:
            try:
                if entry.plugin == plugin:
                    yield from (f"the {shelf.what} {entry.name} {problem}" for problem in attempt(entry))
            except Unsupported:
                continue
            except InputError as error:
                yield f"the {shelf.what} {entry.name}: {error}"


def _run(sampler: str, U: Potential, backend: str, seed: int = 0) -> np.ndarray:
    return Walk(specs.sampler(sampler), U, 0.01, Engine(backend)).positions(U.draw, 64, 3, seed)


def _try_sampler(entry: Entry[Any]) -> Iterator[str]:
    for claim in specs.sampler(entry.name).claims:
        kind_of(claim)
    for U in map(specs.target, ("U=x^2/2+cos(x)", "U=x1^2+x2^2+x1*x2:beta=2")):
        ends = _run(entry.name, U, "numpy")
        if not np.isfinite(ends).all():
            yield f"returns NaN or infinity on {U.name}"
        elif not np.allclose(ends, _run(entry.name, U, "numba"), rtol=1e-7, atol=1e-9):
            yield f"gives other numbers on {U.name} when run again with the same seed"
        elif np.array_equal(
            ends, Walk(specs.sampler(entry.name), U, 0.01, Engine("numpy")).positions(U.draw, 64, 0, 0)
        ):
            yield f"does not move on {U.name}"


def _try_target(entry: Entry[Any]) -> Iterator[str]:
    """Making a target checks its gradient and that it can be normalised. Draws must satisfy Stein's identity."""
    if not isinstance(entry.item, Potential) and specs.needs_parameters(entry.item):
        return
    U = specs.target(entry.name)
    if U.draws is not None and U.support is None:
        x = U.draw(generator("conformance"), 20_000)
        y = np.tanh((x - np.median(x, axis=0)) / (scale := np.median(np.abs(x - np.median(x, axis=0)), axis=0)))
        residuals = np.hstack([U.grad(x), (1 - y * y) / scale - U.beta * y * U.grad(x)])
        if np.any(np.abs(residuals.mean(axis=0)) > 6 * residuals.std(axis=0) / np.sqrt(len(x))):
            yield "gives draws that do not follow its own density"


def _try_metric(entry: Entry[Metric]) -> Iterator[str]:
    metric = entry.item
    for dim in (1, 2):
        axes = (np.linspace(-9, 9, 64),) * dim
        x = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        weights = [np.exp(-(x**2).sum(axis=-1) / 2 + tilt * np.tanh(x + 0.5).sum(axis=-1)) for tilt in (0, 1e-3, 2e-3)]
        truth, *others = (Law(axes, mass / mass.sum()) for mass in weights)
        none, near, far = (metric(law, truth) for law in (truth, *others))
        if not abs(none) <= 1e-6 * near + 1e-12:
            yield f"is {none:g}, not 0, for a law and itself in {dim}-D"
        elif near > 0 and abs(np.log2(far / near) - metric.power) > 0.1:
            yield f"declares the power {metric.power:g}, but has {np.log2(far / near):.2f} in {dim}-D"


def _try_backend(entry: Entry[Any]) -> Iterator[str]:
    U = specs.target("U=x1^2+x2^2+x1*x2")
    for sampler in (other.name for other in registry().samplers if other.first_party):
        if not specs.sampler(sampler).black_box and not np.allclose(
            _run(sampler, U, entry.name), _run(sampler, U, "numpy")
        ):
            yield f"differs from numpy for {sampler}"
