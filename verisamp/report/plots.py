"""The evidence behind each result, drawn from its `points` and `details` alone, so that JSON suffices."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from verisamp.model.result import Result

from .figure import GREY, Figure, curve, label, literal, panels, positive, slopes

Points = Sequence[Mapping[str, Any]]
Panel = Callable[[Axes], None]

_DECAY_BOUNDS = {"exact": "exact rate", "gap": "the diffusion's gap", "eberle": "Eberle's bound"}


def panels_of(result: Result, titled: bool = False) -> list[Panel]:
    """Each kind of plot is chosen by the keys that it needs."""
    about = f"{result.sampler} on {result.target}, {result.claim}: " * titled
    found: list[Panel] = []
    if points := [p for p in _having(result.points, "tau", "value") if p["value"] > 0]:
        found.append(partial(_order, result, points, about))
    if law := result.details.get("law"):
        found.append(partial(draw_law, law, about))
    if points := _having(result.points, "tau", "bias"):
        found.append(partial(_invariance if "steps" in points[0] else _bias, result, points, about))
    for tau, points in _grouped(_having(result.points, "tau", "t", "memory"), "tau").items():
        found.append(partial(_decay, points, f"{about}decay at tau = {tau:.3g}"))
    if points := _having(result.points, "observable", "t", "estimate", "interval"):
        found.append(partial(_correlations, points, about))
    return found


def figure_of(drawings: Sequence[Panel]) -> Figure:
    if not drawings:
        return figure_of([partial(label, title="", x="", y="")])
    figure, axes = panels(len(drawings))
    for draw, each in zip(drawings, axes, strict=True):
        draw(each)
    return figure


def draw_distances(points: Points, names: Sequence[str], about: str, axes: Axes) -> None:
    for name in names:
        curve(axes, _column(points, "tau"), _column(points, name), name)
    label(axes, f"{about}error against the step", "step size tau", "distance from the truth")


def draw_law(law: Mapping[str, Any], about: str, axes: Axes) -> None:
    """`law` is as `laws.profile` gives it. The difference is magnified, since it is often too small to see."""
    x, density, truth = (np.array(law[key], float) for key in ("x", "density", "truth"))
    axes.fill_between(x, truth, color="0.85", label="truth")
    axes.plot(x, density, label="the sampler's law")
    if (gap := np.abs(bias := np.array(law["bias"], float)).max()) > 1e-9 * truth.max():
        gain = 10.0 ** max(np.floor(np.log10(truth.max() / 2 / gap)), 0)
        axes.plot(x, gain * bias, linewidth=1, label="difference" + f" times {gain:g}" * bool(gain > 1))
    axes.set_ylim(top=1.45 * max(truth.max(), density.max()))  # room for the legend
    label(axes, f"{about}law at tau = {law['tau']:.3g}", law["coordinate"], "density")


def _order(result: Result, points: Points, about: str, axes: Axes) -> None:
    claimed = result.expected or 1.0
    other = round(2 * result.estimate) / 2 if result.estimate is not None else claimed
    taus, values = _column(points, "tau"), _column(points, "value")
    curve(axes, taus, values, "measured")
    slopes(axes, taus, values, [claimed, claimed / 2 if other == claimed else other])
    label(axes, f"{about}error against the step", "step size tau", f"{result.claim.partition('=')[0]} error")


def _bias(result: Result, points: Points, about: str, axes: Axes) -> None:
    taus, sizes = _column(points, "tau"), np.abs(_column(points, "bias"))
    curve(axes, taus, sizes, "measured")
    slopes(axes, taus, sizes, [1, 2])
    noisy, noise = positive(taus, 3 * _column(points, "error"))
    if len(noise) and axes.has_data():
        bottom = min(axes.get_ylim()[0], noise.min() / 2)
        axes.fill_between(noisy, bottom, noise, color="0.88", zorder=0, label="within three standard errors")
    label(axes, f"{about}bias against the step", "step size tau", "bias, in standard deviations")


def _invariance(result: Result, points: Points, about: str, axes: Axes) -> None:
    points = sorted(points, key=lambda point: (point["tau"], point["steps"]))
    for tau, rows in _grouped(points, "tau").items():
        places, errors = [*map(points.index, rows)], np.nan_to_num(2 * _column(rows, "error"))
        axes.errorbar(places, _column(rows, "bias"), errors, fmt="o", ms=4, capsize=2, label=f"tau = {tau:.3g}")
    axes.set_xticks(range(len(points)), [str(point["steps"]) for point in points])
    if result.margin:
        axes.axhspan(-result.margin, result.margin, color="0.9", zorder=0, label="margin")
    label(axes, f"{about}the worst feature, ± 2 errors", "steps from the target", "bias, in standard deviations")


def _decay(points: Points, title: str, axes: Axes) -> None:
    t = _column(points, "t")
    for key, name, marker in (("memory", "memory of the start", "o"), ("distance", "distance within pairs", "x")):
        values, errors = _column(points, key), np.nan_to_num(2 * _column(points, f"{key}_error"))
        if (seen := values > errors).any():
            axes.errorbar(t[seen], values[seen], errors[seen], fmt=marker, ms=5, capsize=2, label=name)
    for (key, name), style in zip(_DECAY_BOUNDS.items(), ("-", "--", ":"), strict=True):
        if np.any(_column(points, key) > 0):
            axes.plot(t, _column(points, key), style, color=GREY, linewidth=1, label=name)
    if axes.has_data():
        axes.set_yscale("log")
    label(axes, title, "time", "share of the starting difference")


def _correlations(points: Points, about: str, axes: Axes) -> None:
    for k, (name, rows) in enumerate(_grouped(points, "observable").items()):
        t, (low, high) = _column(rows, "t"), np.array([row["interval"] for row in rows], float).T
        axes.fill_between(t, low, high, color=f"C{k}", alpha=0.2, linewidth=0)
        axes.plot(t, _column(rows, "estimate"), "o", color=f"C{k}", ms=3, label=literal(name, 32))
        if _having(rows, "exact"):
            axes.plot(t, _column(rows, "exact"), color=f"C{k}", linewidth=1)
    if _having(points, "exact"):
        axes.plot([], [], color=GREY, linewidth=1, label="exact")
    if bounded := sorted(_having(points, "bound"), key=lambda point: point["t"]):
        axes.plot(_column(bounded, "t"), _column(bounded, "bound"), ":", color=GREY, label="hypocoercivity bound")
    label(axes, f"{about}decay of correlations", "time", "autocorrelation")


def _having(points: Points, *keys: str) -> list[Mapping[str, Any]]:
    return [point for point in points if all(point.get(key) is not None for key in keys)]


def _column(points: Points, key: str) -> np.ndarray:
    """NaN stands for whatever JSON would hold as null."""
    values = np.array([point.get(key) for point in points], float)
    return np.where(np.isfinite(values), values, np.nan)


def _grouped(points: Points, key: str) -> dict[Any, list[Mapping[str, Any]]]:
    return {value: [p for p in points if p[key] == value] for value in dict.fromkeys(p[key] for p in points)}
