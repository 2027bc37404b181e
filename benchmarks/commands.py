"""Each command's time to its answer, as a whole process on all cores: with an empty kernel cache, then a warm one."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time

from .timing import markdown

COMMANDS = [
    "--help",
    "check rslmc --target logcosh",
    "check rslmc",
    "check rslmc --target mixture",
    "check rslmc --target logcosh:d=100 --claim kl=4 --claim w1=2",
    "check rslmc --target logcosh:d=50 --claim contracts",
    "check mala --claim invariant",
    "check zigzag",
    "law rslmc --target logcosh --tau 1,0.5,0.25,0.125,0.0625",
    "bounds rslmc --target double-well",
    "tune rslmc --target logcosh --tolerance w1=1e-3",
    "compare rslmc lmc strang --target logcosh",
    "reproduce",
    "check",
]


def seconds(command: str, folder: str) -> float:
    """It runs in `folder`, which also holds its kernel cache."""
    words, began = [sys.executable, "-m", "verisamp", *shlex.split(command)], time.perf_counter()
    subprocess.run(words, cwd=folder, env=os.environ | {"VERISAMP_CACHE": folder}, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    rows = []
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            cold = seconds(command, folder)
            warm = statistics.median(seconds(command, folder) for _ in range(3 if cold < 10 else 1))
        rows.append([f"`verisamp {command}`", f"{cold:.2f}", f"{warm:.2f}"])
    print(markdown(["Command", "Cold, s", "Warm, s"], rows))


if __name__ == "__main__":
    main()
