from dataclasses import replace

import pytest

from etcmodel.network.readers import read_model


def test_slow_growth_is_as_exact_as_fast_growth(data_dir):
    """Only protein limits this model, so growth is in proportion to the pool."""
    human = read_model(data_dir / "organisms" / "ecHumanGEM_batch.mat")
    for share in (1 / 20, 1 / 2000):
        growth = replace(human, pool=share * human.pool).max_growth()
        assert growth == pytest.approx(share * 0.0205574398054, rel=1e-9, abs=0)
