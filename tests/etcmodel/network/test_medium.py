from dataclasses import replace

import numpy as np
import pytest

from catalog.storage.cache import DiskCache
from etcmodel.network.cone import make_cone
from etcmodel.network.exchanges import exchanges, find_exchange
from etcmodel.network.medium import carbon_uptake, describe, find_maintenance, with_medium
from etcmodel.network.plain import growth_program
from solvers import EtcflowError, Solver
from tests.model_files import load
from tests.model_toys import document, find, reaction, read, solved_as_written, toy


@pytest.mark.parametrize("name", ["r_1992", "r_1992_REV", "s_1277", "Oxygen", "O2"])
def test_a_medium_bound_lands_on_the_uptake_half_of_a_split_exchange(data_dir, name):
    network = load(data_dir, "ecYeast7_v1.0_batch.mat")
    limited = with_medium(network, {name: 1})
    changed = (limited.upper != network.upper) | (limited.lower != network.lower)
    assert np.flatnonzero(changed).tolist() == [network.column("r_1992_REV")]
    assert exchanges(limited)["r_1992"].limit == 1


def test_net_uptake_obeys_the_limit(data_dir):
    network = with_medium(load(data_dir, "ecYeast7_v1.0_batch.mat"), {"r_1992": 1})
    flux = make_cone(network, {}).directions @ Solver(growth_program(network)).solve().primal
    uptake = find_exchange(network, "r_1992").uptake
    assert sum(w * flux[network.column(r)] for r, w in uptake.items()) == pytest.approx(1)


@pytest.mark.parametrize("limit", [0, 0.5, 4, np.inf])
@pytest.mark.parametrize(
    "halves",
    [
        [("EX_o2", -1, -1000, 1000)],
        [("EX_o2", -1, 0, 1000)],
        [("EX_o2", 1, -1000, 7)],
        [("EX_o2", -1, 0, 1000), ("EX_o2_REV", 1, 0, 0)],
        [("EX_o2", -1, -3, 1000), ("EX_o2_reverse", 1, 0, 1000)],
        [("air_in", 2, 0, 1000), ("air_out", -1, 0, 1000)],
    ],
)
def test_every_way_to_write_an_exchange(tmp_path, halves, limit):
    model = toy("gecko3", [1, 1, 3, 1])
    others = [r for r in model["reactions"] if r["id"] != "EX_o2"]
    written = [reaction(name, {"o2": sign}, low, high) for name, sign, low, high in halves]
    network = with_medium(read(document(others + written), tmp_path), {"o2": limit})
    find(model, "EX_o2")["lower_bound"] = -limit
    assert network.max_growth() == pytest.approx(solved_as_written(model))
    assert describe(network).oxygen.limit == limit


def test_a_forced_uptake_gives_way_only_to_a_lower_limit(data_dir):
    network = load(data_dir, "ecPARe_prot.yml")
    j = network.column("1808")
    assert with_medium(network, {"glycerol": 20}).upper[j] == network.upper[j] < 0
    limited = with_medium(network, {"glycerol": 5})
    assert (limited.lower[j], limited.upper[j]) == (-5, 0)


@pytest.mark.parametrize(
    ("medium", "message"),
    [
        ({"EX_glc": -10}, "uptake is positive"),
        ({"EX_glc": np.nan}, "expected 0 or more"),
        ({"EX_glc": 1, "glc": 2}, "are one exchange"),
        ({"ATPM": 1}, "inside the network"),
        ({"EX_glk": 1}, "unknown exchange 'EX_glk'"),
        ({"prot_pool_exchange": 1}, "unknown exchange"),
    ],
)
def test_a_wrong_medium_is_refused(tmp_path, medium, message):
    with pytest.raises(EtcflowError, match=message):
        with_medium(read(toy("gecko3"), tmp_path), medium)


@pytest.mark.parametrize(
    ("file", "carbon", "maintenance"),
    [
        ("ecYeast7_v1.0_batch.mat", "r_1714", ("NGAM", 0.7)),
        ("eciML1515_batch.mat", "EX_glc__D_e", ("ATPM", 6.86)),
        ("eciYali_batch.xml", "y001714", ("xMAINTENANCE", 0)),
        ("eciYali5-GEM.yml", "1808", ("xMAINTENANCE", 0)),
        ("EC_iCH360.json", "EX_glc__D_e", ("ATPM_fw", 6.86)),
        ("ecCGL1.json", "EX_glc_e", ("ATPM", 0)),
    ],
)
def test_carbon_source_and_maintenance_of_public_files(data_dir, file, carbon, maintenance):
    network = load(data_dir, file)
    assert carbon_uptake(network) == exchanges(network)[carbon].uptake
    assert find_maintenance(network) == maintenance
    assert find_exchange(network, "oxygen").limit == np.inf
    assert find_exchange(network, "glucose").carbons == 6


def test_the_main_carbon_source_follows_the_medium(data_dir):
    network = with_medium(load(data_dir, "eciML1515_batch.mat"), {"glucose": 0, "acetate": 10})
    assert describe(network).carbon_sources[0].id == "EX_ac_e"


def test_the_cached_carbon_source_follows_the_medium(data_dir, tmp_path):
    network, cache = load(data_dir, "eciML1515_batch.mat"), DiskCache(tmp_path)
    media = {"EX_ac_e": {"glucose": 0.01, "acetate": 10}, "EX_glc__D_e": {"acetate": 0.01}}
    for main, medium in 2 * list(media.items()):
        assert describe(with_medium(network, medium), cache=cache).carbon_sources[0].id == main
    assert len(list(tmp_path.iterdir())) == 2


def test_describe(data_dir):
    network = with_medium(load(data_dir, "ecPARe_prot.yml"), {"oxygen": 0, "ammonium": 2})
    assert describe(network).lines() == [
        "Carbon source: glycerol (1808) at most 11.23 mmol/gDW/h",
        "Oxygen: oxygen (1992) closed",
        "Other limited uptakes: ammonium (1654) at most 2 mmol/gDW/h",
        "Forced fluxes: 1672 8.327 to 9.203; 1808 -11.23 to -10.16",
        "Growth cap: 0.454 1/h",
        "Maintenance: 19.71 mmol ATP/gDW/h (xMAINTENANCE)",
    ]


def test_a_file_without_names_or_formulas(tmp_path):
    model = toy("smoment")
    find(model, "ATPM")["id"] = "R9"
    network = replace(read(model, tmp_path), formulas={})
    assert find_maintenance(network) == ("R9", 1)
    assert [source.id for source in describe(network).carbon_sources] == ["EX_glc"]
    assert find_maintenance(network.with_bounds({"R9": (0, 1000)})) is None
    with pytest.raises(EtcflowError, match="no organic carbon"):
        carbon_uptake(with_medium(network, {"glc": 0}))


def test_a_formula_after_a_name_is_not_shown(tmp_path):
    model = toy("gecko3")
    next(m for m in model["metabolites"] if m["id"] == "o2").update(name="O2 O2", formula="O2")
    assert find_exchange(read(model, tmp_path), "O2 O2").name == "O2"
