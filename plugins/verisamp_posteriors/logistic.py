"""Bayesian logistic regression."""

import numpy as np

import verisamp as vs

from .design import outcomes, predictors, response_column

MAX_CELLS = 20_000_000  # rows times coefficients


def logistic_regression(
    data: str,
    response: str = "",
    features: str = "",
    prior: float = 1.0,
    intercept: bool = True,
    standardise: bool = True,
    beta: float = 1.0,
) -> vs.Potential:
    """The posterior of a logistic regression on the table `data`, with N(0, prior^2) on each coefficient.

    U(w) = sum_i log(1 + exp(-y_i a_i . w)) + |w|^2 / (2 prior^2), where y_i is -1 or 1 and a_i is row i of the
    predictors, after a 1 for the intercept. Each logistic term has a second derivative between 0 and 1/4.
    """
    if not 1e-100 < prior < 1e100:
        raise vs.InputError(f"prior is a standard deviation, and must be positive and finite, not {prior}")
    table = vs.read_table(str(data))
    column = response_column(table, response)
    signs, design = outcomes(column), predictors(table, column, features)
    if standardise:
        design = (design - design.mean(axis=0)) / design.std(axis=0)
    if intercept:
        design = np.column_stack([np.ones(len(design)), design])
    if design.size > MAX_CELLS:
        raise vs.InputError(
            f"{data} gives {len(design):,} rows of {design.shape[1]} coefficients, and the limit on their product "
            f"is {MAX_CELLS:,}; keep fewer rows, or choose columns with features="
        )
    signed, precision = signs[:, None] * design, prior**-2

    # Both go by way of exp(-|margin|), which cannot overflow, and which a step that needs both computes once.
    def value(w: vs.Array) -> vs.Array:
        margins = signed @ w
        return np.sum(np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))) + precision * (w @ w) / 2

    def grad(w: vs.Array) -> vs.Array:
        margins = signed @ w
        odds = np.exp(-np.abs(margins))
        return precision * w - (np.where(margins > 0, odds, 1) / (1 + odds)) @ signed

    curvature = precision, precision + float(np.linalg.norm(design, 2)) ** 2 / 4
    return vs.potential(value, grad=grad, dim=design.shape[1], beta=beta, curvature=curvature)
