"""One fixed rotation for each dimension."""

import numpy as np

import verisamp as vs

MAX_DENSE = 5000


def rotation(d: int) -> np.ndarray:
    """An orthogonal matrix that mixes all coordinates: a turn by one radian in 2-D, and a dense one above."""
    if not 2 <= d <= MAX_DENSE:
        raise vs.InputError(f"a rotated target needs d from 2 to {MAX_DENSE}, not {d}")
    if d == 2:
        return np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])
    k = np.arange(d) + 0.5
    return np.sqrt(2 / d) * np.cos(np.pi / d * np.outer(k, k))  # the discrete cosine transform of type IV
