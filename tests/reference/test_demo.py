"""The main claim: the fast evaluator gives the answers of a plain solve of the whole model."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.fit import with_held_out
from tests.reference import plain_solve

KEYS = ["particle", "dataset", "temperature", "observable"]
PARTICLES = pd.read_csv(plain_solve.HERE / "particles.csv", index_col="particle")
EXPECTED = pd.read_csv(plain_solve.HERE / "predictions.csv", index_col=KEYS).sort_index()


def assert_matches(predictions, expected):
    found = predictions.astype({"dataset": str, "observable": str}).set_index(KEYS).sort_index()
    assert list(found.index) == list(expected.index)
    assert list(found["status"]) == list(expected["status"])
    np.testing.assert_allclose(found["predicted"], expected["predicted"], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"formulation": "three-stage"}, {"engine": "reframed"}], ids=str
)
def test_predictions_are_those_of_the_plain_solve(demo, options):
    with Evaluator(with_held_out(demo), **options) as evaluator:
        assert_matches(evaluator.evaluate(PARTICLES).predictions, EXPECTED)


def test_the_reference_has_every_kind_of_answer():
    assert set(EXPECTED["status"]) == {"optimal", "no-growth", "washout"}
    ethanol = EXPECTED.query("observable == 'ethanol' and status == 'optimal'")["predicted"]
    assert (ethanol > 1).sum() > 10 and (ethanol < 1e-6).sum() > 10


def test_the_script_gives_the_stored_answers():
    assert_matches(plain_solve.predictions(PARTICLES.loc[[0]]), EXPECTED.loc[[0]])


def test_the_script_shares_no_code_with_the_product():
    nodes = list(ast.walk(ast.parse(Path(plain_solve.__file__).read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    libraries = {"json", "tomllib", "pathlib", "numpy", "pandas", "scipy"}
    assert {name.split(".")[0] for name in names} == libraries
