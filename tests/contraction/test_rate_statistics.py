import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from verisamp.stats.rates import RUNG_RATIO, Limit, Rung, decay_rate, settles_outside, sustained_rate
from verisamp.stats.stages import critical

TIMES = np.array([1.0, 2.0, 3.0])


def rungs(limit, size, order, noise=0.0):
    """Four rungs whose excess is `limit + size * tau^order`."""
    unit = Rung(1, 1, 0.5, 0.5, 0).unit
    taus = [RUNG_RATIO**-k for k in range(4)]
    return [Rung(tau, 1, 0.5 - unit * (limit + size * tau**order), 0.5, noise * unit) for tau in taus]


@given(st.floats(0.1, 3), st.floats(0.01, 0.5), st.integers(0, 2**32))
def test_a_rates_interval_covers_as_often_as_it_says(rate, noise, seed):
    rng, z = np.random.default_rng(seed), critical(0.05, 64)
    before = 1 + noise * rng.standard_normal((200, 64))
    after = math.exp(-rate) * before + noise * rng.standard_normal((200, 64))
    found = [decay_rate(*pair, 1, z) for pair in zip(before, after, strict=True)]
    assert sum(not low <= rate <= high for _, low, high in found) <= 27  # of 200 at 5%: passed with odds of 1e-6


def test_no_signal_gives_no_rate():
    _, low, high = decay_rate(*np.random.default_rng(0).standard_normal((2, 256)), 1, 4)
    assert (low, high) == (-math.inf, math.inf)


@given(st.floats(0.1, 2), st.floats(-0.5, 3), st.floats(0.7, 5))
def test_a_faster_mode_widens_the_interval_to_hold_the_slowest(rate, weight, lead):
    curve = np.exp(-rate * TIMES) * (1 + weight * np.exp(-(1 + lead) * TIMES))
    _, low, high = sustained_rate(np.tile(curve, (8, 1)), TIMES, 4)
    assert low - 1e-12 <= rate <= high + 1e-12


@given(st.floats(-0.9, 2), st.floats(-1, 1), st.floats(0.5, 3), st.floats(0, 0.05))
def test_the_limit_is_bracketed_at_any_order_from_a_half(limit, size, order, noise):
    ladder = rungs(limit, size, order, noise)
    low, high = Limit(*ladder[-2:]).interval
    assert low - 1e-12 <= limit <= high + 1e-12
    assert not (abs(limit) < 0.05 - 1e-9 and settles_outside(ladder, 0.05))
    assert not (abs(limit) > 0.05 + 1e-9 and Limit(*ladder[-2:]).inside(0.05))


def test_only_a_settled_ladder_fails():
    assert settles_outside(rungs(-0.5, 0.1, 1), 0.05)
    assert not settles_outside(rungs(-0.5, 0.1, 1)[:2], 0.05)
    assert not settles_outside(rungs(-1, 1e-4, -1), 0.05)  # a sampler that is only beginning to accept
