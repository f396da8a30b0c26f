"""CompareFormulations, on the demo."""

import numpy as np
import pytest

from catalog.files import read_parquet
from etcmodel import Evaluator
from etcmodel.analysis.edges import Start, bisect_to_edge, on_edge
from etcmodel.analysis.formulations import combinations, compare, compared_part
from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.outcomes import Status
from etcmodel.evaluation.settings import Settings
from etcmodel.report.formulations import advice
from solvers import EtcflowError, SolverFailure
from tasks.formulations import CompareFormulations
from tests.runs import build, search

SMALL = {"solvers": "highs", "processes": 1}


def test_every_combination_has_a_row_and_the_report_advises(tmp_path):
    task = CompareFormulations(samples=1, run_dir=tmp_path, **SMALL)
    assert build(task) and task.complete()
    table = read_parquet(tmp_path / "comparison.parquet")
    assert len(table) == 3 * 2 * 2 + 1 and table["default"].sum() == 1
    assert not table.duplicated(["formulation", "solver", "engine", "recovery", "default"]).any()
    assert (table["solves"] == 2 * 6 * 4).all() and (table["edge_conditions"] == 1).all()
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
    assert list(table["formulation"]) == ["lexicographic"] * 3
    assert not table[["verdict_flips", "verdicts_unlike_default"]].any(axis=None)
    compared = read_parquet(tmp_path / "out/compared-particles.parquet")
    assert compared.iloc[-1].to_numpy() == pytest.approx(demo.prior.mean)


def test_a_runs_folder_is_left_alone(tmp_path):
    assert search(tmp_path, 1)
    (tmp_path / "report.html").write_text("the run's")
    with pytest.raises(EtcflowError, match="holds a run"):
        build(CompareFormulations(run_dir=tmp_path, **SMALL))
    assert (tmp_path / "report.html").read_text() == "the run's"


def test_what_cannot_run_is_said(demo):
    found, refused = combinations(demo, ["soft-target"])
    assert {settings.formulation for settings in found} == {"soft-target"}
    assert any("pyomo" in reason for reason in refused)
    with pytest.raises(EtcflowError, match="unknown solver 'cplex'"):
        combinations(demo, solvers=["highs", "cplex"])


def test_bisection_ends_on_an_edge(demo):
    simulator = Evaluator(compared_part(demo)).simulator
    for turn, particle in zip(
        (0, 5, 10), demo.prior.draw(np.random.default_rng(0), 3), strict=True
    ):
        edge = bisect_to_edge(simulator, Start(turn, particle))
        assert on_edge(simulator, edge).sum() == 1 and not on_edge(simulator, particle).any()
        assert not demo.prior.violations(edge).any()


def test_failures_and_flips_are_counted_and_change_the_advice(demo, monkeypatch):
    honest = Culture._solve

    def unsteady(self, problem, condition, maintenance):
        first = self.settings.walk and condition == self.dataset.conditions[0]
        if first and self.settings.shuffle:
            return Steady(Status.WASHOUT)
        if first and not self.settings.warm:
            raise SolverFailure("made up")
        return honest(self, problem, condition, maintenance)

    monkeypatch.setattr(Culture, "_solve", unsteady)
    steady = [Settings(name, walk=False) for name in ("soft-target", "three-stage")]
    table = compare(Evaluator(compared_part(demo)), demo.prior.mean[None], steady)
    assert table[["failures", "verdict_flips"]].to_numpy().tolist() == [[1, 1], [0, 0], [0, 0]]
    assert table["commonest_failure"][0] == "made up"
    assert advice(table).startswith("Use --formulation three-stage --solver highs")
    # A soft-target run would walk, so its clean row as written is no reason to choose it.
    assert table["selectable"].tolist() == [True, False, True]
    assert advice(table[:2]).startswith("Use the default")
