from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from etcmodel.prior import Prior
from etcmodel.report.agreement import agreement_answer, agreement_blocks


@pytest.mark.parametrize(
    ("aucs", "answer"),
    [
        ([], "Not tested"),
        ([0.52, 0.6], "Yes"),
        ([0.52, 0.99], "No"),
        ([0.7], "Cannot tell"),
        ([np.nan], "Cannot tell"),
    ],
)
def test_the_verdict_on_seeds_allows_for_luck(aucs, answer):
    table = pd.DataFrame({"auc": aucs}).assign(replicates=True, chance=0.78)
    assert agreement_answer(table).answer == answer


def test_a_fixed_parameter_has_no_shift():
    prior = Prior(("x", "y"), np.zeros(2), np.array([2.0, 0.0]))
    runs = [SimpleNamespace(label=k, prior=prior, sample=np.array([[1.0, 0.0]])) for k in "ab"]
    pairs = pd.DataFrame([{"run": "a", "other": "b", "replicates": True, "auc": 0.5}])
    diagonal, points = agreement_blocks(runs, pairs)[0].figure.axes[0].lines
    assert points.get_xydata().tolist() == [[0.5, 0.5]] and np.isfinite(diagonal.get_xydata()).all()
