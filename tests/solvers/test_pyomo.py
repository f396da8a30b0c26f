"""A solver that Pyomo finds, and that cannot solve, is refused before any work."""

import os
import shutil

import pytest

from etcmodel.evaluation.evaluator import Evaluator
from solvers.backends import obstacle, require_backend
from solvers.errors import EtcflowError

pytest.importorskip("pyomo")


@pytest.mark.parametrize("name", ["mindtpy", "multistart", "trustregion"])
def test_a_solver_of_other_problems_is_refused(name, demo):
    with pytest.raises(EtcflowError, match=f"'{name}' fails on a trial program"):
        Evaluator(demo, solver=f"pyomo:{name}")


def test_a_broken_installation_is_refused(demo, tmp_path, monkeypatch):
    broken = tmp_path / "brokenlp"
    broken.write_text('#!/bin/sh\necho "version 1.0 ASL(20200101)"\n[ "$1" = -v ]\n')
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(EtcflowError, match="'brokenlp' fails on a trial program"):
        Evaluator(demo, solver="pyomo:brokenlp")


def test_a_licence_that_is_too_small_is_refused():
    pytest.importorskip("gurobipy")
    if obstacle("gurobi") or not obstacle("gurobi", 2500, 2500):
        pytest.skip("Gurobi has no size-limited licence here")
    require_backend("pyomo:gurobi_direct", 50, 50, quadratic=True)
    with pytest.raises(EtcflowError, match="trial program of 2,500 × 2,500"):
        require_backend("pyomo:gurobi_direct", 2500, 2500)


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
def test_a_linear_solver_passes_at_any_shape_but_not_for_a_quadratic_program():
    assert not obstacle("pyomo:glpk", 30, 7) and not obstacle("pyomo:glpk", 7, 30)
    assert "trial program" in obstacle("pyomo:glpk", 3, 3, quadratic=True)
