"""Linear combinations of values at several step sizes that pick out, or cancel, powers of the step."""

import itertools
import math
from collections.abc import Sequence

import numpy as np


def allowed_powers(order: float, count: int) -> list[float]:
    """The first powers that a bias of this order may hold: the order itself, then the whole numbers above it."""
    return [order, *itertools.islice(itertools.count(math.floor(order) + 1), count - 1)]


def annihilator(taus: Sequence[float], powers: Sequence[float]) -> np.ndarray:
    """Weights, of absolute sum 1, that cancel these powers of tau. There must be one more step than powers."""
    weights, ratios = np.eye(len(taus)), np.asarray(taus) / max(taus)
    for power in powers:
        left = weights @ ratios**power
        weights = weights[1:] * left[:-1, None] - weights[:-1] * left[1:, None]
        weights /= np.abs(weights).sum(axis=1, keepdims=True)
    return weights[0]


def extractor(taus: Sequence[float], powers: Sequence[float], errors: np.ndarray | None = None) -> np.ndarray:
    """Row k gives the coefficient of tau^powers[k] in a least-squares fit to values with these standard errors."""
    top, scales = max(taus), np.ones(len(taus)) if errors is None else errors.min() / errors
    design = (np.asarray(taus)[:, None] / top) ** np.asarray(powers) * scales[:, None]
    return np.linalg.pinv(design) * scales / top ** np.asarray(powers)[:, None]


def slopes(taus: Sequence[float], values: Sequence[float]) -> np.ndarray:
    """The local orders between neighbouring steps."""
    with np.errstate(all="ignore"):
        return np.diff(np.log(values)) / np.diff(np.log(taus))
