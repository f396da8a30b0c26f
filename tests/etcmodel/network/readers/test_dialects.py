import json

import numpy as np
import pytest

from etcmodel.evaluation.culture import Culture
from etcmodel.network.exchanges import exchanges
from etcmodel.network.names import resolve
from etcmodel.network.plain import max_growth
from etcmodel.network.readers.dialects import NoEnzymes
from solvers.errors import EtcflowError
from tests.model_toys import (
    DIALECTS,
    KILODALTONS,
    POOL,
    TOY_GROWTH,
    document,
    find,
    reaction,
    read,
    solved_as_written,
    toy,
)
from tests.random_networks import study_of


def weakened(network, enzyme, burden):
    return max_growth(network, np.array([burden if e.id == enzyme else 1 for e in network.enzymes]))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_states_the_same_budget(tmp_path, dialect):
    generator = np.random.default_rng(0)
    for _ in range(8):
        factors = generator.lognormal(0, 1, 4)
        network = read(toy(dialect, factors), tmp_path)
        assert (network.dialect, network.pool) == (DIALECTS[dialect], pytest.approx(POOL))
        assert network.max_growth() == pytest.approx(solved_as_written(toy("gecko1", factors)))


def test_the_pool_limits_the_toy():
    model = toy("gecko1")
    find(model, "prot_pool_exchange")["upper_bound"] *= 1.1
    assert solved_as_written(model) > 1.01 * TOY_GROWTH


def test_the_direction_of_protein_columns_is_not_assumed(tmp_path):
    backwards, forwards = read(toy("gecko3"), tmp_path), read(toy("gecko4"), tmp_path)
    assert backwards.pool == forwards.pool > 0
    assert np.array_equal(backwards.demand.toarray(), forwards.demand.toarray())
    assert backwards.demand.min() == 0
    assert backwards.demand[0, backwards.column("GLY_EXP_1")] == pytest.approx(50 / 3600 / 31)


@pytest.mark.parametrize("dialect", ["gecko3", "gecko4"])
def test_minimising_protein_lowers_usage_whichever_way_it_is_signed(tmp_path, dialect):
    network = read(toy(dialect), tmp_path)
    study = study_of(network)
    (problem,) = Culture(study, study.datasets[0]).problems(np.zeros((1, 5)), network.pool)
    state = problem.least_protein({"growth": (TOY_GROWTH / 2, TOY_GROWTH / 2)})
    model = toy("gecko4")
    find(model, "BIOMASS").update(lower_bound=TOY_GROWTH / 2, objective_coefficient=0)
    find(model, "prot_pool_exchange")["objective_coefficient"] = -1
    least = -solved_as_written(model) / 1000
    assert 0 < least < 0.6 * POOL and state["protein"] == pytest.approx(least)
    assert state.enzyme_use().min() == 0 and state.enzyme_use().sum() == pytest.approx(least)


@pytest.mark.parametrize("form", ["raven-yml", "mat", "xml"])
def test_a_file_without_sequences_says_what_that_costs(tmp_path, form):
    notes = " ".join(read(toy("gecko3"), tmp_path, form).notes)
    assert ("no sequence" in notes and "prior table" in notes) == (form == "xml")


def test_autopacmen_splits_a_reversible_reaction_of_a_measured_enzyme(tmp_path):
    """Each direction has an arm, which is a drain on a row of its own and yet no exchange."""
    reactions = [
        reaction("EX_a", {"a": -1}, -100),
        reaction("GROW", {"b": -1}, objective_coefficient=1),
        reaction("ER_pool_TG_", {"prot_pool": 1}, 0, 0.1),
        reaction("ENZYME_DELIVERY_g2", {"ENZYME_g2": 1}, 0, 0.001),
    ]
    for way, sign in (("forward", -1), ("reverse", 1)):
        entries = {"a": -sign, "b": sign, f"armm_X_{way}": 1}
        measured = entries | {"prot_pool": -0.02, "ENZYME_g2": -0.001}
        reactions += [
            reaction(f"armr_X_{way}", {f"armm_X_{way}": -1}),
            reaction(f"X_GPRSPLIT_1_TG_{way}", entries | {"prot_pool": -0.04}, rule="g1 or g2"),
            reaction(f"X_GPRSPLIT_2_TG_{way}", measured, rule="g2"),
        ]
    network = read(document(reactions), tmp_path, "xml")
    assert network.max_growth() == pytest.approx(1 + 0.08 / 0.04)
    assert weakened(network, "g2", 1.6) == pytest.approx(1 / 1.6 + 0.08 / 0.04)
    assert list(exchanges(network)) == ["EX_a"]
    assert sorted(resolve(network, "X").values()) == [-1, -1, 1, 1]


@pytest.mark.parametrize("dialect", ["gecko3", "gecko4"])
def test_a_protein_closed_in_the_file_stays_an_enzyme(tmp_path, dialect):
    model = toy(dialect)
    find(model, "usage_prot_P1").update(lower_bound=0, upper_bound=0)
    network = read(model, tmp_path)
    assert network.caps[0] == 0
    assert network.max_growth() == pytest.approx(solved_as_written(model))


def backwards_toy(cost):
    return document(
        [
            reaction("EX_a", {"a": -1}, -100),
            reaction("BACK", {"b": -1, "a": 1, "prot_pool": cost}, -10, 10),
            reaction("GROW", {"b": -1}, objective_coefficient=1),
            reaction("prot_pool_exchange", {"prot_pool": 1}, 0, 0.1),
        ]
    )


def test_backward_flux_does_not_escape_its_enzyme_cost(tmp_path):
    network = read(backwards_toy(-0.05), tmp_path)
    assert network.max_growth() == pytest.approx(2)
    assert "BACK" in network.notes[0]


def test_flux_never_refunds_protein(tmp_path):
    with pytest.raises(EtcflowError, match="protein is produced by BACK"):
        read(backwards_toy(0.05), tmp_path)


@pytest.mark.parametrize(
    ("dialect", "supply", "change", "pooled"),
    [
        ("gecko3", "usage_prot_P5", {"lower_bound": -1}, True),
        ("gecko4", "usage_prot_P5", {"upper_bound": 1}, True),
        ("gecko3", "usage_prot_P5", {"lower_bound": -1, "metabolites": {"prot_P5": -1}}, False),
        ("gecko1", "draw_prot_P5", {"upper_bound": 2e-5}, True),
        (
            "gecko1",
            "draw_prot_P5",
            {"id": "prot_P5_exchange", "upper_bound": 2e-5, "metabolites": {"prot_P5": 1}},
            False,
        ),
    ],
)
def test_measured_enzymes_count_against_the_right_budget(tmp_path, dialect, supply, change, pooled):
    model = toy(dialect)
    find(model, "EX_o2")["lower_bound"] = -1
    find(model, supply).update(change)
    network = read(model, tmp_path)
    assert network.pooled.tolist() == [True] * 4 + [pooled]
    assert network.max_growth() == pytest.approx(solved_as_written(model))
    find(model, "FERMNo1" if dialect == "gecko1" else "FERM_EXP_1")["metabolites"]["prot_P5"] *= 2
    assert weakened(network, "P5", 2) == pytest.approx(solved_as_written(model))
    assert weakened(network, "P5", 2) < 0.8 * network.max_growth()


def test_a_model_may_have_caps_and_no_pool(tmp_path):
    model = toy("gecko1")
    kept = [r for r in model["reactions"] if "prot_pool" not in r["metabolites"]]
    supplies = [reaction(f"prot_{p}_exchange", {f"prot_{p}": 1}) for p in KILODALTONS]
    with pytest.raises(NoEnzymes, match="_batch"):
        read(document(kept + supplies), tmp_path)
    supplies[2]["upper_bound"] = 1e-5
    model = document(kept + supplies)
    network = read(model, tmp_path)
    assert network.pool == np.inf
    assert network.max_growth() == pytest.approx(solved_as_written(model))


def test_autopacmen_measured_proteins_pay_into_the_pool_too(tmp_path):
    model = toy("smoment")
    find(model, "FERM")["metabolites"]["ENZYME_gP5"] = -1 / (3600 * 70)
    find(model, "RESP")["metabolites"]["ENZYME_gP3"] = -1 / (3600 * 17)
    deliveries = [
        reaction(f"ENZYME_DELIVERY_{g}", {f"ENZYME_{g}": 1}, 0, 2e-5) for g in ("gP5", "gP3")
    ]
    model = document(model["reactions"] + deliveries)
    network = read(model, tmp_path)
    assert network.max_growth() == pytest.approx(solved_as_written(model))
    assert network.max_growth() < 0.9 * TOY_GROWTH
    ids = [enzyme.id for enzyme in network.enzymes]
    assert sorted(ids) == ["GLY_enzyme", "gP3", "gP3+gP4", "gP5"]
    e = ids.index("gP5")
    assert network.pooled[e]
    assert (network.enzymes[e].kilodaltons, network.caps[e]) == pytest.approx((41, 41 * 2e-5))


@pytest.mark.parametrize("bounds", [(0, 1000), (0, 3), (9, 1000), (-2, 3)])
def test_light_isozymes_share_the_bounds_of_their_reaction(tmp_path, bounds):
    model = toy("light")
    find(model, "GLY").update(lower_bound=bounds[0], upper_bound=bounds[1])
    network = read(model, tmp_path)
    assert network.max_growth() == pytest.approx(solved_as_written(model))
    find(model, "GLY")["metabolites"]["prot_pool"] = -80_000 / 3600 / 23
    assert weakened(network, "P1", 100) == pytest.approx(solved_as_written(model))


def test_in_a_light_model_the_matrix_overrules_the_table(tmp_path):
    model = toy("light")
    find(model, "GLY")["metabolites"]["prot_pool"] *= 3
    network = read(model, tmp_path)
    assert network.max_growth() == pytest.approx(solved_as_written(model))
    assert "GLY" in network.notes[0]


def test_a_kcat_of_zero_is_free_and_listed(tmp_path):
    full, light, ecmpy = toy("gecko3"), toy("light"), toy("ecmpy")
    full["ec-rxns"][-1]["kcat"] = light["ec-rxns"][-1]["kcat"] = 0
    del find(full, "FERM_EXP_1")["metabolites"]["prot_P5"]
    del find(light, "FERM")["metabolites"]["prot_pool"]
    find(ecmpy, "FERM_num1").update(kcat="", kcat_MW="")
    for model in full, light, ecmpy:
        network = read(model, tmp_path)
        assert network.max_growth() == pytest.approx(solved_as_written(full))
        assert "Without a kcat" in network.notes[0] and "FERM" in network.notes[0]


def test_a_blank_mass_never_reaches_the_solver(tmp_path):
    model = toy("light")
    model["ec-enzymes"][1]["mw"] = float("nan")
    network = read(model, tmp_path)
    assert network.max_growth() == pytest.approx(TOY_GROWTH)
    assert "no molecular weight is given the matrix's cost, in GLY" in network.notes[0]
    model = toy("gecko1")
    find(model, "draw_prot_P2")["metabolites"]["prot_pool"] = 0
    assert "never limit growth: P2" in read(model, tmp_path).notes[0]
    find(model, "draw_prot_P2")["metabolites"]["prot_pool"] = float("nan")
    with pytest.raises(EtcflowError, match="'draw_prot_P2' has the coefficient nan"):
        read(model, tmp_path)


def test_one_protein_cannot_appear_twice(tmp_path):
    model = toy("gecko3")
    model["reactions"].append(find(model, "usage_prot_P1") | {"id": "usage_prot_P1_again"})
    with pytest.raises(EtcflowError, match=r"'P1' is supplied twice.*usage_prot_P1_again"):
        read(model, tmp_path)
    model["reactions"][-1]["id"] = "usage_prot_P1"
    with pytest.raises(EtcflowError, match="'usage_prot_P1' appears 2 times"):
        read(model, tmp_path)


def test_a_repeated_accession_is_merged_only_if_its_mass_agrees(tmp_path):
    model = toy("light")
    model["ec-enzymes"].append(model["ec-enzymes"][0] | {"genes": "twin"})
    assert read(model, tmp_path).enzymes[0].gene == "gP1/twin"
    model["ec-enzymes"][-1]["mw"] = 1
    with pytest.raises(EtcflowError, match="'P1' is listed twice"):
        read(model, tmp_path)


def test_an_ambiguous_pool_can_be_named(tmp_path):
    model = json.loads(json.dumps(toy("smoment")).replace("prot_pool", "x"))
    assert read(model, tmp_path).max_growth() == pytest.approx(TOY_GROWTH)
    for name in "GLY", "RESP", "FERM":
        find(model, name)["metabolites"]["y"] = -0.01
    model = document([*model["reactions"], reaction("EX_y", {"y": 1})])
    with pytest.raises(EtcflowError, match="any of x, y could be the protein pool"):
        read(model, tmp_path)
    assert read(model, tmp_path, pool="x").max_growth() == pytest.approx(TOY_GROWTH)
    with pytest.raises(EtcflowError, match="unknown pool metabolite 'z'"):
        read(model, tmp_path, pool="z")


@pytest.mark.parametrize("goal", ["prot_pool_exchange", "EX_etoh", "ATPM", None])
def test_growth_is_found_under_another_objective(tmp_path, goal):
    model = toy("gecko3")
    for r in model["reactions"]:
        r["objective_coefficient"] = int(r["id"] == goal)
    network = read(model, tmp_path)
    assert network.growth == "BIOMASS"
    assert "objective is not growth" in network.notes[0]


def test_growth_is_never_guessed_blindly(tmp_path):
    model = toy("gecko3")
    find(model, "BIOMASS").update(id="R7", objective_coefficient=0)
    with pytest.raises(EtcflowError, match="cannot tell which reaction is growth"):
        read(model, tmp_path)
    assert read(model, tmp_path, growth="R7").max_growth() == pytest.approx(TOY_GROWTH)
