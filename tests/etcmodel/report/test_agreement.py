from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from etcmodel.prior import Prior
from etcmodel.report.agreement import agreement_answers, agreement_blocks


@pytest.mark.parametrize(
    ("verdicts", "answers"),
    [
        ([], []),
        (["agree", "agree"], ["Yes"]),
        (["agree", "cannot tell", "disagree"], ["No"]),
        (["agree", "cannot tell"], ["Cannot tell"]),
        (["agree", "different data"], ["They differ", "Yes"]),
    ],
)
def test_the_worst_pair_decides(verdicts, answers):
    table = pd.DataFrame({"verdict": verdicts}).assign(replicates=True, auc=0.5, reason="")
    assert [found.answer for found in agreement_answers(table)] == answers


def test_a_fixed_parameter_has_no_shift():
    prior = Prior(("x", "y"), np.zeros(2), np.array([2.0, 0.0]))
    runs = [SimpleNamespace(label=k, prior=prior, sample=np.array([[1.0, 0.0]])) for k in "ab"]
    pairs = pd.DataFrame([{"run": "a", "other": "b", "replicates": True, "auc": 0.5}])
    pairs["verdict"] = "agree"
    diagonal, points = agreement_blocks(runs, pairs)[0].figure.axes[0].lines
    assert points.get_xydata().tolist() == [[0.5, 0.5]] and np.isfinite(diagonal.get_xydata()).all()
