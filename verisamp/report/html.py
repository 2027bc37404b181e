"""Web pages with nothing outside them and no script in them.

Jinja escapes all text. A plot is an image, so nothing in it is read as part of the page.
"""

import base64
from functools import cache
from typing import Any

import jinja2

from verisamp.model.result import Result

from .figure import Figure
from .plots import figure_of, panels_of
from .report import evidence
from .terminal import number

_MAX_PLOTTED_INLINE = 6  # results; a notebook should not wait for a hundred plots


def render(template: str, document: Any, whole: bool) -> str:
    """A `whole` page, or a fragment for a notebook, whose styles touch nothing else."""
    return _environment().get_template(f"{template}.html").render(document=document, whole=whole)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, image=_image, plot=_plot, cells=evidence)
    environment.globals.update(max_plotted_inline=_MAX_PLOTTED_INLINE)
    return environment


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figure.rendered("svg")).decode()


def _plot(result: Result) -> Figure | None:
    drawings = panels_of(result)
    return figure_of(drawings) if drawings else None
