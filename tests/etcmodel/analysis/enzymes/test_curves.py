import numpy as np
import pytest

from etcmodel.analysis.enzymes.curves import enzyme_curves
from etcmodel.thermal import ZERO_CELSIUS
from tests.ensembles import ensemble


def test_an_enzyme_is_half_folded_at_its_tm_and_at_full_rate_at_its_topt(demo):
    members = ensemble(demo, 1)
    truth = demo.frame(members.particles).iloc[0] - ZERO_CELSIUS
    curves = enzyme_curves(members, truth[["ATP1_Tm", "ATP1_Topt"]]).query("gene == 'ATP1'")
    assert curves["native_median"].iloc[0] == pytest.approx(0.5)
    assert curves["rate_median"].iloc[1] == pytest.approx(1)
    np.testing.assert_allclose(curves["activity_low"], curves["native_low"] * curves["rate_low"])
