"""The command line. Each module parses and prints for one command, and imports the rest only when it runs."""

import sys
import warnings
from typing import Any

import typer

from verisamp import __version__
from verisamp.errors import InputError, Unsupported, VerisampWarning

from . import bounds, check, compare, law, listing, new_plugin, reproduce, sample, starts, tune

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(check.check)
app.command()(law.law)
app.command()(sample.sample)
app.command()(bounds.bounds)
app.command()(starts.starts)
app.command()(tune.tune)
app.command()(compare.compare)
app.command()(reproduce.reproduce)
app.command()(new_plugin.new_plugin)
app.command("list")(listing.listing)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"verisamp {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """Does this sampler do what it claims?

    Exit status: 0 all passed; 1 a claim failed; 2 bad input, or a plugin raised; 3 nothing failed, but a
    check was inconclusive or none applied.
    """


def main(args: list[str] | None = None) -> None:
    shown: set[str] = set()

    def show_once(message: Any, *where: Any, **more: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", VerisampWarning)
        warnings.showwarning = show_once
        try:
            app(args, prog_name="verisamp")
        except (InputError, Unsupported, MemoryError) as error:
            print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
            sys.exit(3 if isinstance(error, Unsupported) else 2)
