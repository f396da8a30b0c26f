"""What a model states is kept, or refused by name, whichever format states it."""

import numpy as np
import pytest

from etcmodel.network.exchanges import exchanges
from etcmodel.network.genes import with_knockouts
from etcmodel.network.names import resolve
from solvers.errors import EtcflowError
from tests.model_toys import (
    chain,
    changed,
    document,
    find,
    pooled_chain,
    reaction,
    read,
    solved_as_written,
    toy,
)
from tests.random_networks import simulated_growth

FORMS = ["json", "raven-yml", "mat", "xml"]


def without(network, *ids):
    return with_knockouts(network, ids).max_growth()


def noted(network, text):
    return any(text in note for note in network.notes)


@pytest.mark.parametrize("source", [{}, {"prot_pool": -1}], ids=["beside", "within"])
@pytest.mark.parametrize("name", ["membrane_pool", "prot_pool_m", "envelope"])
def test_proteins_drawn_from_a_second_pool_are_refused(tmp_path, source, name):
    model = chain(
        reaction("usage_prot_P2", {name: -1, "prot_P2": 1}, rule="g2"),
        reaction("share", source | {name: 1}, 0, 20),
    )
    with pytest.raises(EtcflowError, match=f"'{name}' is a second protein pool .*P2"):
        read(model, tmp_path)


@pytest.mark.parametrize("source", [{}, {"prot_pool": -1}], ids=["beside", "within"])
def test_reactions_that_pay_a_second_pool_are_refused(tmp_path, source):
    model = pooled_chain(
        reaction("B", {"x": -1, "y": 1, "membrane_pool": -0.005}, rule="g2"),
        reaction("share", source | {"membrane_pool": 1}, 0, 0.02),
    )
    with pytest.raises(EtcflowError, match=r"'membrane_pool' is a second protein pool \(B spend"):
        read(model, tmp_path)


def test_a_pool_row_beside_ecmpys_constraint_is_refused(tmp_path):
    with pytest.raises(EtcflowError, match="two protein pools"):
        read(pooled_chain(enzyme_constraint={"upperbound": 0.1}), tmp_path)


def test_a_cap_under_an_unknown_name_still_holds_and_is_noted(tmp_path):
    model = pooled_chain(reaction("give", {"E2": 1}, 0, 2e-4))
    model = changed(model, reaction("C", {"y": -1, "z": 1, "E2": -1e-4}, rule="g3"))
    model = changed(model, reaction("growth", {"z": -10}, objective_coefficient=1))
    network = read(model, tmp_path)
    assert network.max_growth() == pytest.approx(0.2)
    assert noted(network, "temperature does not act: E2")


@pytest.mark.parametrize("form", ["json", "xml"])
def test_autopacmens_gecko_form(tmp_path, form):
    reactions = [
        reaction("EX_glc", {"glc": -1}, -10),
        reaction("growth", {"y": -10}, objective_coefficient=1),
        reaction("ER_pool_TG_", {"prot_pool": 1}, 0, 0.05),
        reaction("_TG_ER_g1", {"g1_met": 1, "prot_pool": -50}),
        reaction("_TG_ER_g2", {"g2_met": 1, "prot_pool": -80}),
        reaction("_TG_EU_g3", {"g3_met": 1}, 0, 3e-4),
        reaction("_TG_arm_reaction_1", {"glc": -1, "im_1": 1}),
        reaction("A_TG_1", {"im_1": -1, "x": 2, "g1_met": -1e-4}, rule="g1"),
        reaction("A_TG_2", {"im_1": -1, "x": 2, "g2_met": -1e-4}, rule="g2"),
        reaction("B_TG_forward_TG_1", {"x": -1, "y": 1, "g3_met": -1e-4}, rule="g3"),
        reaction("B_TG_reverse_TG_1", {"x": 1, "y": -1, "g3_met": -1e-4}, rule="g3"),
    ]
    network = read(document(reactions), tmp_path, form)
    found = [(e.id, e.gene, e.kilodaltons) for e in network.enzymes]
    assert found == [("g1", "g1", 50), ("g2", "g2", 80), ("g3", "g3", None)]
    assert network.caps.tolist() == [np.inf, np.inf, 3e-4]
    assert list(exchanges(network)) == ["EX_glc"]
    assert resolve(network, "A") == {"A_TG_1": 1, "A_TG_2": 1}
    assert resolve(network, "B") == {"B_TG_forward_TG_1": 1, "B_TG_reverse_TG_1": -1}
    assert network.max_growth() == pytest.approx(0.3)


@pytest.mark.parametrize("bounds", [(0, 1000), (-1000, 1000), (0, 0)])
@pytest.mark.parametrize("rule", ["g2", ""])
def test_a_transport_that_cancels_out_is_no_supply(tmp_path, bounds, rule):
    table = {"ec-enzymes": [{"enzymes": p, "mw": 36000} for p in ("P1", "P2")]}
    full = chain(reaction("Kt", {"prot_P2": -0.3}, *bounds, rule), **table)
    for model in full, pooled_chain(reaction("Kt", {"prot_pool": -3e-4}, *bounds, rule)):
        network = read(model, tmp_path)
        assert network.has("Kt")
        assert (network.max_growth(), simulated_growth(network)) == pytest.approx((0.5, 0.5))


def light_chain(rule, *isozymes, mass=36000):
    proteins = [{"enzymes": f"P{k}", "genes": f"g{k}", "mw": 36000} for k in (1, 2, 3)]
    proteins[2]["mw"] = mass
    table = [
        {"id": "001_A", "kcat": 1, "enzymes": {"P1": 1}},
        {"id": "001_B", "kcat": 2, "enzymes": {"P2": 1}},
        *({"id": "002_A", "kcat": kcat, "enzymes": {"P3": 1}} for kcat in isozymes),
    ]
    model = pooled_chain(grams=0.001, **{"ec-enzymes": proteins, "ec-rxns": table})
    find(model, "A")["gene_reaction_rule"] = rule
    return model


@pytest.mark.parametrize(
    "model",
    [
        light_chain("g1 or g3", 0),
        light_chain("g1 or g3", np.nan),
        light_chain("g1 or g3", 1, mass=0),
        light_chain("g1 or g3"),
    ],
    ids=["kcat 0", "kcat NaN", "no mass", "not in the table"],
)
def test_a_light_isozyme_without_numbers_is_kept(tmp_path, model):
    network = read(model, tmp_path)
    rates = [without(network, *genes) for genes in ([], ["g1"], ["g3"], ["g1", "g3"])]
    assert rates == pytest.approx([0.5, 0.5, 0.5, 0])
    assert noted(network, "given the matrix's cost, in A") and not noted(network, "need no enzyme")


def test_a_subunit_that_the_light_table_lacks_is_still_needed(tmp_path):
    network = read(light_chain("(g1 and g9) or g3", 0.5), tmp_path)
    assert (without(network, "g9"), without(network, "g9", "g3")) == pytest.approx((1 / 3, 0))


@pytest.mark.parametrize("gene", ["fig|83.1.peg.1", "gi|1234|", "sp|P1|NAME_ECOLI"])
@pytest.mark.parametrize("listed", [True, False])
def test_a_bar_may_be_part_of_a_gene_id(tmp_path, gene, listed):
    model = pooled_chain()
    find(model, "A")["gene_reaction_rule"] = f"({gene}) and g5"
    model["genes"] = [{"id": gene}] * listed
    assert without(read(model, tmp_path), gene) == 0


@pytest.mark.parametrize("rule", ["g1|g3", "g1 | g3", "(g1)|(g3)", "g1||g3"])
def test_a_bar_between_genes_means_or(tmp_path, rule):
    model = pooled_chain()
    find(model, "A")["gene_reaction_rule"] = rule
    network = read(model, tmp_path)
    assert (without(network, "g1"), without(network, "g1", "g3")) == pytest.approx((0.5, 0))


@pytest.mark.parametrize(
    "rule", ["g1 and (g3", "g1) and g3 )", "((g1 and g3", "g1 and g3 or", "or g1 and g3 or ()"]
)
def test_a_rule_that_was_cut_short_is_mended(tmp_path, rule):
    model = chain()
    find(model, "A")["gene_reaction_rule"] = rule
    network = read(model, tmp_path)
    assert without(network, "g3") == 0 and noted(network, "gene rules of: A")


def test_infinite_kcats_are_named(tmp_path):
    model = toy("ecmpy")
    find(model, "FERM_num1")["kcat_MW"] = np.inf
    assert noted(read(model, tmp_path), "kcat_MW is infinite for FERM_num1")
    for r in model["reactions"]:
        r["kcat_MW"] = np.inf if "kcat" in r else ""
    with pytest.raises(EtcflowError, match="kcat_MW is infinite for GLY_num1"):
        read(model, tmp_path)


def test_a_bound_of_1000_holds_where_it_is_reached(tmp_path):
    model = chain(
        reaction("EX_glc", {"glc": -1}, -1000),
        reaction("A", {"glc": -1, "x": 2, "prot_P1": -0.1}, rule="g1"),
        reaction("B", {"x": -1, "y": 1, "prot_P2": -0.05}, rule="g2"),
        reaction("growth", {"y": -1000}, objective_coefficient=1),
        pool=1000,
    )
    network = read(model, tmp_path)
    assert (network.max_growth(), simulated_growth(network)) == pytest.approx((1, 1))
    assert solved_as_written(model) == pytest.approx(1)


@pytest.mark.parametrize("form", FORMS)
def test_an_enzymes_flux_as_the_objective_is_not_growth(tmp_path, form):
    """COBRApy's JSON and YAML lose the direction, so a minimised flux comes back maximised."""
    model = chain()
    find(model, "growth")["objective_coefficient"], find(model, "A")["objective_coefficient"] = 0, 1
    network = read(model, tmp_path, form)
    assert network.growth == "growth" and noted(network, "it maximises A")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("goal", ["EX_glc", "EX_x"])
def test_an_exchange_as_the_objective_is_not_growth_without_formulas_either(tmp_path, form, goal):
    model = chain(reaction("EX_x", {"x": -1}))
    find(model, "growth")["objective_coefficient"] = 0
    find(model, goal)["objective_coefficient"] = 1
    network = read(model, tmp_path, form)
    assert network.max_growth() == pytest.approx(0.5) and noted(network, f"maximises {goal}")


def test_other_terms_of_the_objective_are_named(tmp_path):
    model = chain()
    find(model, "prot_pool_exchange")["objective_coefficient"] = -0.01
    assert noted(read(model, tmp_path), "terms in prot_pool_exchange are dropped")


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        (None, {"user_defined_constraints": [{}]}, "section user_defined_constraints"),
        (None, {"objective_direction": "up"}, "direction is 'up'"),
        ("metabolites", {"_bound": 2}, "metabolites glc are not balanced"),
        ("metabolites", {"_constraint_sense": "L"}, "metabolites glc are not balanced"),
        ("reactions", {"variable_kind": "integer"}, "variable_kind of EX_glc"),
        ("reactions", {"gene_reaction_rule": ["a", "b"]}, "a list for its gene rule"),
        ("reactions", {"<<": {"upper_bound": 1}}, "merge key"),
    ],
)
def test_json_fields_that_cannot_be_kept(tmp_path, section, change, message):
    model = chain()
    (model[section][0] if section else model).update(change)
    with pytest.raises(EtcflowError, match=message):
        read(model, tmp_path)


def test_an_unknown_section_is_noted(tmp_path):
    assert noted(read(chain(thermodynamics={"A": -3}), tmp_path), "not read: thermodynamics")


@pytest.mark.parametrize("form", ["raven-yml", "json"])
def test_a_concentration_that_no_bound_enforces_is_noted(tmp_path, form):
    model = toy("gecko4")
    model["ec-enzymes"][0]["concs"] = model["ec-enzymes"][1]["concs"] = 1.5
    find(model, "usage_prot_P1")["upper_bound"] = 1.5
    assert noted(read(model, tmp_path, form), "no bound enforces it: P2.")


@pytest.mark.parametrize("form", ["json", "cobra-yml", "xml"])
def test_geckopy_describes_proteins_in_their_notes(tmp_path, form):
    model = chain()
    protein = next(m for m in model["metabolites"] if m["id"] == "prot_P1")
    protein["notes"] = {"mw": "50000.0", "sequence": "MKV", "gene": "b0001"}
    enzyme = read(model, tmp_path, form).enzymes[0]
    assert (enzyme.kilodaltons, enzyme.sequence, enzyme.gene) == (50, "MKV", "b0001")


@pytest.mark.parametrize("form", ["json", "cobra-yml", "xml"])
def test_symbols_names_subsystems_and_ec_numbers_are_kept(tmp_path, form):
    model = chain(genes=[{"id": "g1", "name": "glk"}, {"id": "g2", "name": "g2"}])
    find(model, "A").update(
        name="kinase",
        notes={"SUBSYSTEM": "Glycolysis"},
        annotation={"ec-code": ["2.7.1.1", "2.7.1.-"]},
    )
    network = read(model, tmp_path, form)
    assert (network.gene_symbols, network.reaction_names["A"]) == ({"g1": "glk"}, "kinase")
    assert network.subsystems == {"A": ("Glycolysis",)}
    assert network.ec_numbers == {"A": ("2.7.1.1", "2.7.1.-")}
    assert without(network, "glk") == 0


def carrier_chain(taken, returned):
    lumped = {f"u{k}": -amount for k, amount in enumerate(taken)} | {"carrier": returned, "wall": 1}
    return chain(
        *(reaction(f"W{k}", {"y": -1, "carrier": -1, f"u{k}": 1}) for k in range(len(taken))),
        reaction("lump", lumped),
        reaction("growth", {"y": -10, "wall": -0.1}, objective_coefficient=1),
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_carrier_that_rounding_unbalances_is_balanced(tmp_path, seed):
    taken = np.random.default_rng(seed).uniform(0.1, 0.3, 2 + seed % 3).round(9)
    network = read(carrier_chain(taken.tolist(), round(taken.sum(), 6)), tmp_path)
    expected = 5 / (10 + 0.1 * taken.sum())
    assert (network.max_growth(), simulated_growth(network)) == pytest.approx((expected, expected))
    assert noted(network, "balanced exactly: lump (by")


@pytest.mark.parametrize("returned", [0.4895855, 0.48])
def test_an_exact_balance_and_a_real_loss_are_left_alone(tmp_path, returned):
    network = read(carrier_chain([0.4542113, 0.0353742], returned), tmp_path)
    assert returned in network.stoichiometry.data and not noted(network, "Rounded")
