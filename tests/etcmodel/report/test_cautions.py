import numpy as np
import pandas as pd
import pytest

from etcmodel.analysis.selection import select
from etcmodel.inference.toy import Toy
from etcmodel.report.cautions import cautions
from etcmodel.report.run_view import RunView


def said(generation=600, ended=True, population=1):
    """Of a gauss-newton run that has one particle."""
    settings = {"method": "gauss-newton", "permute_prior": None, "population": population}
    history = pd.DataFrame({"generation": [generation], "evaluations": 100, "failed": 0})
    scores, whole = pd.DataFrame({"r2": [1.0]}), select(pd.Series([1.0]), np.array([0]), None)
    sample = np.ones((1, 2))
    final = (scores, pd.DataFrame(sample), whole, sample)
    run = RunView("run", "run", settings, None, Toy.prior, history, ended, *final, (), {}, {})
    return " ".join(caution.text for caution in cautions([run]))


@pytest.mark.parametrize("generation", [3, 600])
@pytest.mark.parametrize("ended", [False, True])
def test_an_unsettled_ensemble_is_called_no_posterior(generation, ended):
    assert ("no posterior" in said(generation, ended)) != ended


def test_members_that_were_left_out_are_counted():
    assert "2 of 3 members were left out" in said(population=3)
    assert said(population=1) == ""
