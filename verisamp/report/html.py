from typing import Any


def page(report: Any) -> str:
    raise NotImplementedError


def fragment(report: Any) -> str:
    raise NotImplementedError
