from dataclasses import replace

import pandas as pd
import pytest

from etcmodel.turnover.proteome.moment import BUDGET, Moment

MASSES = {"gP1": 50.0, "gP2": 80.0, "gP3": 120.0, "gP4": 35.0, "gP5": 41.0}
TURNOVER = pd.Series({"GLY": 1.0, "RESP": 10.0, "FERM": 0.01})


def test_moment_pays_for_the_cheaper_isozyme_and_every_subunit(small):
    growth, mass = Moment(small, TURNOVER, MASSES, (), ["EX_glc"]).grow("EX_glc")
    assert mass.sum() == pytest.approx(BUDGET) and mass["gP2"] == mass["gP5"] == 0
    assert mass["gP3"] / mass["gP4"] == pytest.approx(120 / 35)
    glycolysis, respiration = mass["gP1"] * 3600 / 50, mass["gP3"] * 36000 / 120
    assert 2 * glycolysis - respiration == pytest.approx(12 * growth)


def test_maintenance_is_paid_when_the_file_fixes_it(small):
    def growth(low, high):
        model = replace(small, network=small.network.with_bounds({"ATPM": (low, high)}))
        return Moment(model, TURNOVER, MASSES, (), ["EX_glc"]).grow("EX_glc").growth

    assert growth(200, 200) == pytest.approx(growth(200, 1000))
    assert growth(200, 200) < 0.9 * growth(0, 1000)
