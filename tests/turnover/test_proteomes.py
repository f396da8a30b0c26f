import pandas as pd
import pytest

from catalog.turnover import schmidt
from catalog.turnover.vectors import load_vectors
from etcmodel.turnover.moment import BUDGET, Moment
from etcmodel.turnover.proteomes import compare, errors
from solvers.errors import EtcflowError
from tasks.turnover_proteome import PredictProteome
from tests.runs import build


def test_moment_pays_for_the_cheaper_isozyme_and_every_subunit(small):
    masses = {"gP1": 50.0, "gP2": 80.0, "gP3": 120.0, "gP4": 35.0, "gP5": 41.0}
    turnover = pd.Series({"GLY": 1.0, "RESP": 10.0, "FERM": 0.01})
    growth, mass = Moment(small, turnover, masses, (), ["EX_glc"]).grow("EX_glc")
    assert mass.sum() == pytest.approx(BUDGET) and mass["gP2"] == mass["gP5"] == 0
    assert mass["gP3"] / mass["gP4"] == pytest.approx(120 / 35)
    glycolysis, respiration = mass["gP1"] * 3600 / 50, mass["gP3"] * 36000 / 120
    assert 2 * glycolysis - respiration == pytest.approx(12 * growth)


def test_moment_gives_the_papers_reductions(data_dir, tmp_path):
    assert build(PredictProteome(run_dir=tmp_path, turnover=("kcat-ml",), processes=1))
    falls = pd.read_parquet(tmp_path / "reductions.parquet")
    assert falls["percent"].tolist() == pytest.approx([43, 34, 7], abs=3)
    found = pd.read_parquet(tmp_path / "errors.parquet").groupby("vector", sort=False)
    assert found["rmse"].mean().tolist() == pytest.approx([1.59, 1.48, 1.05, 0.71], abs=0.05)
    assert found["growth"].first().tolist() == pytest.approx([0.51, 0.85, 0.38, 1.36], abs=0.01)
    assert "out of fold" in (tmp_path / "report.html").read_text()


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


def test_a_files_gaps_take_its_median(data_dir, saved):
    notes = []
    vector = load_vectors([str(saved("reaction,kcat\nPGI_b,1\nPFK,3\nCS,50\n"))], notes)[
        "table kcat"
    ]
    assert vector[["PGI (backward)", "PGI", "CS"]].tolist() == [1, 3, 50] and "median" in notes[0]
    with pytest.raises(EtcflowError, match="unknown turnover vector or file 'nope'"):
        load_vectors(["nope"], notes)
