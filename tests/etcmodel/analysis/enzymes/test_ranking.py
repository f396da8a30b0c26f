import numpy as np

from etcmodel.analysis.enzymes.ranking import places


def test_twins_share_a_place():
    assert places(np.array([[2, 5, 5 + 1e-12, 0, 3]]), 0).tolist() == [[4, 1, 1, np.inf, 3]]
