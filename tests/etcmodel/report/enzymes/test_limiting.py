import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.report.enzymes.limiting import limits_answer


@pytest.mark.parametrize(
    ("melted", "posterior", "expected"),
    [(12, True, "{}"), (8, True, "Perhaps {}"), (12, False, "Perhaps {}")],
)
def test_the_headline_is_as_sure_as_the_members(demo, melted, posterior, expected):
    particles = demo.frame(np.tile(demo.prior.mean, (12, 1)))
    particles.loc[: melted - 1, "GDH1_Tm"] = 314.0
    particles.loc[melted:, "FAS1_Tm"] = 316.0
    members = Ensemble(Evaluator(demo.select(["aerobic"])), particles, posterior, misfits=())
    step = demo.naming.label(demo.naming.find_step("GDH1"))
    assert limits_answer(answer(members)).answer == expected.format(step)
