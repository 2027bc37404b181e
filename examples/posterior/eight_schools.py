"""A posterior in JAX: the eight schools of Rubin, "Estimation in parallel randomized experiments", not centred."""

import jax.numpy as jnp
import numpy as np
from jax.scipy.stats import norm

import verisamp as vs

# NumPy arrays keep their 64 bits, whatever JAX's mode is when this file is read.
effects = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
errors = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


@vs.potential(dim=10, log_density=True)
def posterior(theta):
    """The mean effect, the log of the schools' spread, and each school's standardised offset."""
    mean, log_spread, offsets = theta[0], theta[1], theta[2:]
    prior = norm.logpdf(mean, 0, 5) + norm.logpdf(log_spread, 1, 0.5) + jnp.sum(norm.logpdf(offsets))
    return prior + jnp.sum(norm.logpdf(effects, mean + jnp.exp(log_spread) * offsets, errors))
