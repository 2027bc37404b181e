"""A posterior in plain NumPy: a cell nucleus's radius, regressed on its texture and concavity."""

from pathlib import Path

import numpy as np

import verisamp as vs

table = vs.read_table(Path(__file__).with_name("breast_cancer.csv"))


def standardised(name):
    values = table[name].numbers()
    return (values - values.mean()) / values.std()


radius = standardised("mean_radius")
design = np.column_stack([np.ones_like(radius), standardised("mean_texture"), standardised("mean_concavity")])


@vs.potential(dim=4, log_density=True)
def posterior(theta):
    """Three coefficients and the log of the noise's standard deviation, each with the prior N(0, 1)."""
    weights, log_noise = theta[:3], theta[3]
    residuals = (radius - design @ weights) * np.exp(-log_noise)
    return -np.sum(residuals**2) / 2 - len(radius) * log_noise - np.sum(theta**2) / 2
