"""Band-limited interpolation. An absolute value has kinks, so it is summed over many more points than the nodes."""

import numpy as np


def upsampled(values: np.ndarray, factor: int) -> np.ndarray:
    """The values at `factor` times as many points along each axis, starting at the first node."""
    for axis, count in enumerate(values.shape):
        spectrum = np.fft.rfft(values, axis=axis)
        if count % 2 == 0:  # the highest mode is shared between two signs of frequency on the finer grid
            np.moveaxis(spectrum, axis, 0)[-1] /= 2
        values = factor * np.fft.irfft(spectrum, factor * count, axis=axis)
    return values


def accumulated(mass: np.ndarray, factor: int) -> np.ndarray:
    """The mass to the left of each point that `upsampled` gives, in one dimension."""
    spectrum, count = np.fft.rfft(mass), len(mass)
    periodic = np.fft.irfft(np.r_[0, spectrum[1:] / (2j * np.pi * np.arange(1, len(spectrum)) / count)], count)
    return upsampled(periodic - periodic[0], factor) + mass.sum() * np.arange(factor * count) / (factor * count)
