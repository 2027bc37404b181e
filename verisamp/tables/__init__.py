"""Reads tables and draws."""
