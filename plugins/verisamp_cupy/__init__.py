"""The `cupy` back end."""
