import numpy as np
import pytest

import mutants
import verisamp as vs

ROTATED = "logcosh:d=3,rotated=true"


def verdicts(*args, **options):
    return {result.verdict.value for result in vs.check(*args, **options)}


@pytest.mark.parametrize(
    "target", ["logcosh", "double-well", "logistic", "skewed:beta=3", "U=x^2/2+cos(x)", "U=(x/50)^4"]
)
def test_rslmc_has_its_orders(target):
    kl, w1 = vs.check("rslmc", target, ["kl=4", "w1=2"])
    assert (kl.verdict, w1.verdict) == ("pass", "pass")
    assert kl.interval[0] < 4 < kl.interval[1] < 4.2
    assert w1.interval[0] < 2 < w1.interval[1] < 2.2


@pytest.mark.slow
def test_rslmc_on_the_mixture():
    assert verdicts("rslmc", "mixture", ["kl=4", "w1=2"]) == {"pass"}


def test_rslmc_at_a_finite_time():
    assert verdicts("rslmc", ["logcosh", "double-well"], ["kl=4@1", "w1=2@1"]) == {"pass"}


def test_the_constant_is_the_true_one():
    """RSLMC's variance on a Gaussian is 1 + tau^2 / 2, so KL is tau^4 / 16."""
    (result,) = vs.check("rslmc", "gaussian", "kl=4")
    assert result.details["constant"] == pytest.approx(1 / 16, rel=0.02)


FIRST_ORDER = ["lmc", "lie-trotter", mutants.euler_drift, mutants.coin_45, mutants.coin_499, mutants.coin_stuck]


@pytest.mark.parametrize("method", ["exact", "sampled"])
@pytest.mark.parametrize("sampler", FIRST_ORDER)
def test_first_order_schemes_by_either_method(sampler, method):
    too_high, right = vs.check(sampler, "logcosh", ["kl=4", "kl=2"], method=method)
    assert (too_high.verdict, too_high.estimate, right.verdict) == ("fail", 2, "pass")
    assert "first-order term" in too_high.reason


@pytest.mark.parametrize("method", ["exact", "sampled"])
@pytest.mark.parametrize(
    "sampler", ["rslmc", "strang", "strang:first=noise", "randomized-midpoint", mutants.ito_taylor]
)
def test_second_order_schemes_by_either_method(sampler, method):
    assert verdicts(sampler, "skewed", ["kl=4", "w1=2"], method=method) == {"pass"}


@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_orders_between_and_above(method):
    assert verdicts("rslmc", "skewed", "weak=3", method=method) == {"fail"}
    too_high, right = vs.check(mutants.order_one_and_a_half, "skewed", ["weak=2", "weak=1.5"], method=method)
    assert (too_high.verdict, too_high.estimate, right.verdict) == ("fail", 1.5, "pass")


def test_a_flattering_slope_is_no_verdict():
    """At the paper's steps this coin beats the fair one."""
    assert "pass" not in verdicts(mutants.coin_45, "logcosh", "kl=4", tau=[1, 0.5, 0.25, 0.125, 0.0625])


def test_fine_detail_in_the_target_is_not_a_low_order():
    assert "fail" not in verdicts("rslmc", "U=x^2/2+0.001*cos(20*x)", "kl=4")


def test_mala_is_exact_and_a_slight_error_in_it_is_not():
    results = list(vs.check("mala", ["logcosh", "double-well", "truncated"], ["kl=4", "w1=10"]))
    assert all(result.passed and result.details["exact"] for result in results)
    assert "pass" not in verdicts(mutants.Mala("wide-noise"), "logcosh", "kl=2", method="exact")


def half_line(x, U, tau, noise):
    """Reversible, but it never crosses 0."""
    y = x + np.sqrt(2 * tau) * noise.normal(1)
    return y if x * y > 0 and U.value(y) - U.value(x) < noise.exponential() else x


def rare_reset(x, U, tau, noise):
    return 0 * x if 0.3 < noise.uniform() < 0.3001 else mutants.rslmc(x, U, tau, noise)


def lazy_coordinate(x, U, tau, noise):
    return np.where(np.arange(2) == 0, mutants.rslmc(x, U, tau, noise), x)


@pytest.mark.parametrize(
    ("sampler", "target"),
    [
        *[(sampler, "logcosh") for sampler in (mutants.frozen, mutants.not_a_number, half_line, rare_reset)],
        (mutants.not_a_number, ROTATED),
        (lazy_coordinate, "logcosh:d=2"),
    ],
)
@pytest.mark.slow
def test_degenerate_chains_never_pass(sampler, target):
    assert "pass" not in verdicts(sampler, target, "kl=2", budget=3)


def test_a_law_that_collapses_fails():
    assert verdicts(mutants.lmc_wrong_noise, "logcosh", "kl=2") == {"fail"}


def test_what_simple_features_miss():
    assert verdicts(mutants.wiggly, "logcosh", "kl=4") == {"fail"}
    assert verdicts(mutants.wiggly, ROTATED, "kl=4") == {"inconclusive"}
    assert verdicts(mutants.unmixed, None, "kl=4") == {"pass", "fail"}


def test_a_hundred_dimensions():
    assert verdicts("rslmc", "logcosh:d=100", ["kl=4", "w1=2"]) == {"pass"}
    assert verdicts(mutants.coin_45, "logcosh:d=100", ["kl=4", "w1=2"]) == {"fail"}


def test_leimkuhler_matthews_is_of_second_order_only_at_stationarity():
    found = [
        result.verdict for result in vs.check("leimkuhler-matthews", "logcosh", ["weak=2", "weak=2@1", "weak=1@1"])
    ]
    assert found == ["pass", "fail", "pass"]


@pytest.mark.slow
def test_kinetic_splittings():
    assert verdicts("baoab", "skewed", ["weak=2", "weak=2@1"]) == {"pass"}
    assert verdicts(mutants.FixedOrderKinetic, "skewed", "weak=2") == {"fail"}


def test_strong_orders():
    assert [result.verdict for result in vs.check("lmc", "logcosh", ["strong=1", "strong=1.5"])] == ["pass", "fail"]
    assert verdicts("leimkuhler-matthews", "logcosh", "strong=1") == {"fail"}
    assert verdicts("randomized-midpoint", "logcosh", "strong=1") == {"skip"}


@pytest.mark.slow
def test_black_boxes():
    assert [result.verdict for result in vs.check(mutants.Langevin(), "logcosh", ["weak=1", "weak=2"])] == [
        "pass",
        "fail",
    ]
    # Its first step alone would look like one of half the size.
    assert "fail" not in verdicts(mutants.Langevin("averaged"), "logcosh", "weak=2", budget=1)


def test_a_metric_that_is_blind_to_the_bias(plugins):
    @vs.metric(power=1)
    def mean_error(law, truth):
        return abs(law.mean() - truth.mean()).max()

    plugins(verisamp_metrics=lambda: [mean_error])
    symmetric, skewed, high = vs.check("lmc", ["logcosh", "skewed", "logcosh:d=3"], "mean_error=1")
    assert (symmetric.details.get("exact"), high.verdict) == (True, "skip")
    assert skewed.verdict != "fail"


@pytest.mark.slow
@pytest.mark.parametrize("target", ["logcosh", "double-well", "skewed"])
@pytest.mark.parametrize(
    "sampler",
    [
        *["rslmc", "lmc", "lie-trotter", "strang", "randomized-midpoint"],
        *[mutants.coin_45, mutants.coin_499, mutants.euler_drift, mutants.wiggly, mutants.order_one_and_a_half],
    ],
)
def test_the_two_methods_never_contradict_each_other(sampler, target):
    claims = ["kl=2", "kl=4", "w1=2", "weak=2"]
    exact, sampled = (vs.check(sampler, target, claims, method=m, margin=0.015, budget=5) for m in ("exact", "sampled"))
    for first, second in zip(exact, sampled, strict=True):
        assert {first.verdict, second.verdict} != {"pass", "fail"}, (first.reason, second.reason)


def test_a_clipped_gradient_has_order_zero():
    def clipped(x, U, tau, noise):
        return x - tau * np.clip(U.grad(x), -3, 3) + np.sqrt(2 * tau) * noise.normal(1)

    assert "order 0.00" in vs.check(clipped, "logcosh", "kl=2", method="exact").headline


@pytest.mark.slow
def test_noise_that_all_coordinates_share_fails():
    def shared(x, U, tau, noise):
        return x - tau * U.grad(x) + np.sqrt(2 * tau) * noise.normal()

    assert "correlation" in vs.check(shared, "logcosh:d=2,rotated=true", "kl=2").headline
