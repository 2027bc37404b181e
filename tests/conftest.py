import subprocess
import sys

import pytest
from hypothesis import settings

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
