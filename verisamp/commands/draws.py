from typing import Any

from verisamp.checks.case import Settings
from verisamp.engine import Engine
from verisamp.model.result import Result


def check_draws(
    draws: Any, before: Any, after: Any, targets: list[Any], settings: Settings, engine: Engine
) -> list[Result]:
    raise NotImplementedError
