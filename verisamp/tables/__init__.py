"""Reads the files that people bring: tables of data, and draws made elsewhere."""
