import importlib
from typing import Any

import verisamp as vs


def library(name: str) -> Any:
    """The module of that name, which verisamp's extra of the same name installs."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise vs.InputError(
            f"{name} is not installed; install verisamp's extra, as in pip install '.[{name}]'"
        ) from None
