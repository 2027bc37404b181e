"""Races the peers, and prints the tables of docs/performance.md. Run it on an idle machine."""

import argparse
import subprocess
import sys

PARTS = "samplers", "pdmp", "paper", "growth", "commands"

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone; repeatable")
for part in parser.parse_args().only or PARTS:
    print(f"\n## {part}\n", flush=True)
    # Each has a process of its own, since some hold theirs to one core.
    if status := subprocess.run([sys.executable, "-m", f"benchmarks.{part}"]).returncode:
        sys.exit(status)
