"""Races against peers, side by side in one run. Run `python -m benchmarks --help`."""
