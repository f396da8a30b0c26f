import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from etcmodel.analysis.claims import Claims
from etcmodel.prior import Prior
from etcmodel.report.agreement import agreement_answers, agreement_blocks, one_seed_answer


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


@pytest.mark.parametrize("count", [6, 64])
def test_what_another_seed_would_do_agrees_with_a_simulation(count):
    runs = np.random.default_rng(0).normal(size=(2, 4000, count))
    ends = np.quantile(runs, (0, 1) if count < 19 else (0.05, 0.95), axis=2, method="weibull")
    share = np.diff(np.median(runs, axis=2), axis=0).std() / np.diff(ends, axis=0).mean()
    stated = re.search(r"(\d+)%", one_seed_answer(Claims(count, True)).detail)[1]
    assert int(stated) / 100 == pytest.approx(share, rel=0.12)


def test_a_fixed_parameter_has_no_shift():
    prior = Prior(("x", "y"), np.zeros(2), np.array([2.0, 0.0]))
    runs = [SimpleNamespace(label=k, prior=prior, sample=np.array([[1.0, 0.0]])) for k in "ab"]
    pairs = pd.DataFrame([{"run": "a", "other": "b", "replicates": True, "auc": 0.5}])
    pairs["verdict"] = "agree"
    diagonal, points = agreement_blocks(runs, pairs)[0].figure.axes[0].lines
    assert points.get_xydata().tolist() == [[0.5, 0.5]] and np.isfinite(diagonal.get_xydata()).all()
