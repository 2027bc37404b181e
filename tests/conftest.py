import subprocess
import sys
import types
from importlib import metadata

import pytest
from hypothesis import settings

pytest_plugins = ["pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its status and output."""
    from verisamp.cli import main

    def run(*args):
        with pytest.raises(SystemExit) as stopped:
            main([str(arg) for arg in args])
        return subprocess.CompletedProcess([sys.executable, *args], stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def plugins(monkeypatch):
    """Installs plugins for one test, each from its hooks or from a function that loads it."""
    from verisamp import hookimpl, registry

    points = list(metadata.entry_points(group="verisamp"))

    def install(name="extra", load=None, **hooks):
        plugin = types.ModuleType(name)
        vars(plugin).update({hook: hookimpl(function) for hook, function in hooks.items()})
        points.append(types.SimpleNamespace(name=name, value=name, dist=None, load=load or (lambda: plugin)))
        registry.registry.cache_clear()

    monkeypatch.setattr(registry, "metadata", types.SimpleNamespace(entry_points=lambda group: points))
    yield install
    registry.registry.cache_clear()
