"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

SAMPLER_HELP = "A name such as rslmc or rslmc:flow=rk4, or path/file.py::name."
TARGET_HELP = "A name such as logcosh or gaussian:d=100, path/file.py::name, or a formula such as U=x^2/2+cos(x)."

Sampler = Annotated[str, Argument(help=SAMPLER_HELP, show_default=False)]
Target = Annotated[str, Option(metavar="SPEC", help=TARGET_HELP)]
Start = Annotated[
    str | None, Option(metavar="MEAN,VAR", help="The normal law that each coordinate starts from. [default: 1,0.25]")
]
Seed = Annotated[int, Option(help="The same seed gives the same numbers on any number of threads or workers.")]
Backend = Annotated[str, Option(metavar="NAME", help="numba, cupy, numpy, or a plugin's.")]
Threads = Annotated[int | None, Option(help="Threads to run chains on. [default: all cores]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]
Json = Annotated[str | None, Option(metavar="FILE", help="Write JSON there; - is standard output.")]
Html = Annotated[str | None, Option(metavar="FILE", help="Write a self-contained page with plots there.")]
Plot = Annotated[str | None, Option(metavar="FILE", help="Write the plot there, as .svg, .png or .pdf.")]
Method = Annotated[str, Option(metavar="auto|exact|sampled", help="Quadrature, or simulation.")]
Miss = Annotated[float, Option(help="The greatest chance that any of a sampler's sampled bounds is too low.")]
SearchBudget = Annotated[float, Option(metavar="SECONDS", help="No sampler starts a trial past this time.")]
