import math

import numpy as np
import pytest

import verisamp as vs
from calibration.mixing import SCENARIOS, MistimedBPS, MistimedZigZag, MultipliedFriction
from pdmp.faults import ColdRefreshment, Halves, Hasty, NamesItGamma, StartsAtRest, Telegraph
from pdmp.test_samplers import EXACT, NO_BOUND, result, slow

ROOT = math.sqrt(2 / math.pi)


def mixes(sampler, target="gaussian:d=2", **options):
    return result(sampler, target, "mixes", **options)


def stiff(rng, count):
    return rng.standard_normal((count, 3)) / np.sqrt([2, 2, 2e13])


def intervals(found):
    rows = found.points + found.details["measurements"]
    return {(row["quantity"], row["observable"], row.get("t")): row["interval"] for row in rows}


def curves(x, square):
    values = {"x": x, "x^2": square}
    return {("autocorrelation", f, t): value for f in values for t, value in zip((1, 2, 4), values[f], strict=True)}


def iacts(x, square):
    return {("IACT", "x", None): x, ("IACT", "x^2", None): square, ("IACT", "U", None): square}


def bounces(rate):
    return {("rate", "bounces", None): rate}


ZIGZAG = curves([0.71868, 0.35300, 0.05239], [0.56066, 0.17612, 0.01410]) | iacts(2 * ROOT + 2, 2 * ROOT + 1)
UNREFRESHED = curves([0.63269, 0.03461, -0.19363], [0.44862, -0.06593, -0.00143]) | iacts(2 * ROOT, 2 * ROOT)
RHMC = curves([0.65970, 0.15057, -0.15312], [0.44759, 0.12932, 0.11024]) | iacts(2, 3)


@pytest.mark.parametrize(
    ("sampler", "d", "exact"),
    [
        ("zigzag", 2, ZIGZAG | bounces(2 * 0.398942)),
        ("rhmc", 2, RHMC),
        ("bps", 2, bounces(0.5)),
        ("baoab", 2, iacts(2, 2)),
        slow("zigzag:refresh_rate=0", 1, UNREFRESHED),
        slow("zigzag:refreshment=flips", 10, ZIGZAG),
        slow("zigzag:rate=softplus", 1, bounces(0.806059)),
        slow("bps", 10, bounces(1.230469)),
        slow("bps:velocity=sphere", 10, bounces(math.sqrt(10 / (2 * math.pi)))),
        slow("boomerang", 1, RHMC),
        slow("random-kinetic:friction=2", 1, iacts(4, 2.5)),
    ],
)
def test_exact_values_lie_in_the_measured_intervals(sampler, d, exact):
    found = mixes(sampler, f"gaussian:d={d}")
    assert found.passed
    measured = intervals(found)
    assert {key: measured[key] for key, value in exact.items() if not measured[key][0] < value < measured[key][1]} == {}


@pytest.mark.parametrize(
    ("sampler", "target"),
    [
        (Halves(), "skewed:d=2,rotated=true"),
        (Telegraph(), "gaussian"),
        ("zigzag", "U=abs(x)"),  # its rate bound has a growth of 0, or of -0
        slow("bps:refresh_rate=1e-3", "gaussian:d=2,beta=1e-6"),
        *(slow(name, f"gaussian:d={d}") for name in (*EXACT, "rhmc") for d in (1, 50)),
        *(slow(name, target) for name in EXACT[:2] for target in ("double-well", "torus", NO_BOUND, "truncated:d=2")),
        slow("bps:refresh_rate=0", "gaussian"),
        slow("bps:refreshment=ou,refresh_growth=0.5", "logcosh:d=3,beta=4"),
        slow("rhmc", "double-well"),
        slow("baoab:friction=0.3", "gaussian:d=2,correlation=0.5,beta=4"),
    ],
)
def test_a_true_process_mixes(sampler, target):
    assert mixes(sampler, target).passed


def test_the_bound_is_reported_with_its_slack():
    found = mixes("zigzag")
    assert found.details["slack"] == pytest.approx(708.75 / (2 * ROOT + 2), rel=0.2)
    assert "Theorem 17 bounds the IACT by 709" in found.reason


@pytest.mark.parametrize("row", [row for row in SCENARIOS if not row.true], ids=lambda row: row.label)
def test_each_calibrated_fault_fails(row):
    found = mixes(row.sampler, row.target)
    assert (found.verdict, found.error) == ("fail", False)


@pytest.mark.parametrize(
    ("sampler", "target", "witness"),
    [
        (Hasty(), "gaussian:d=2", "damping rate"),
        (MultipliedFriction(), "gaussian:d=2", "did not shrink"),
        slow("bps:refresh_rate=0,velocity=sphere", "gaussian:d=10", "the spin is conserved"),
        slow("rhmc:refresh_rate=0", "logcosh", "the Hamiltonian is conserved"),
        slow(MistimedBPS(factor=0), "gaussian:d=2", "conserved"),
        slow(MistimedBPS(), "gaussian:d=50", "damping rate"),
        slow(MistimedZigZag(factor=1.2), "gaussian:d=50", "damping rate"),
        slow(MistimedZigZag(factor=1.2), "double-well", "damping rate"),
        slow(MistimedZigZag(), "torus", "damping rate"),
        slow(ColdRefreshment(), "gaussian", "mean square"),
    ],
)
def test_a_failure_names_its_witness(sampler, target, witness):
    found = mixes(sampler, target)
    assert found.verdict == "fail"
    assert witness in found.reason


@pytest.mark.parametrize(
    ("sampler", "target", "advice"),
    [
        (StartsAtRest(), "gaussian:d=2", "must draw v"),
        (NamesItGamma(2.0), "gaussian:d=2", "give it a field `friction`"),
        slow("zigzag", "double-well:beta=20", "budget"),
        slow("zigzag:refresh_rate=0", vs.potential(lambda x: x**2 @ [1, 1, 1e13], dim=3, draws=stiff), "budget"),
        slow("bps:refresh_rate=1e-7", "gaussian:d=2", "budget"),
    ],
)
def test_what_is_slow_or_undeclared_does_not_fail(sampler, target, advice):
    found = mixes(sampler, target, budget=5)
    assert found.verdict == "inconclusive"
    assert advice in found.reason


def test_events_too_rare_to_be_seen_are_no_witness():
    verdicts = {mixes("bps:refresh_rate=1e-3", budget=1e-3, alpha=0.01, seed=seed).verdict for seed in range(5)}
    assert verdicts == {"inconclusive"}


def test_an_overdamped_sampler_is_sent_to_contracts():
    found = mixes("lmc")
    assert found.verdict == "skip"
    assert "contracts" in found.reason


def test_the_numbers_do_not_depend_on_the_threads():
    one, two = (next(iter(vs.check("rhmc", "gaussian:d=2", "mixes", threads=n))) for n in (1, 2))
    assert one.points == two.points
