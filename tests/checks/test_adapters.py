"""Real libraries, as they are released."""

import pytest

import verisamp as vs

CORRELATED = "gaussian:d=3,condition=9,correlation=0.6"


@pytest.mark.parametrize("sampler", ["blackjax.mala", "blackjax.hmc", "blackjax.nuts", "emcee.stretch", "emcee.de"])
def test_invariant(sampler):
    vs.assert_claim(sampler, "invariant", "skewed")


def test_emcees_snooker_move_is_not_invariant():
    (result,) = vs.check("emcee.snooker", CORRELATED)
    assert result.verdict == "fail"
    assert "variance" in result.reason


def test_sgld_is_of_first_order():
    assert [result.verdict for result in vs.check("blackjax.sgld", "logcosh", ["weak=1", "weak=2"])] == ["pass", "fail"]


def test_sghmc_does_not_converge():
    assert vs.check("blackjax.sghmc", "logcosh").verdict == "fail"
