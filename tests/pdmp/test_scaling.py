import pytest

import verisamp as vs


def test_rhmc_has_its_exact_iacts_in_any_dimension():
    study = vs.scaling("rhmc", dims=[2, 8], alpha=1e-4, threads=1)
    for point in study.points:
        assert point["interval"][0] < {"x": 2, "U": 3}[point["observable"]] < point["interval"][1]
    low, high = study.exponents["U"]["interval"]
    assert -1 < low < 0 < high < 1
    assert "exponent" in str(study)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "refresh_power", "exponent"), [("bps", 0, 1), ("bps", 0.5, 0.5), ("zigzag", 0, 0), ("rhmc", 0, 0)]
)
def test_the_energy_shows_the_exponents_of_table_1(sampler, refresh_power, exponent):
    study = vs.scaling(sampler, refresh_power=refresh_power, threads=1)
    assert study.exponents["U"]["estimate"] == pytest.approx(exponent, abs=0.1)


@pytest.mark.parametrize(
    ("sampler", "options", "message"),
    [
        ("bps", {"dims": [4, 4]}, "two dimensions"),
        ("bps", {"dims": [0, 4]}, "whole number"),
        ("bps", {"target": vs.target("gaussian")}, "function from d"),
        ("bps", {"target": "mixture"}, "parameter"),
        ("bps", {"refresh_power": "half"}, "refresh_rate"),
        ("lmc", {}, "neither pdmp nor kinetic"),
    ],
)
def test_bad_studies_are_refused(sampler, options, message):
    with pytest.raises(vs.InputError, match=message):
        vs.scaling(sampler, **options)
