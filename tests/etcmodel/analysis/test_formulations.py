import pytest

from etcmodel import Evaluator
from etcmodel.analysis.formulations import combinations, compare, compared_part
from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.outcomes import Status
from etcmodel.evaluation.settings import Settings
from etcmodel.report.formulations import advice
from solvers import EtcflowError, SolverFailure


def test_what_cannot_run_is_said(demo):
    found, refused = combinations(demo, ["soft-target"])
    assert {settings.formulation for settings in found} == {"soft-target"}
    assert any("pyomo" in reason for reason in refused)
    with pytest.raises(EtcflowError, match="unknown solver 'cplex'"):
        combinations(demo, solvers=["highs", "cplex"])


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
