"""The built-in targets."""

from collections.abc import Callable

import verisamp as vs

from .gaussians import gaussian, mixture
from .products import double_well, logcosh, logistic, power, skewed, torus, truncated
from .radial import radial


@vs.hookimpl
def verisamp_potentials() -> list[Callable[..., vs.Potential]]:
    return [logcosh, double_well, logistic, mixture, gaussian, skewed, truncated, power, radial, torus]
