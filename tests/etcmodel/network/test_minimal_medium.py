import math
from dataclasses import replace

import pytest

from catalog.study.models import load_model
from etcmodel.network.byproducts import with_secretion_limits
from etcmodel.network.exchanges import Exchange, exchanges
from etcmodel.network.medium import carbon_sources, with_medium
from etcmodel.network.minimal_medium import main_substrate, minimal_medium
from etcmodel.network.readers import read_model
from etcmodel.network.stoichiometry import SteadyStates, without_limits

FORMULAS = {
    "glc": "C6H12O6",
    "o2": "O2",
    "co2": "CO2",
    "fe2": "Fe",
    "fe3": "Fe",
    "so4": "O4S",
    "so3": "O3S",
    "btn": "C10H16N2O3S",
    "thm": "C12H17N4OS",
    "atp": "C10H16N5O13P3",
}
REACTIONS = {
    "respire": {"glc": -1, "o2": -6, "co2": 6, "atp": 20},
    "burn_thiamin": {"thm": -1, "o2": -12, "co2": 12, "atp": 30},
    "oxidise_iron": {"fe2": -4, "o2": -1, "fe3": 4, "atp": 1},
    "reduce_sulfate": {"so4": -1, "atp": -2, "so3": 1},
    "growth": {"glc": -7, "atp": -50, "so3": -0.2, "fe2": -0.01, "btn": -0.02},
}


@pytest.fixture(scope="module")
def network():
    cobra = pytest.importorskip("cobra")
    model = cobra.Model()
    made = {name: cobra.Metabolite(name, formula, name) for name, formula in FORMULAS.items()}
    pool = made["prot_pool"] = cobra.Metabolite("prot_pool")
    columns = {name: {**terms, "prot_pool": -0.001} for name, terms in REACTIONS.items()}
    columns |= {f"EX_{name}": {name: -1} for name in FORMULAS if name != "atp"}
    for name, terms in (columns | {"prot_pool_exchange": {pool.id: 1}}).items():
        reaction = cobra.Reaction(name, lower_bound=-1000 * (name[:3] == "EX_"))
        model.add_reactions([reaction])
        reaction.add_metabolites({made[m]: value for m, value in terms.items()})
    model.reactions.EX_fe3.lower_bound, model.reactions.prot_pool_exchange.upper_bound = 0, 0.1
    model.objective = "growth"
    return read_model(model)


def test_only_the_carbon_source_is_left_to_give_energy(network):
    uptakes, retained, _ = minimal_medium([network], ["EX_glc"], growth_per_h=0.5)
    limits = {change.exchange.id: change.limit for change in uptakes}
    assert limits == {"EX_btn": 0.03, "EX_thm": 0, "EX_so3": 0}
    assert {exchange.id for exchange in retained} == {"EX_fe3", "EX_so3"}


@pytest.mark.parametrize(
    ("need", "growth", "limit", "reason"),
    [
        (1e-5, 1.0, 0.01, "growth needs a trace"),
        (1e-5, 0.02, 0.0002, "growth needs a trace"),
        (0.3, 0.02, 0.02, "growth needs 0.3 mmol/gDW"),
        (45, 0.02, 3, "growth needs 45 mmol/gDW"),
    ],
)
def test_a_supplements_limit_follows_its_need_and_the_growth_rate(
    network, need, growth, limit, reason
):
    matrix = network.stoichiometry.copy()
    matrix[network.metabolites.index("btn"), network.column("growth")] = -need
    found = minimal_medium([replace(network, stoichiometry=matrix)], ["EX_glc"], growth)
    (biotin,) = (change for change in found.uptakes if change.exchange.id == "EX_btn")
    assert (biotin.limit, biotin.reason) == (limit, reason)
    assert found.bulk == [biotin.exchange] * (need == 45)


def test_what_the_user_names_is_left_alone(network):
    uptakes, retained, _ = minimal_medium([network], ["EX_glc", "EX_thm", "EX_fe2", "EX_so3"], 0.5)
    assert [change.exchange.id for change in uptakes] == ["EX_btn"] and not retained


@pytest.mark.parametrize(
    "file", ["models/eciML1515_batch.mat", "organisms/eciSM966_batch.mat", "organisms/ecBSU1.json"]
)
def test_public_models_grow_and_do_nothing_without_their_carbon_source(data_dir, file):
    network = load_model(data_dir / file)
    main = carbon_sources(network)[0]
    uptakes, retained, _ = minimal_medium([network], [main.id], 1.0)
    network = with_medium(network, {change.exchange.id: change.limit for change in uptakes})
    network = with_secretion_limits(network, {exchange.id: 0.0 for exchange in retained})
    known = exchanges(network).values()
    assert network.max_growth() > 0.02
    assert [e.id for e in known if e.organic and e.limit > 0.01] == [main.id]
    starved = without_limits(with_medium(network, {e.id: 0.0 for e in known if e.organic}))
    (oxygen,) = (e for e in known if e.is_oxygen and e.limit == math.inf)
    breathing = replace(oxygen, uptake={r: -w for r, w in oxygen.uptake.items()})
    assert not SteadyStates(starved, 0.0).can_secrete(breathing)


@pytest.mark.parametrize(
    ("glucose_limit", "named", "kept"),
    [(0.64, (), "glucose"), (0.01, (), "thymidine"), (0.64, ["thymidine"], "thymidine")],
)
def test_a_rich_medium_keeps_its_glucose_if_that_can_feed_the_cells(glucose_limit, named, kept):
    limits = {"thymidine": math.inf, "glucose": glucose_limit}
    sources = [Exchange(n, n, n, "", {}, limit, frozenset()) for n, limit in limits.items()]
    assert [source.id for source in main_substrate(sources, named, 0.03)] == [kept]
