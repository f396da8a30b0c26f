import numpy as np
import pytest

from solvers.errors import EtcflowError


def test_datasets_are_selected_in_the_studys_order(demo):
    assert demo.select(["chemostat", "aerobic"]).datasets == demo.datasets[::2]
    assert demo.select("aerobic").datasets == demo.datasets[:1]
    with pytest.raises(EtcflowError, match="no dataset is selected"):
        demo.select([])


def test_an_array_of_another_width_is_refused(demo):
    with pytest.raises(EtcflowError, match=r"rows of 96 parameters, .* shape \(2, 3\)"):
        demo.frame(np.ones((2, 3)))
