import numpy as np
import pytest

from etcmodel.parameters.saturation import SaturationBlock
from etcmodel.parameters.thermal import thermal_prior
from etcmodel.prior import Prior
from solvers.errors import EtcflowError


def prior_of(tm, topt):
    thermal = thermal_prior(["E"], [tm, topt, -6000], np.ones(3))
    return Prior.joined([thermal, SaturationBlock.of(0.0, 1.0).prior])


def test_draws_follow_the_restricted_normals():
    tm, topt, _, saturation = prior_of(320, 320).draw(np.random.default_rng(0), 20_000).T
    assert (tm > topt).all() and (saturation > 0).all()
    assert tm.mean() - 320 == pytest.approx(1 / np.sqrt(np.pi), abs=0.02)  # the greater of two
    assert saturation.mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.02)  # a half normal


def test_a_prior_with_no_room_is_named():
    with pytest.raises(EtcflowError, match="E_Tm leaves almost no room"):
        prior_of(300, 340).draw(np.random.default_rng(0), 1)


def test_the_log_density_is_the_normal_s_inside_the_support():
    points = np.array([[321, 310, -6000, 2.0], [309, 310, -6000, 2.0], [320, 310, -6000, -1.0]])
    assert prior_of(320, 310).log_density(points).tolist() == [-2.5, -np.inf, -np.inf]
