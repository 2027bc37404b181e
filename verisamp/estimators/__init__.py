"""Quantities measured on simulated chains, with their sampling errors. No verdicts are given here."""
