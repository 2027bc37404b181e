import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verisamp.estimators.features import DEGREE, Features
from verisamp.stats.estimates import Estimates
from verisamp.stats.richardson import allowed_powers, annihilator, extractor
from verisamp.stats.stages import share

LADDERS = st.lists(st.floats(1.5, 3), min_size=3, max_size=3).map(
    lambda ratios: (0.5 / np.cumprod([1, *ratios])).tolist()
)
COEFFICIENTS = st.lists(st.floats(-10, 10), min_size=3, max_size=3)


@given(LADDERS, st.floats(0.5, 6), COEFFICIENTS)
def test_allowed_powers_cancel_and_a_lower_one_does_not(taus, order, coefficients):
    powers = allowed_powers(order, 3)
    weights = annihilator(taus, powers)
    assert weights @ np.power.outer(taus, powers) @ coefficients == pytest.approx(0, abs=1e-12)
    assert abs(weights @ np.power(taus, order - 0.5)) > 1e-3 * min(taus) ** (order - 0.5)


@given(LADDERS, COEFFICIENTS)
def test_a_series_is_recovered_whatever_the_weights(taus, coefficients):
    values = np.power.outer(taus, [0, 1, 2]) @ coefficients
    assert extractor(taus, [0, 1, 2], np.array(taus)) @ values == pytest.approx(coefficients, abs=1e-7)


@given(st.floats(1e-9, 0.5), st.integers(1, 100))
def test_the_levels_of_all_looks_fit_in_alpha(alpha, looks):
    assert sum(share(alpha, look) for look in range(1, looks + 1)) < alpha


@pytest.mark.parametrize(("replicates", "dim"), [(32, 1), (256, 5)])
def test_false_witnesses_are_no_commoner_than_alpha(replicates, dim):
    rng = np.random.default_rng(0)
    found = [Estimates.of(rng.normal(size=(replicates, 4, dim))).witness(0.05) is not None for _ in range(2000)]
    assert 0.02 < np.mean(found) < 0.05 + 3 * np.sqrt(0.05 / 2000)


def test_a_bias_at_the_margin_passes_no_more_often_than_alpha():
    rng = np.random.default_rng(0)
    inside = [Estimates.of(rng.normal(0.1, 1, (256, 1, 1))).bounds(0.05).max() <= 0.1 for _ in range(2000)]
    assert np.mean(inside) < 0.05 + 3 * np.sqrt(0.05 / 2000)


@given(st.integers(1, 6), st.floats(1e-6, 1e6), st.floats(-1e3, 1e3))
def test_features_are_orthonormal_in_any_units(dim, scale, shift):
    rng = np.random.default_rng(dim)
    pilot = scale * (rng.gamma(2, size=(2000, dim)) @ rng.normal(size=(dim, dim)) + shift)
    values = Features.of(pilot).function.batch(pilot)[:, :DEGREE, 0]
    np.testing.assert_allclose(values.T @ values / len(values), np.eye(DEGREE), atol=1e-6)
