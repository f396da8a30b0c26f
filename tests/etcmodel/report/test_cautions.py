import numpy as np
import pandas as pd
import pytest

from etcmodel.analysis.selection import select
from etcmodel.inference.toy import Toy
from etcmodel.report.cautions import cautions
from etcmodel.report.run_view import RunView


@pytest.mark.parametrize("generation", [3, 600])
@pytest.mark.parametrize("ended", [False, True])
def test_an_unsettled_ensemble_is_called_no_posterior(generation, ended):
    settings = {"method": "gauss-newton", "permute_prior": None}
    history = pd.DataFrame({"generation": [generation], "evaluations": 100, "failed": 0})
    scores, whole = pd.DataFrame({"r2": [1.0]}), select(pd.Series([1.0]), np.array([0]), None)
    sample = np.ones((1, 2))
    population = (scores, pd.DataFrame(sample), whole, sample)
    run = RunView("run", "run", settings, None, Toy.prior, history, ended, *population, (), {}, {})
    assert ("no posterior" in repr(cautions([run]))) != ended
