import pytest

from catalog.turnover.inputs import read_metabolism
from etcmodel.turnover.features import network_features
from tests.model_toys import DIALECTS, document, reaction, toy, write


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_plain_reactions(dialect, tmp_path):
    model = read_metabolism(write(toy(dialect), tmp_path))
    assert set(model.isozymes["GLY"]) == {("gP1",), ("gP2",)}
    assert model.isozymes["RESP"] == (("gP3", "gP4"),)
    assert network_features(model).loc["GLY"].tolist() == [1, 2]
    assert model.network.stoichiometry[:, [model.network.column("GLY")]].nnz == 4


def test_columns_that_only_look_related_stay_apart(tmp_path):
    reactions = [
        reaction("A", {"x": -1, "y": 1}, rule="g"),
        reaction("A_REV", {"y": -1, "z": 1}, rule="h"),
        reaction("B_b", {"x": -1, "z": 1}, -5, rule="g"),
        reaction("growth", {"z": -1}, objective_coefficient=1),
    ]
    model = read_metabolism(write(document(reactions), tmp_path))
    found = [model.lookup.find(name) for name in ("A_REV", "B_b", "B_b_b", "R_A_f", "C")]
    assert found == ["A_REV", "B_b", "B_b (backward)", "A", None]
