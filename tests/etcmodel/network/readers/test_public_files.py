import json
import os
from dataclasses import replace

import numpy as np
import pytest

from catalog.storage.cache import DiskCache
from catalog.study.models import load_model
from etcmodel import Evaluator
from etcmodel.evaluation.simulator import Simulator
from etcmodel.network.medium import with_medium
from etcmodel.network.names import net_fluxes, resolve
from etcmodel.network.plain import max_growth
from etcmodel.network.readers import read_model, read_raw
from solvers.errors import EtcflowError
from tests.model_files import GROWTH, load
from tests.model_toys import document, reaction, read
from tests.random_networks import study_of

KINDS = {
    "ecYeast7_v1.0_batch.mat": ("GECKO 1/2", 764, 0.078611742),
    "eciML1515_batch.mat": ("GECKO 1/2", 1259, 0.090911464),
    "eciYali_batch.xml": ("GECKO 1/2", 647, 0.134586999),
    "eciYali5-GEM.yml": ("GECKO 3/4 full", 894, 0.04949),
    "eciYali5-GEM.mat": ("GECKO 3/4 full", 894, 0.04949),
    "eciYali5-GEM.xml": ("GECKO 3/4 full", 894, 0.04949),
    "ecPARe_prot.yml": ("GECKO 3/4 full", 894, 0.05268626351),
    "EC_iCH360.json": ("sMOMENT", 194, 0.281838974),
    "ecCGL1.json": ("ECMpy", 544, 0.129),
}


def both_growth_rates(network):
    return network.max_growth(), replace(network, pool=network.pool / 2).max_growth()


@pytest.mark.parametrize("file", GROWTH)
def test_a_public_file_grows_as_published(data_dir, file):
    network = load(data_dir, file)
    assert (network.dialect, len(network.enzymes), network.pool) == pytest.approx(KINDS[file])
    assert both_growth_rates(network) == pytest.approx(GROWTH[file], abs=1e-6)
    assert not [m for m in network.metabolites if m.startswith("prot_")]


def test_enzyme_data_do_not_depend_on_the_file_format(data_dir):
    yml, mat, xml = (load(data_dir, f"eciYali5-GEM.{end}") for end in ("yml", "mat", "xml"))
    assert yml.enzymes == mat.enzymes
    assert [e.id for e in yml.enzymes if e.placeholder] == ["standard"]
    assert [(e.id, e.placeholder) for e in xml.enzymes] == [
        (e.id, e.placeholder) for e in yml.enzymes
    ]
    assert not any(enzyme.sequence for enzyme in xml.enzymes)
    burden = np.random.default_rng(0).lognormal(0.5, 1, 894)
    for other in mat, xml:
        assert (other.reactions, other.metabolites) == (yml.reactions, yml.metabolites)
        assert np.allclose(other.demand.data, yml.demand.data, rtol=1e-12, atol=0)
        assert max_growth(other, burden) == pytest.approx(max_growth(yml, burden), abs=1e-8)


def test_a_constraint_outside_the_matrix_is_not_lost(data_dir, tmp_path, monkeypatch):
    def growth(simulator, _):
        (culture,) = simulator.cultures
        burdens, pool = np.zeros((1, len(culture.enzymes))), culture.network.pool
        (steady,) = culture.simulate(culture.dataset.conditions, burdens, pool)
        return os.getpid(), steady.state["growth"]

    monkeypatch.setenv("ETCFLOW_CACHE", str(tmp_path))
    for _ in ("computed", "stored"):
        network = with_medium(load_model(data_dir / "models" / "ecCGL1.json"), {"EX_glc_e": 10})
        assert network.max_growth() == pytest.approx(0.479928297, abs=1e-6)
        study = study_of(network, cache=DiskCache())
        assert growth(Simulator(study), None)[1] == pytest.approx(0.479928297, abs=1e-6)
        assert len(list(tmp_path.iterdir())) == 2  # the model and its reduction
    with Evaluator(study, processes=2) as evaluator:
        processes, rates = zip(*evaluator.map(growth, range(4)), strict=True)
    assert set(processes) - {os.getpid()} and rates == pytest.approx([0.479928297] * 4, abs=1e-6)


def test_measured_enzymes_keep_their_caps_and_their_place_in_the_pool(data_dir):
    network = load(data_dir, "ecPARe_prot.yml")
    assert np.isfinite(network.caps).sum() == 668
    assert network.pooled.all()
    uncapped = replace(network, caps=np.full(894, np.inf))
    assert uncapped.max_growth() == pytest.approx(0.454)


def test_escaped_identifiers_load_and_match(data_dir):
    network = load(data_dir, "eciYali_batch.xml")
    assert "s_0001[ce]" in network.metabolites
    assert resolve(network, "carbohydrate pseudoreaction") == {"carbohydrate pseudoreaction": 1}
    nets = net_fluxes(network)
    assert all(resolve(network, name) == nets[name] for name in list(nets)[::200])
    with pytest.raises(EtcflowError, match="did you mean 'carbohydrate pseudoreaction'"):
        resolve(network, "carbohydrate_pseudoreaction")


def test_empty_matlab_cells_are_no_value(data_dir):
    network = load(data_dir, "ecYeast7_v1.0_batch.mat")
    assert "r_0026" not in network.rules
    assert network.rules["r_0006"] == "(YGR143W OR YPR159W)"
    enzyme = next(e for e in network.enzymes if e.id == "P00044")
    assert (enzyme.gene, enzyme.sequence[:4]) == ("YJR048W", "MTEF")
    assert enzyme.kilodaltons == pytest.approx(12.18177)


@pytest.fixture(scope="module")
def yali(data_dir):
    return read_raw(data_dir / "models" / "eciYali5-GEM.mat")


def columns_of(raw):
    for j, name in enumerate(raw.reactions):
        entries = {raw.metabolites[i]: value for i, value in zip(*raw.column(j), strict=True)}
        goal = raw.objective[j]
        yield reaction(name, entries, raw.lower[j], raw.upper[j], objective_coefficient=goal)


def test_gecko_4_runs_the_protein_columns_forwards(yali, tmp_path):
    reactions = [
        reaction(r["id"], {m: -v for m, v in r["metabolites"].items()}, 0, -r["lower_bound"])
        if "prot_pool" in r["metabolites"]
        else r
        for r in columns_of(yali)
    ]
    network = read(document(reactions), tmp_path)
    assert both_growth_rates(network) == pytest.approx(GROWTH["eciYali5-GEM.mat"], abs=1e-6)


def test_gecko_light_gets_its_isozymes_back(data_dir, yali, tmp_path):
    full = load(data_dir, "eciYali5-GEM.mat")
    merged, table = {}, []
    for r in columns_of(yali):
        if r["id"].startswith("usage_"):
            continue
        name, entries = r["id"].split("_EXP_")[0], r["metabolites"]
        proteins = [m for m in entries if m.startswith("prot_") and m != "prot_pool"]
        if proteins:
            entries["prot_pool"] = sum(map(entries.pop, proteins))
        cheapest = merged.setdefault(name, r | {"id": name})["metabolites"]
        if "prot_pool" in cheapest:
            cheapest["prot_pool"] = max(cheapest["prot_pool"], entries.get("prot_pool", 0.0))
    for name, kcat, subunits in yali.isozymes:
        base, _, number = name.partition("_EXP_")
        table.append({"id": f"{int(number or 1):03}_{base}", "kcat": kcat, "enzymes": subunits})
    proteins = [{"enzymes": e.id, "mw": 1000 * e.kilodaltons} for e in yali.proteins.values()]
    model = document(list(merged.values()), **{"ec-rxns": table, "ec-enzymes": proteins})
    light = read(model, tmp_path, "raven-yml")
    assert light.dialect == "GECKO 3/4 light"
    assert both_growth_rates(light) == pytest.approx(GROWTH["eciYali5-GEM.mat"], abs=1e-6)
    # Once enzymes are weakened unevenly, other isozymes become the cheapest.
    weights = np.random.default_rng(1).lognormal(0, 1.5, 894)
    burden = dict(zip((e.id for e in full.enzymes), weights, strict=True))
    growth = max_growth(light, np.array([burden[e.id] for e in light.enzymes]))
    assert growth == pytest.approx(max_growth(full, weights), abs=1e-6)


def test_autopacmen_names_and_sbml(data_dir, tmp_path):
    text = (data_dir / "models" / "EC_iCH360.json").read_text()
    for old, new in {
        "enzyme_pool_supply": "ER_pool_TG_",
        "enzyme_pool": "prot_pool",
        '_fw"': '_TG_forward"',
        '_bw"': '_TG_reverse"',
    }.items():
        text = text.replace(old, new)
    network = read(json.loads(text), tmp_path, "xml")
    assert (network.dialect, len(network.enzymes)) == ("sMOMENT", 194)
    assert both_growth_rates(network) == pytest.approx(GROWTH["EC_iCH360.json"], abs=1e-6)
    assert resolve(network, "PGI") == {"PGI_TG_forward": 1, "PGI_TG_reverse": -1}


@pytest.mark.parametrize("file", ["eciYali5-GEM.mat", "ecYeast7_v1.0_batch.mat", "EC_iCH360.json"])
def test_structure_alone_is_enough(data_dir, tmp_path, file):
    raw = read_raw(data_dir / "models" / file)
    codes = {name: f"m{i}" for i, name in enumerate(raw.metabolites)}
    reactions = [
        r | {"id": f"r{j}", "metabolites": {codes[m]: v for m, v in r["metabolites"].items()}}
        for j, r in enumerate(columns_of(raw))
    ]
    network, named = read(document(reactions), tmp_path), load(data_dir, file)
    assert (network.dialect, network.pool) == (named.dialect, named.pool)
    assert len(network.reactions) == len(named.reactions)
    assert network.demand.sum() == pytest.approx(named.demand.sum())


def test_a_genome_scale_model_without_enzymes_is_refused(data_dir, tmp_path):
    model = json.loads((data_dir / "models" / "ecCGL1.json").read_text())
    del model["enzyme_constraint"]
    with pytest.raises(
        EtcflowError, match=r"no enzyme constraint.*lacks the section enzyme_constraint"
    ):
        read(model, tmp_path)


def test_a_model_that_rounding_blocks_grows_as_other_tools_say(data_dir):
    network = read_model(data_dir / "organisms" / "ecBSU1.json")
    assert network.max_growth() == pytest.approx(0.3703, abs=5e-5)
    assert "rxn10198 (by 3e-07" in network.notes[-1]
