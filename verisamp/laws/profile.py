"""A law beside its truth, in few enough numbers to keep in a report."""

from typing import Any

import numpy as np
from scipy import fft

from verisamp.model.law import Law

_POINTS = 120
_VISIBLE = 1e-3  # of the greatest density


def profile(tau: float, law: Law, truth: Law) -> dict[str, Any]:
    """The densities of the first coordinate, and their difference, where there is anything to see."""
    ours, theirs = law.marginal(0), truth.marginal(0)
    nodes = ours.axes[0][0] + ours.spacing[0] * np.arange(8 * len(ours.mass)) / 8
    density, true = (8 * fft.irfft(fft.rfft(each.density), len(nodes)) for each in (ours, theirs))
    visible = nodes[np.maximum(density, true) > _VISIBLE * true.max()]
    x = np.linspace(visible[0], visible[-1], _POINTS)
    curves = {"density": density, "truth": true, "bias": density - true}
    short = {name: [float(f"{y:.4g}") for y in np.interp(x, nodes, ys)] for name, ys in curves.items()}
    return {"tau": tau, "coordinate": "x" if law.dim == 1 else "x1", "x": x.tolist(), **short}
