import shlex
from typing import Annotated

from typer import Argument

import verisamp as vs


def new_plugin(
    name: Annotated[str, Argument(help="The folder to make. Its name is the plugin's.", show_default=False)],
) -> None:
    """Start a package with a sampler, a target, a metric and their tests."""
    folder = vs.new_plugin(name)
    print(f"wrote {folder}; its README.md says what is where. Next:")
    print(f"  cd {shlex.quote(str(folder))} && pip install -e '.[test]' && pytest")
