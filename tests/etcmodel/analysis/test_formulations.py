import pytest

from etcmodel import Evaluator
from etcmodel.analysis.formulations import combinations, compare, compared_part
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.settings import Settings
from etcmodel.report.formulations import advice
from etcmodel.status import Status
from solvers import EtcflowError, SolverFailure


def test_what_cannot_run_is_said(demo):
    found, refused = combinations(demo, ["soft-target"])
    assert {settings.formulation for settings in found} == {"soft-target"}
    assert any("pyomo" in reason for reason in refused)
    with pytest.raises(EtcflowError, match="unknown solver 'cplex'"):
        combinations(demo, solvers=["highs", "cplex"])


def test_failures_and_flips_are_counted_and_change_the_advice(demo, monkeypatch):
    honest = Culture.solve

    def unsteady(self, conditions, demands):
        steadies = honest(self, conditions, demands)
        if self.settings.formulation == "lexicographic" and self.settings.shuffle:
            steadies.status[0] = Status.WASHOUT
            steadies.states.put(0, None)
            steadies.status[1] = Status.FAILED
            steadies.states.put(1, SolverFailure("made up"))
        return steadies

    monkeypatch.setattr(Culture, "solve", unsteady)
    steady = [Settings("soft-target", recovery=False), Settings("three-stage")]
    table = compare(Evaluator(compared_part(demo)), demo.prior.mean[None], steady)
    assert table[["failures", "verdict_flips"]].to_numpy().tolist() == [[1, 1], [0, 0], [0, 0]]
    assert table["commonest_failure"][0] == "made up"
    assert advice(table).startswith("Use --formulation three-stage --solver highs")
    # Every run has recovery, so a clean row without it is no reason to choose soft-target.
    assert table["selectable"].tolist() == [True, False, True]
    assert advice(table[:2]).startswith("Use the default")


def test_a_particle_that_fails_without_recovery_is_solved_again_with_it(demo, monkeypatch):
    honest, recovered = Culture.solve, []

    def fragile(self, conditions, demands):
        steadies = honest(self, conditions, demands)
        if self.settings.formulation == "soft-target":
            recovered.append(self.settings.recovery)
            if self.settings.warm and not self.settings.recovery:
                steadies.states.put(0, SolverFailure("made up"))
        return steadies

    monkeypatch.setattr(Culture, "solve", fragile)
    both = [Settings("soft-target", recovery=False), Settings("soft-target")]
    table = compare(Evaluator(compared_part(demo)), demo.prior.mean[None], both)
    assert table["failures"].tolist() == [0, 1, 0] and recovered == [False, True, False]
