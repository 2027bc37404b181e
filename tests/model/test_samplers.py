import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mutants
import verisamp as vs
from verisamp import specs
from verisamp.engine import Engine
from verisamp.model.chain import Chain
from verisamp.model.claim import Claim
from verisamp.model.sampler import position
from verisamp.registry import registry

STEPS = [entry.name for entry in registry().samplers if entry.plugin == "langevin"]


@pytest.mark.parametrize("spec", [*STEPS, "rslmc:flow=rk4", "strang:first=noise"])
def test_kernel_matches_the_authors_function(spec):
    sampler, U = specs.sampler(spec), vs.target("skewed:d=5,rotated=true,beta=2")
    chain = Chain(sampler, U, 0.2)

    def init(x, noise):
        z, u = noise.normal(60), noise.uniform(12)
        given = vs.Noise.given(z, u)
        return position(chain.step(chain.init(x, noise=given), noise=given)), z, u

    rows = Engine().run(vs.Program(init, observe=np.concatenate), U.probes, len(U.probes), 0, 0)
    for x, row in zip(U.probes, rows, strict=True):
        noise = vs.Noise.given(row[5:65], row[65:])
        np.testing.assert_allclose(
            row[:5], position(sampler.step(sampler.init(x, U, noise), U, 0.2, noise)), atol=1e-13
        )


@pytest.mark.parametrize(
    ("spec", "variance"),
    [  # of lambda beta x on a Gaussian, with h = lambda tau and Heun's factor a
        ("lmc", lambda h, a: 1 / (1 - h / 2)),
        ("rslmc", lambda h, a: h * (1 + a(h) ** 2) / (1 - a(h) ** 2)),
        ("rslmc:flow=midpoint", lambda h, a: h * (1 + a(h) ** 2) / (1 - a(h) ** 2)),
        ("rslmc:flow=exact", lambda h, a: h / math.tanh(h)),
        ("lie-trotter", lambda h, a: 2 * h / (1 - a(h) ** 2)),
        ("strang", lambda h, a: 2 * h * a(h / 2) ** 2 / (1 - a(h / 2) ** 4)),
        *[(spec, lambda h, a: 1) for spec in ("leimkuhler-matthews", "mala", "rwm", "hmc", "baoab")],
    ],
)
def test_stationary_variance_on_a_gaussian(spec, variance):
    x = vs.sample(spec, "gaussian:beta=2", tau=0.5, chains=200_000, steps=80)
    expected = variance(0.5, lambda h: 1 - h + h * h / 2) / 2
    assert x.var() == pytest.approx(expected, rel=4.5 * math.sqrt(2 / len(x)))


def untraceable(x, U, tau, noise):
    kick = math.sqrt(2 * tau) * noise.normal()
    if noise.coin():
        return np.array([float(mutants.heun(x, U, tau)[0]) + kick])
    return mutants.heun(x + kick, U, tau)


def test_an_untraceable_step_gives_the_same_chains():
    with pytest.warns(vs.VerisampWarning) as warned:
        slow = vs.sample(untraceable, "logcosh", tau=0.1, chains=40, steps=5)
    assert "chain by chain" in str(warned[0].message)
    np.testing.assert_allclose(slow, vs.sample("rslmc", "logcosh", tau=0.1, chains=40, steps=5), atol=1e-12)


@pytest.mark.filterwarnings("ignore::verisamp.VerisampWarning")
def test_an_untraceable_step_is_checked_by_quadrature():
    (result,) = vs.check(untraceable, "logcosh", "kl=4")
    assert (result.verdict, result.method) == ("pass", "exact")


@pytest.mark.filterwarnings("ignore::verisamp.VerisampWarning")
def test_a_step_may_draw_until_it_succeeds():
    def positive(x, U, tau, noise):
        while (z := noise.normal(1)) < 1.5:
            pass
        return z

    x = vs.sample(positive, "gaussian", tau=1, chains=2000, steps=1)
    assert len(np.unique(x)) == len(x)
    assert x.mean() == pytest.approx(1.9387, abs=0.04)


@dataclass(frozen=True)
class Holder:
    x: np.ndarray
    count: int


@pytest.mark.parametrize("make", [dict, SimpleNamespace, Holder, lambda x, count: (x, count)])
def test_states_take_many_forms(make):
    class Counting:
        def init(self, x, U, noise):
            return make(x=x, count=0)

        def step(self, state, U, tau, noise):
            return make(x=position(state) + tau, count=1)

    assert vs.sample(Counting, "gaussian", tau=0.5, chains=1, steps=4, start=0, backend="numpy") == 2


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x, U, tau, noise: x + np.random.normal(size=1), "vs.black_box"),  # noqa: NPY002
        (lambda x, U, tau, noise: x + np.random.default_rng().normal(size=1), "vs.black_box"),
        (lambda x, U, tau, noise: np.concatenate([x, x]), r"shape \(1,\), but returns shape \(2,\)"),
        (lambda x, U, tau, noise: None, "returns no x"),
        (lambda x, U, tau, noise: 1 / 0, "ZeroDivisionError"),
        (lambda x, tau: x, "TypeError"),
    ],
)
def test_a_broken_step_is_refused(step, message):
    with pytest.raises(vs.InputError, match=message):
        vs.check(step, "logcosh", "kl=2")


@given(st.sampled_from(["kl", "w1", "weak"]), st.floats(0.01, 99), st.none() | st.floats(1e-3, 1e3))
def test_claims_survive_being_written(kind, value, horizon):
    claim = Claim.parse(str(Claim(kind, value, horizon)))
    assert (claim.kind, claim.value, claim.horizon) == (kind, pytest.approx(value), horizon and pytest.approx(horizon))


@pytest.mark.parametrize("name", ["rslmc", "mala", "zigzag"])
def test_a_step_size_that_equals_another_constant_needs_no_new_kernel(name):
    sampler, U = specs.sampler(name), vs.target("skewed:d=6")

    def digest(tau):
        chain = Chain(sampler, U, tau)
        program = vs.Program(
            lambda x, noise: chain.init(x, noise=noise), lambda state, noise: chain.step(state, noise=noise), position
        )
        return program.trace(U.dim).code.digest

    assert len(set(map(digest, [2.0, 1.0, 0.5, 0.25, 0.013]))) == 1
