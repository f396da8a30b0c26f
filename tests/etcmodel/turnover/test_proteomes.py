import pandas as pd
import pytest

from catalog.turnover import schmidt
from etcmodel.turnover.proteome.comparison import compare, errors
from etcmodel.turnover.proteome.moment import BUDGET, Moment


def test_moment_pays_for_the_cheaper_isozyme_and_every_subunit(small):
    masses = {"gP1": 50.0, "gP2": 80.0, "gP3": 120.0, "gP4": 35.0, "gP5": 41.0}
    turnover = pd.Series({"GLY": 1.0, "RESP": 10.0, "FERM": 0.01})
    growth, mass = Moment(small, turnover, masses, (), ["EX_glc"]).grow("EX_glc")
    assert mass.sum() == pytest.approx(BUDGET) and mass["gP2"] == mass["gP5"] == 0
    assert mass["gP3"] / mass["gP4"] == pytest.approx(120 / 35)
    glycolysis, respiration = mass["gP1"] * 3600 / 50, mass["gP3"] * 36000 / 120
    assert 2 * glycolysis - respiration == pytest.approx(12 * growth)


def test_the_me_model_grows_as_an_independent_implementation_does(data_dir):
    vector = schmidt.published_vectors()["kappmax-ml"]
    model = schmidt.me_setup(gluconate_bypass=True).build(vector)
    growth, mass = model.grow("EX_glc__D_e")
    assert (growth, model.grow("EX_ac_e").growth) == pytest.approx((0.8755, 0.4120), abs=1e-3)
    rna = mass.sum() * (0.087 + growth / 4.5)
    assert mass.sum() + rna == pytest.approx(model.budget, rel=0.05)
    assert schmidt.me_setup().build(vector).grow("EX_glc__D_e").growth == pytest.approx(
        0.813, abs=2e-3
    )


def test_only_genes_that_every_vector_expresses_are_compared():
    rows = {"a": [1.0, 10.0, 5.0, 5.0], "b": [1.0, 1.0, 0.0, 5.0]}
    table = pd.DataFrame(rows, list("wxyz")).rename_axis("gene").reset_index()
    predicted = table.melt("gene", var_name="vector", value_name="predicted").assign(
        condition="c", growth=1.0
    )
    measured = pd.DataFrame({"c": [3.0, 30.0, 1.0, 1.0]}, list("wxyz"))
    found = errors(compare(predicted, measured, {"z"}, scale_first=False))
    assert (
        found["genes"].tolist() == [2, 2]
        and found["rmse"][0] == pytest.approx(0)
        and found["rmse"][1] > 0.5
    )
