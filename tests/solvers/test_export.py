import shutil
import subprocess

import highspy
import numpy as np
import pytest
from pytest import approx

from solvers import Solver
from solvers.export import lp_text
from tests.programs import INF, diet, needs, program, random_program


def saved(lp, folder):
    (folder / "program.lp").write_text(lp_text(lp))
    return str(folder / "program.lp")


def read(lp, folder):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 1)
    assert highs.readModel(saved(lp, folder)) == highspy.HighsStatus.kOk
    highs.run()
    return highs


@pytest.mark.parametrize("seed", range(5))
def test_every_digit_survives(tmp_path, seed):
    lp = random_program(seed)
    highs = read(lp, tmp_path)
    assert np.array_equal(highs.getLp().col_cost_, lp.cost)
    assert np.array_equal(highs.getLp().col_upper_, lp.upper)
    assert set(highs.getLp().a_matrix_.value_) <= set(lp.matrix.data)
    assert highs.getObjectiveValue() == approx(lp.cost @ Solver(lp).solve().primal)


def test_quadratic(tmp_path):
    bowl = program([[1, 1]], [0, 0], [0, 0], [INF, INF], [3], [3], curvature=[2, 4])
    assert read(bowl, tmp_path).getSolution().col_value == approx([2, 1], abs=1e-6)


def test_gurobi_reads_it(tmp_path):
    needs("gurobi")
    import gurobipy

    model = gurobipy.read(saved(diet(), tmp_path))
    model.optimize()
    assert model.ObjVal == approx(9)


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
def test_glpk_reads_it(tmp_path):
    command = ["glpsol", "--lp", saved(diet(), tmp_path), "-o", tmp_path / "answer"]
    subprocess.run(command, check=True, capture_output=True)
    assert "cost = 9 " in (tmp_path / "answer").read_text()
