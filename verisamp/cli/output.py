"""What every command prints around its work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any

from verisamp.files import require_writable


@contextmanager
def working(*files: str | None) -> Iterator[Callable[[str, float], None]]:
    """Vets the output files, then gives a progress callback, which draws a bar if there is a terminal.

    Whatever users' code prints goes to standard error, so that standard output holds only the result.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    for file in files:
        if file not in (None, "-"):
            require_writable(str(file))
    columns = SpinnerColumn(), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with redirect_stdout(sys.stderr), bar:
        task = bar.add_task("", total=1)
        yield lambda activity, fraction: bar.update(task, description=activity, completed=fraction)


def illustrating(
    json: str | None, html: str | None, plot: str | None
) -> AbstractContextManager[Callable[[str, float], None]]:
    """As `working`, for a command that can write a page and a plot too."""
    if plot is not None:
        from verisamp.report.figure import format_of

        format_of(plot)
    return working(json, html)


def show(document: Any, json: str | None, html: str | None = None, plot: str | None = None) -> None:
    """Print a command's result, and write the files that are asked for."""
    from rich.console import Console

    if json is not None:
        document.save(json)
    if html is not None:
        document.save_html(html)
    if plot is not None:
        document.plot().save(plot)
    stream = sys.stderr if json == "-" else sys.stdout
    if stream.isatty():
        Console(file=stream).print(document)
    else:
        print(
            str(document).encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8"), file=stream
        )
