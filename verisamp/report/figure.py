"""Matplotlib figures that need no display and no global state, and in which users' text stays text."""

from __future__ import annotations

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from verisamp.errors import InputError
from verisamp.files import PathLike, atomic, require_writable

FORMATS = ("svg", "png", "pdf")
GREY = "0.45"
_PANEL = 4.2, 3.2  # inches


class Figure(matplotlib.figure.Figure):
    """It shows in a notebook without pyplot."""

    def save(self, path: PathLike) -> None:
        """Write SVG, PNG or PDF, as the name ends, atomically. The same figure gives the same bytes."""
        picture = self.rendered(format_of(path))
        with atomic(path) as stream:
            stream.write(picture)

    def rendered(self, kind: str) -> bytes:
        stream, undated = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "verisamp"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(stream, format=kind, dpi=150, metadata=undated)
        return stream.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")


def format_of(path: PathLike) -> str:
    require_writable(path)
    if (kind := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"cannot write {path}: the name of a plot must end in .svg, .png or .pdf")
    return kind


def panels(count: int, columns: int = 3) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(_PANEL[0] * columns, _PANEL[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(which="both", labelsize=8)
        each.grid(color="0.92")
    return figure, axes


def literal(text: str, width: int = 48) -> str:
    """Text that Matplotlib draws as it stands, on at most three lines. It would typeset $, and hide a leading _."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    wrapped = "\n".join(textwrap.wrap(printable, width, max_lines=3, placeholder=" ..."))
    return " " * wrapped.startswith("_") + wrapped.replace("$", r"\$")


def label(axes: Axes, title: str, x: str, y: str) -> None:
    """The last touch to a panel: its words, and a legend for what has a label."""
    axes.set_title(literal(title), fontsize=10)
    axes.set_xlabel(literal(x), fontsize=9)
    axes.set_ylabel(literal(y, 40), fontsize=9)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=8, frameon=False)
    if not axes.has_data():
        axes.text(0.5, 0.5, "nothing to draw", ha="center", color=GREY, transform=axes.transAxes)
    elif axes.get_xscale() == "log" and np.divide(*axes.get_xlim()) > 0.015:
        # Over so few decades, Matplotlib's own labels run into each other.
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")


def positive(x: Iterable[Any], y: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that logarithmic axes can show, in the order of x. None stands for a missing number."""
    pairs = np.array([list(x), list(y)], float)
    pairs = pairs[:, (np.isfinite(pairs) & (pairs > 0)).all(axis=0)]
    return pairs[0, np.argsort(pairs[0])], pairs[1, np.argsort(pairs[0])]


def curve(axes: Axes, x: Iterable[Any], y: Iterable[Any], name: str, style: str = "o-", **more: Any) -> None:
    """A line on log-log axes, if there is anything to draw."""
    xs, ys = positive(x, y)
    if len(xs):
        axes.loglog(xs, ys, style, label=literal(name, 32), markersize=4, **more)


def slopes(axes: Axes, x: Iterable[Any], y: Iterable[Any], orders: Sequence[float]) -> None:
    """A line for each power of the step, from a little below the curve's finest point."""
    xs, ys = positive(x, y)
    if len(xs) > 1:
        for order, style in zip(orders, ("--", ":", "-."), strict=False):
            with np.errstate(over="ignore"):
                line = np.minimum(ys[0] / 2 * (xs[[0, -1]] / xs[0]) ** order, 1e300)
            axes.loglog(xs[[0, -1]], line, style, color=GREY, linewidth=1, label=f"slope {order:g}")
