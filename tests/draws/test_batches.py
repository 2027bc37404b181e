import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.draws import autoregressive
from verisamp.stats.batches import batch_means, block_means, effective_size


@given(st.integers(1, 300), st.integers(1, 40))
def test_blocks_are_equal_and_cover_all_but_a_few_first_rows(count, blocks):
    means = block_means(np.asarray, np.arange(count, dtype=float)[:, None], blocks=blocks).ravel()
    size = max(count // blocks, 1)
    assert np.array_equal(means, np.arange(count % size, count, size) + (size - 1) / 2)


@given(st.floats(0, 0.95), st.integers(0, 1000))
def test_the_effective_size_is_that_of_an_autoregression(rho, seed):
    series = autoregressive(seed, rho, 50_000, dim=1, chains=1)[0]
    assert 0.5 < effective_size(series) / (len(series) * (1 - rho) / (1 + rho)) < 1.5


@pytest.mark.parametrize("rho", [0, 0.9])
def test_batches_give_the_true_error_of_the_mean(rho):
    series = autoregressive(0, rho, 20_000, dim=50, chains=1)[0]
    batches = batch_means(block_means(np.asarray, series[:, None]))
    assert batches.var(axis=0, ddof=1).mean() / len(batches) == pytest.approx((1 + rho) / (1 - rho) / 20_000, rel=0.15)


def test_an_echo_at_a_late_lag_counts_as_memory():
    interleaved = autoregressive(0, 0.99, 4, dim=1, chains=400).transpose(1, 0, 2).reshape(-1, 1, 1)
    assert batch_means(interleaved) is None
