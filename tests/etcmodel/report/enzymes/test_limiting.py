import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.report.enzymes.limiting import limits_answer


@pytest.mark.parametrize(
    ("melted", "independent", "expected"),
    [(10, True, "GDH1"), (7, True, "Perhaps GDH1"), (10, False, "Perhaps GDH1")],
)
def test_the_headline_is_as_sure_as_the_members(demo, melted, independent, expected):
    particles = demo.frame(np.tile(demo.prior.mean, (10, 1)))
    particles.loc[: melted - 1, "GDH1_Tm"] = 314.0
    particles.loc[melted:, "FAS1_Tm"] = 316.0
    members = Ensemble(Evaluator(demo.select(["aerobic"])), particles, independent)
    assert limits_answer(answer(members)).answer == expected
