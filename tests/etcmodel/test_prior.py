import numpy as np
import pytest

from etcmodel.prior import SATURATION, Prior, parameter_names
from solvers.errors import EtcflowError


def prior_of(tm, topt):
    names = (*parameter_names(["E"]), SATURATION)
    return Prior(names, np.array([tm, topt, -6000, 0.0]), np.array([1.0, 1.0, 1.0, 1.0]), 1)


def test_draws_follow_the_restricted_normals():
    tm, topt, _, saturation = prior_of(320, 320).draw(np.random.default_rng(0), 20_000).T
    assert (tm > topt).all() and (saturation > 0).all()
    assert tm.mean() - 320 == pytest.approx(1 / np.sqrt(np.pi), abs=0.02)  # the greater of two
    assert saturation.mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.02)  # a half normal


def test_a_prior_with_no_room_is_named():
    with pytest.raises(EtcflowError, match="E_Tm leaves almost no room"):
        prior_of(300, 340).draw(np.random.default_rng(0), 1)
