import numpy as np

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble


def test_a_row_is_read_by_its_names_and_not_its_order(demo):
    backwards = demo.frame(demo.prior.mean).iloc[0, ::-1]
    np.testing.assert_array_equal(Ensemble(Evaluator(demo), backwards).particles, [demo.prior.mean])
