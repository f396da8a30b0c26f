import pandas as pd
import pytest

from catalog.turnover.link import study_table
from etcmodel.network.readers import read_model
from etcmodel.turnover.link import with_turnover_numbers
from tasks.turnover import LearnTurnover
from tests.runs import build


def test_another_organism_from_model_file_to_turnover_table(data_dir, tmp_path):
    model, folder = data_dir / "models" / "eciYali5-GEM.mat", tmp_path / "run"
    labels = tmp_path / "labels.csv"
    labels.write_text("reaction,kappmax\n1031_REV,12\nnothing,1\n")
    small = {"environments": 20, "repeats": 1, "permutations": 2, "processes": 1}
    task = LearnTurnover(model=model, labels=labels, celsius=28, run_dir=folder, **small)
    assert build(task)

    table = pd.read_parquet(folder / "turnover.parquet")
    measured = table[table["source"] == "measured"]
    assert measured["reaction"].tolist() == ["1031_REV_EXP_1", "1031_REV_EXP_2"]
    assert measured["turnover"].tolist() == pytest.approx([12, 12])
    assert (measured["celsius"] == 28).all() and table["extrapolated"].sum() == len(table) - 2
    assert ((table["low"] < table["predicted"]) & (table["predicted"] < table["high"])).all()
    assert table["imputed"].min() == 0 and table["imputed"].max() > 0.5
    used = set(pd.read_parquet(folder / "importance.parquet")["feature"])
    assert {"log10_flux", "log10_kilodaltons"} <= used and "site_depth" not in used
    validation = pd.read_parquet(folder / "validation.parquet")
    assert validation.groupby(["target", "folds"])["learner"].nunique().tolist() == [8] * 4
    page = (folder / "report.html").read_text()
    assert "extrapolation from E. coli" in page and "for a new enzyme of E. coli?" in page
    guesses = table[(table["kind"] == "kappmax") & (table["source"] == "predicted")]
    assert f"{1 - guesses['has_flux'].mean():.0%} of the predicted reactions have no flux" in page
    widths = (guesses["high"] / guesses["low"]).groupby(guesses["has_flux"]).mean()
    assert widths[False] > widths[True]
    assert "not in the model are nothing" in task.summary()

    network = read_model(model)
    rows = study_table(folder / "turnover.parquet", "kcat")
    account = with_turnover_numbers(network, rows, {}, 1.0)[1]
    assert account.replaced == account.costed and not account.ids("unmatched")

    (folder / "steps" / "importance-kcat.parquet").unlink()
    assert [step.complete() for step in task.requires()] == [True, True, True, True, False]
