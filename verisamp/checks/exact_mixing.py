"""Which autocorrelations and bounce rates are known exactly, for a declared process on a target."""

import numpy as np

from verisamp.model.potential import Potential
from verisamp.theory import correlations
from verisamp.theory.correlations import Curve
from verisamp.theory.process import Process

_MAX_AXES = 100  # of different widths, each of which needs a matrix exponential for the energy's curve


def exact_curves(process: Process, U: Potential) -> dict[str, Curve]:
    """By the name of the observable."""
    if process.refresh_growth:
        return {}
    curves = {}
    if process.straight and process.velocity == "gaussian":  # mirrors keep the speed, on any target
        curves["|v|^2"] = Curve.decay(process.quadratic_damping)
    if (gaussian := U.quadratic) is None:
        return curves
    frequencies = _frequencies(process, U)
    if len(frequencies) == 1 and process.forces in ("none", "gradient"):  # central forces keep the spin
        curves["the spin"] = Curve.decay(process.refresh_rate)

    one_speed = process.velocity == "rademacher" or (process.velocity == "sphere" and U.dim == 1)
    by_coordinate = (process.forces == "coordinates" and gaussian.axes is None) or (process.straight and U.dim == 1)
    used = frequencies if len(frequencies) <= _MAX_AXES else frequencies[:1]
    if process.forces == "none":
        axes = [correlations.hamiltonian(w, process.refresh_rate, process.quadratic_damping) for w in used]
    elif one_speed and by_coordinate and process.rate == "canonical":
        axes = [correlations.zigzag(w, process.refresh_rate) for w in used]
    else:
        return curves
    curves["x"], curves["x^2"] = axes[0]
    if len(used) == len(frequencies):
        curves["U"] = Curve.mean([square for _, square in axes])
    return curves


def exact_bounce_rate(process: Process, U: Potential) -> float | None:
    if U.quadratic is None or len(frequencies := _frequencies(process, U)) > 1:
        return None
    if not process.straight or process.rate != "canonical":
        return None
    return correlations.bounce_rate(str(process.forces), process.velocity, frequencies[0], U.dim)


def _frequencies(process: Process, U: Potential) -> np.ndarray:
    """The speed over the width of each axis of a Gaussian, the widest first; just one if they are all alike."""
    assert U.quadratic is not None
    frequencies = np.sort(np.sqrt(process.m2 * U.beta * U.quadratic.curvatures))
    return frequencies[:1] if frequencies[-1] < frequencies[0] * (1 + 1e-9) else frequencies
