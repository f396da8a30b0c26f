"""CompareFormulations, on the demo."""

import pytest

from catalog.storage.files import read_parquet
from tasks.formulations import CompareFormulations
from tests.runs import build

SMALL = {"solvers": "highs", "processes": 1}


def test_every_combination_has_a_row_and_the_report_advises(tmp_path):
    task = CompareFormulations(samples=1, run_dir=tmp_path, **SMALL)
    assert build(task) and task.complete()
    table = read_parquet(tmp_path / "comparison.parquet")
    assert len(table) == (3 + 2 + 3) * 2 and table["default"].sum() == 1
    assert not table.duplicated(["formulation", "solver", "engine", "recovery"]).any()
    reduced = table[table["engine"] == "reduced"]
    assert set(reduced["formulation"]) == {"lexicographic", "soft-target", "three-stage"}
    assert (table["solves"] == 2 * 6 * 2).all() and (table["edge_conditions"] == 1).all()
    recovered = table[table["recovery"]]
    assert not recovered[["failures", "verdict_flips", "verdicts_unlike_default"]].any(axis=None)
    assert table["max_flux_gap_to_default"].max() < 2e-3 and (table["seconds"] > 0).all()
    sentence = task.summary().splitlines()[0]
    assert sentence.startswith("Use the default (--formulation lexicographic")
    assert sentence in (tmp_path / "report.html").read_text()


def test_given_particles_and_a_study_without_a_chemostat(demo, tmp_path):
    demo.frame(demo.prior.mean).to_csv(tmp_path / "mean.csv", index=False)
    options = {"particles": tmp_path / "mean.csv", "datasets": "aerobic", "engines": "reduced"}
    assert build(CompareFormulations(run_dir=tmp_path / "out", **options, **SMALL))
    table = read_parquet(tmp_path / "out/comparison.parquet")
    assert list(table["formulation"]) == ["lexicographic"] * 2
    assert not table[["verdict_flips", "verdicts_unlike_default"]].any(axis=None)
    compared = read_parquet(tmp_path / "out/compared-particles.parquet")
    assert compared.iloc[-1].to_numpy() == pytest.approx(demo.prior.mean)
