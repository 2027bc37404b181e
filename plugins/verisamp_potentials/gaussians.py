"""Gaussians, and a mixture of two."""

import numpy as np

import verisamp as vs

from .rotation import MAX_DENSE


def gaussian(d: int = 1, beta: float = 1.0, condition: float = 1.0, correlation: float = 0.0) -> vs.Potential:
    """A centred Gaussian with variances from 1 down to 1/condition, and correlations correlation^|i - j|."""
    vs.check_dim(d)
    if condition < 1 or not -1 < correlation < 1:
        raise vs.InputError("gaussian needs condition >= 1, and a correlation strictly between -1 and 1")
    precisions = np.geomspace(1, condition, d)
    if correlation == 0 or d == 1:
        return vs.potential(
            lambda x: np.sum(precisions * x**2) / 2,
            grad=lambda x: x if condition == 1 else precisions * x,
            dim=d,
            beta=beta,
            draws=lambda rng, count: rng.standard_normal((count, d)) / np.sqrt(beta * precisions),
            exact_flow=lambda x, t: np.exp(-t * precisions) * x,
            curvature=(1.0, float(precisions[-1])),
        )
    if d > MAX_DENSE:
        raise vs.InputError(f"a correlated gaussian needs d up to {MAX_DENSE}, not {d}")
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    variances, axes = np.linalg.eigh(correlation**lags / np.sqrt(np.outer(precisions, precisions)))
    precision = axes / variances @ axes.T
    return vs.potential(
        lambda x: x @ (precision @ x) / 2,
        grad=lambda x: precision @ x,
        dim=d,
        beta=beta,
        draws=lambda rng, count: rng.standard_normal((count, d)) @ (axes * np.sqrt(variances / beta)).T,
        exact_flow=lambda x, t: axes * np.exp(-t / variances) @ axes.T @ x,
        curvature=(1 / variances[-1], 1 / variances[0]),
    )


def mixture(beta: float = 1.0) -> vs.Potential:
    """Two Gaussians of equal weight in the plane, at (-2, 0) and (2, 0), as in the RSLMC paper."""
    means = np.array([[-2.0, 0.0], [2.0, 0.0]])
    covariances = np.array([[[0.6, 0.2], [0.2, 0.5]], [[0.5, -0.1], [-0.1, 0.7]]])
    precisions, roots = np.linalg.inv(covariances), np.linalg.cholesky(covariances)
    offsets = np.log(4 * np.pi * np.sqrt(np.linalg.det(covariances)))

    def parts(x: vs.Array) -> tuple[list[vs.Array], list[vs.Array]]:
        """Twice each component's energy, less its offset, and its pull on x."""
        pulls = [precision @ (x - mean) for mean, precision in zip(means, precisions, strict=True)]
        return [(x - mean) @ pull for mean, pull in zip(means, pulls, strict=True)], pulls

    def energy(x: vs.Array) -> vs.Array:
        return -np.logaddexp(*(-square / 2 - offset for square, offset in zip(parts(x)[0], offsets, strict=True)))

    def grad(x: vs.Array) -> vs.Array:
        (first, second), pulls = parts(x)
        return pulls[0] + (pulls[1] - pulls[0]) / (1 + np.exp((second - first) / 2 + (offsets[1] - offsets[0])))

    def draws(rng: np.random.Generator, count: int) -> np.ndarray:
        k = rng.integers(2, size=count)
        return means[k] + np.einsum("nij,nj->ni", roots[k], rng.standard_normal((count, 2)))

    return vs.potential(energy, grad=grad, dim=2, beta=beta, draws=draws if beta == 1 else None)
