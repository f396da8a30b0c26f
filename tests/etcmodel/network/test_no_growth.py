import pytest

from etcmodel.network.genes import with_knockouts
from etcmodel.network.medium import with_medium
from etcmodel.network.no_growth import what_blocks_growth
from tests.model_files import load
from tests.model_toys import chain, reaction, read

WALL = reaction("growth", {"y": -10, "wall": -0.1}, objective_coefficient=1)
ANCHOR = reaction("W", {"y": -1, "carrier": -1, "u": 1}, rule="g3")


@pytest.mark.parametrize(
    ("reactions", "cause"),
    [
        ([], None),
        ([WALL], "it cannot make wall, which growth needs"),
        (
            [WALL, reaction("lump", {"y": -1, "u": -1, "wall": 1})],
            "it cannot make u, which lump needs",
        ),
        (
            [WALL, ANCHOR, reaction("lump", {"u": -0.5, "carrier": 0.499, "wall": 1})],
            "the reaction lump is unbalanced by 0.2% of its u",
        ),
        (
            [reaction("growth", {"y": -10, "waste": 1}, objective_coefficient=1)],
            "nothing consumes waste, which growth makes",
        ),
        (
            [reaction("B", {"x": -1, "y": 1, "prot_P2": -5}, 0, 0, "g2")],
            "it cannot make y, which growth needs; opening B would restore growth",
        ),
        (
            [reaction("usage_prot_P1", {"prot_pool": -1, "prot_P1": 1}, 0, 0)],
            "it cannot make y, which growth needs; opening A would restore growth",
        ),
        (
            [reaction("EX_glc", {"glc": -1})],
            "it cannot make y, which growth needs; no open uptake has carbon",
        ),
        (
            [reaction("growth", {"y": -10}, 0, 0, objective_coefficient=1)],
            "the growth reaction growth is closed",
        ),
    ],
)
def test_the_cause_of_zero_growth_is_named(tmp_path, reactions, cause):
    network = read(chain(*reactions), tmp_path)
    assert (network.max_growth() == 0) == bool(cause)
    assert what_blocks_growth(network) == cause


def test_on_a_genome_scale_model(data_dir):
    network = load(data_dir, "eciML1515_batch.mat")
    assert "L-Histidine" in what_blocks_growth(with_knockouts(network, ["hisD"]))
    assert "L-Cysteine" in what_blocks_growth(with_medium(network, {"EX_so4_e": 0}))
