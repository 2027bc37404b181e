"""Checks: each takes a `Case` to a `Finding`, or raises `Unsupported`. `kinds.py` says which does what."""
