"""First-party plugins can do only what anyone's can."""

import ast
from pathlib import Path

import pytest

import verisamp as vs

PLUGINS = Path(__file__).parents[2] / "plugins"


@pytest.mark.parametrize("package", sorted(path.name for path in PLUGINS.glob("verisamp_*")))
def test_only_public_names_are_used(package):
    nodes = [node for file in (PLUGINS / package).glob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "vs"}
    assert "hookimpl" in used
    assert used <= set(vs.__all__)
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name for name in imported if name.startswith("verisamp")} <= {"verisamp", "verisamp.trace"}
