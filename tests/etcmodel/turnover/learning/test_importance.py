from etcmodel.turnover.examples import FLUX
from etcmodel.turnover.learning.importance import importance
from tests.turnover_fixtures import synthetic


def test_importance_tells_signal_from_noise():
    table = importance(synthetic(), permutations=30).set_index("feature")
    assert table["importance"].idxmax() == FLUX
    assert table["p_value"][FLUX] == 1 / 31 and table["p_value"]["noise"] > 0.05
