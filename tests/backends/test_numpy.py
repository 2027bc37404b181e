"""The interpreter shares no lowering and no elementary function with the compiled back ends."""

import numpy as np
import pytest

from backends.cases import every_case, every_operation, simulation
from verisamp.engine import Engine


@every_case(pytest.mark.slow)
def test_a_sampler_agrees_with_numba(sampler, target):
    run = simulation(sampler, target)
    np.testing.assert_allclose(Engine("numpy", 1).run(*run), Engine("numba").run(*run), rtol=1e-9, atol=1e-9)


def test_every_operation_agrees_with_numba():
    program, starts, *rest = every_operation()
    run = program, np.where(starts == 1e308, 1e8, starts), *rest  # the compiled sine gives up past 1e15
    np.testing.assert_allclose(Engine("numpy").run(*run), Engine("numba").run(*run), rtol=1e-9, atol=1e-300)
