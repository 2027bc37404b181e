import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from verisamp.stats.jackknife import jackknife

samples = st.builds(
    lambda seed, n: np.random.default_rng(seed).exponential(size=(n, 2)), st.integers(0, 2**32), st.integers(3, 300)
)


def ratio(means):
    return means[:, 0] / means[:, 1]


@given(samples)
def test_for_a_mean_it_gives_the_usual_standard_error(rows):
    estimate = jackknife(lambda means: means, rows)
    assert estimate.value == pytest.approx(rows.mean(axis=0))
    assert estimate.error == pytest.approx(stats.sem(rows))
    assert np.all(estimate.skew * stats.skew(rows) >= 0)


@given(samples, st.floats(0.01, 100), st.floats(-100, 100))
def test_it_follows_a_change_of_units_and_ignores_the_order(rows, scale, shift):
    plain, moved = jackknife(ratio, rows), jackknife(lambda means: shift - scale * ratio(means), rows[::-1])
    assert moved.value == pytest.approx(shift - scale * plain.value, abs=1e-9)
    assert moved.radius(0.01) == pytest.approx(scale * plain.radius(0.01), rel=1e-5)


@given(samples)
def test_intervals_widen_with_confidence_and_with_comparisons(rows):
    estimate = jackknife(ratio, rows)
    assert estimate.error < estimate.radius(0.05) < estimate.radius(0.01) < estimate.radius(0.01, comparisons=3)


def test_a_constant_has_no_error():
    assert jackknife(ratio, np.ones((8, 2))).radius(0.01) == 0


def test_far_in_the_tail_a_skewed_mean_needs_the_correction():
    """Means of 256 gamma replicates with skewness 4, about that of a few chains' products of squares."""
    trials, alpha = 40_000, 0.001
    estimate = jackknife(lambda means: means, np.random.default_rng(0).gamma(0.25, 4, size=(256, trials)))
    corrected, student = (np.sum(np.abs(e.value - 1) > e.radius(alpha)) for e in (estimate, estimate._replace(skew=0)))
    assert corrected <= stats.binom.ppf(0.999, trials, alpha) < student
