"""Posteriors on data."""
