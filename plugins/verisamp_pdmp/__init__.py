"""Piecewise deterministic samplers."""
