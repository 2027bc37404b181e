"""Wasserstein distances. In two dimensions they are sliced: taken between projections on fixed directions."""

from collections.abc import Iterator

import numpy as np

import verisamp as vs

from .fourier import accumulated, upsampled

DIRECTIONS = 8  # at angles k pi / 8, and so including both axes
_FINE = 128


@vs.metric(power=1, sampled=True)
def w1(law: vs.Law, truth: vs.Law) -> float:
    """W1. In 2-D, the mean of W1 between the projections on the 8 directions at angles k pi/8."""
    slices = _slices(law, law.mass - truth.mass)
    return float(np.mean([np.abs(accumulated(bias, _FINE)).sum() * spacing / _FINE for spacing, bias in slices]))


@vs.metric(power=1, sampled=True)
def w2(law: vs.Law, truth: vs.Law) -> float:
    """W2. In 2-D, the root mean square of W2 between the projections on the 8 directions at angles k pi/8."""
    pairs = zip(_slices(law, law.mass - truth.mass), _slices(law, truth.mass), strict=True)
    return float(np.sqrt(np.mean([spacing**2 * _squared_shift(bias, mass) for (spacing, bias), (_, mass) in pairs])))


def _squared_shift(bias: np.ndarray, truth: np.ndarray) -> float:
    """The mean square, in cells, of the monotone map that takes the law to the truth."""
    from scipy.interpolate import CubicSpline
    from scipy.special import ndtri

    theirs = accumulated(truth, 16)
    ours = theirs + accumulated(bias, 16)
    cells = np.arange(len(theirs)) / 16
    # On the scale of normal quantiles the inverse of a distribution function is smooth, even in its tails.
    known = (theirs > 1e-13) & (theirs < 1 - 1e-13) & (theirs > np.r_[0, np.maximum.accumulate(theirs)[:-1]] + 1e-15)
    inside = (ours > theirs[known][0]) & (ours < theirs[known][-1])
    shifts = CubicSpline(ndtri(theirs[known]), cells[known])(ndtri(ours[inside])) - cells[inside]
    return float(shifts**2 @ upsampled(truth + bias, 16)[inside] / 16)


def _slices(grid: vs.Law, mass: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """The spacing and the masses of each projection. Its spectrum is a line through that of the plane."""
    if grid.dim == 1:
        yield grid.spacing[0], mass
        return
    first, second = (axis - axis.mean() for axis in grid.axes)
    for angle in np.pi * np.arange(DIRECTIONS) / DIRECTIONS:
        direction = np.array([np.cos(angle), np.sin(angle)])
        spacing = float(np.abs(direction * grid.spacing).max())
        count = 2 * int(np.abs(direction * grid.spacing) @ mass.shape / spacing / 2) + 1
        waves = -2j * np.pi * np.fft.rfftfreq(count, spacing)[:, None]
        spectrum = (np.exp(waves * direction[0] * first) @ mass * np.exp(waves * direction[1] * second)).sum(axis=1)
        yield spacing, np.fft.fftshift(np.fft.irfft(spectrum, count))
