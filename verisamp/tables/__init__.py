"""Reads the files that people bring: tables of data, and draws made elsewhere."""

from .table import Column, Table, read_table

__all__ = ["Column", "Table", "read_table"]
