"""The pytest plugin: a fixture `verisamp` that asserts claims, and options that set its defaults."""

from collections.abc import Callable
from typing import Any

import pytest

import verisamp as vs

_OPTIONS = {"seed": int, "alpha": float, "budget": float, "backend": str}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("verisamp")
    for name, kind in _OPTIONS.items():
        group.addoption(f"--verisamp-{name}", type=kind, help=f"the {name} for each use of the verisamp fixture")


@pytest.fixture
def verisamp(request: pytest.FixtureRequest) -> Callable[..., "vs.Report"]:
    """`verisamp(sampler, "kl=4")` is `vs.assert_claim`, with this run's --verisamp-* options."""
    given = {name: value for name in _OPTIONS if (value := request.config.getoption(f"verisamp_{name}")) is not None}

    def assert_claim(*args: Any, **options: Any) -> "vs.Report":
        __tracebackhide__ = True
        return vs.assert_claim(*args, **given | options)

    return assert_claim
