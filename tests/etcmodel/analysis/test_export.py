"""An exported model grows at the fit's rate, in every format and dialect."""

import gzip
import json
import re

import numpy as np
import pytest
from scipy.io import savemat

from catalog.study.models import load_model
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.export import fitted_model
from etcmodel.kcat_prior import KcatSettings, fitting_kcats
from etcmodel.network.medium import with_knockouts, with_medium
from etcmodel.network.readers import read_model
from etcmodel.network.writers.cobra import to_json
from etcmodel.thermal import Maintenance
from solvers.errors import EtcflowError
from tests.ensembles import drawn, ensemble, predict, with_media
from tests.model_files import GROWTH
from tests.model_toys import (
    DIALECTS,
    changed,
    document,
    fbc_3_constraint,
    find,
    in_fbc_1,
    legacy_sbml,
    matlab_struct,
    pooled_chain,
    reaction,
    saved,
    toy,
    write,
)
from tests.random_networks import study_of

cobra = pytest.importorskip("cobra")
FORMS = ("json", "raven-yml", "cobra-yml", "mat", "xml")
# Only JSON has a place for ECMpy's pool.
CASES = [(d, f) for d in DIALECTS for f in FORMS if d != "ecmpy" or f == "json"]


def toy_fit(model, folder, form="json", count=1, seed=0, knockouts=()):
    network = with_medium(load_model(write(model, folder, form)), {"EX_o2": 4, "EX_glc": 30})
    upkeep = Maintenance("ATPM", 0.3)
    return drawn(with_knockouts(network, knockouts), count, seed, upkeep, 0.4)


def read_back(exported, folder):
    path = saved(folder, f"fitted{exported.written.suffix}", exported.written.content)
    return path, read_model(path)


def cobra_growth(exported, folder):
    path = saved(folder, "cobrapy.json", to_json(exported.for_cobrapy()))
    assert read_model(path).max_growth() == pytest.approx(exported.growth, abs=1e-6)
    return cobra.io.load_json_model(path).slim_optimize()


@pytest.mark.parametrize(("dialect", "form"), CASES)
def test_every_format_and_dialect_grows_at_the_fits_rate(tmp_path, dialect, form):
    for seed, count in enumerate((1, 6)):
        fit, growth = toy_fit(toy(dialect), tmp_path, form, count, seed)
        exported, own = fitted_model(fit, 33.0), fit.study.datasets[0].network
        path, network = read_back(exported, tmp_path)
        assert abs(growth - read_model(own.source.file).max_growth()) > 1e-3
        assert network.max_growth() == pytest.approx(growth, abs=1e-6)
        assert (network.dialect, network.reactions) == (own.dialect, own.reactions)
        assert not any("differs" in note for note in network.notes)
        assert cobra_growth(exported, tmp_path) == pytest.approx(growth, abs=1e-6)
    load = {"json": "load_json_model", "cobra-yml": "load_yaml_model", "xml": "read_sbml_model"}
    if dialect != "ecmpy" and form != "raven-yml":
        model = getattr(cobra.io, load.get(form, "load_matlab_model"))(str(path))
        assert model.slim_optimize() == pytest.approx(growth, abs=1e-6)


def in_level_2(folder):
    return saved(folder, "m.sbml", legacy_sbml(toy("gecko1")))


def with_measured_autopacmen_proteins(folder):
    model = toy("smoment")
    find(model, "FERM")["metabolites"]["ENZYME_gP5"] = -1 / (3600 * 70)
    find(model, "RESP")["metabolites"]["ENZYME_gP3"] = -1 / (3600 * 17)
    given = [reaction(f"ENZYME_DELIVERY_{g}", {f"ENZYME_{g}": 1}, 0, 2e-5) for g in ("gP5", "gP3")]
    return write(changed(model, *given), folder)


def without_a_pool():
    reactions = pooled_chain(reaction("ATPM", {"y": -1}))["reactions"]
    for each in reactions:
        each["metabolites"].pop("prot_pool", None)
    return document([each for each in reactions if each["metabolites"]])


def with_an_fbc_3_pool(folder):
    text = write(without_a_pool(), folder, "xml").read_text()
    for old, new in fbc_3_constraint("R_A", "R_B"):
        text = re.sub(old, new.replace('value="2"', 'value="0.02"'), text, count=1)
    return saved(folder, "m.xml", text)


def with_a_coupling_constraint(folder):
    pool = {"C": [[0, 0.01, 0.005, 0, 0]], "d": 0.05, "dsense": "L"}
    savemat(folder / "m.mat", {"model": matlab_struct(without_a_pool()) | pool})
    return folder / "m.mat"


@pytest.mark.parametrize(
    "make",
    [
        *(in_fbc_1, in_level_2, with_measured_autopacmen_proteins),
        *(with_an_fbc_3_pool, with_a_coupling_constraint),
    ],
)
def test_rarer_forms_are_exported(tmp_path, make):
    fit, growth = drawn(load_model(make(tmp_path)), 1, 0, Maintenance("ATPM", 0.3), 0.3)
    exported = fitted_model(fit, 33.0)
    assert read_back(exported, tmp_path)[1].max_growth() == pytest.approx(growth, abs=1e-6)
    assert cobra_growth(exported, tmp_path) == pytest.approx(growth, abs=1e-6)


def gecko_costs(raw):
    """What GECKO's applyKcatConstraints makes of the ec table, in mg."""
    return {
        name: {p: n * raw.proteins[p].kilodaltons / 3.6 / kcat for p, n in subunits.items()}
        for name, kcat, subunits in raw.isozymes
    }


@pytest.mark.parametrize("form", ["raven-yml", "mat"])
@pytest.mark.parametrize("capped", [False, True])
def test_the_ec_table_stays_in_step_with_the_matrix(tmp_path, form, capped):
    model = toy("gecko3")
    if capped:
        find(model, "usage_prot_P4")["lower_bound"] = -0.5
    fit, growth = toy_fit(model, tmp_path, form)
    exported = fitted_model(fit, 33.0)
    raw = exported.written.raw
    assert read_back(exported, tmp_path)[1].max_growth() == pytest.approx(growth, abs=1e-6)
    for name, costs in gecko_costs(raw).items():
        for protein, cost in costs.items():
            place = raw.metabolites.index(f"prot_{protein}"), raw.reactions.index(name)
            assert -raw.stoichiometry[place] == pytest.approx(cost, rel=1e-12)
    assert (raw.isozymes[2].subunits == {"P3": 1, "P4": 2}) != capped


@pytest.mark.parametrize("dialect", ["gecko1", "gecko3", "light"])
def test_custom_kcats_give_gecko_the_same_costs(tmp_path, dialect):
    exported = fitted_model(toy_fit(toy(dialect), tmp_path)[0], 33.0)
    header, *rows = (line.split("\t") for line in exported.custom_kcats().splitlines())
    assert header == ["proteins", "genes", "gene_name", "kcat", "rxns", "notes", "stoicho"]
    named = [(row[0], row[4], row[6]) for row in rows]
    assert named[1:3] == [("P2", "GLY", "1"), ("P3 + P4", "RESP", "1 + 2")]
    kcats = [float(row[3]) for row in rows]
    rebuilt = read_model(write(toy("gecko3", np.divide(kcats, [31, 23, 17, 70])), tmp_path))
    np.testing.assert_allclose(rebuilt.demand.sum(axis=1), exported.written.network.demand.sum(1))


@pytest.mark.parametrize("dialect", ["gecko3", "light"])
@pytest.mark.parametrize("gene", ["gP1", "gP2", "gP3"])
def test_a_knock_out_is_exported(tmp_path, dialect, gene):
    fit, growth = toy_fit(toy(dialect), tmp_path, knockouts=[gene])
    assert cobra_growth(fitted_model(fit, 33.0), tmp_path) == pytest.approx(growth, abs=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_growth_becomes_the_objective(tmp_path, form):
    model = toy("gecko4")
    find(model, "ATPM")["objective_coefficient"] = find(model, "BIOMASS").pop(
        "objective_coefficient"
    )
    raw = fitted_model(toy_fit(model, tmp_path, form)[0], 33.0).written.raw
    assert [raw.reactions[j] for j in np.flatnonzero(raw.objective)] == ["BIOMASS"]


def test_cobrapy_pays_for_both_directions(tmp_path):
    model = toy("smoment")
    find(model, "FERM")["lower_bound"] = -1000
    find(model, "EX_etoh")["lower_bound"] = -5
    fit, growth = toy_fit(model, tmp_path)
    exported = fitted_model(fit, 33.0)
    assert cobra_growth(exported, tmp_path) == pytest.approx(growth, abs=1e-6)
    assert "FERM can run backwards" in exported.cautions[0]


def test_cobrapy_gets_gene_rules_in_the_case_that_it_expects(tmp_path):
    model = toy("gecko3")
    find(model, "FERM_EXP_1")["gene_reaction_rule"] = "(ORF1 AND ORF2) OR ORF3"
    fit, _ = toy_fit(model, tmp_path, "json")
    rule = fitted_model(fit, 33.0).to_cobra().reactions.FERM_EXP_1.gene_reaction_rule
    assert rule == "(ORF1 and ORF2) or ORF3"


def test_a_model_in_memory_keeps_what_describes_it(tmp_path):
    model = cobra.io.model_from_dict(toy("gecko1"))
    model.compartments = {"c": "cytosol"}
    model.metabolites.pyr.annotation, model.metabolites.pyr.charge = {"kegg": ["C00022"]}, -1
    model.genes.gP1.name, model.reactions.ATPM.subsystem = "pfkA", "Energy"
    fit, growth = drawn(load_model(model), sd=0.3)
    model.reactions.BIOMASS.bounds = 0, 0
    back = fitted_model(fit, 33.0).to_cobra()
    assert back.slim_optimize() == pytest.approx(growth, abs=1e-6)
    pyruvate = back.metabolites.pyr
    assert (pyruvate.annotation, pyruvate.charge) == ({"kegg": ["C00022"]}, -1)
    assert (back.compartments, back.genes.gP1.name) == ({"c": "cytosol"}, "pfkA")
    assert back.reactions.ATPM.subsystem == "Energy"
    assert back.reactions.RESPNo1.gene_reaction_rule == "gP3 and gP4"


def test_a_compressed_file_is_exported_and_a_changed_one_refused(tmp_path):
    path = saved(tmp_path, "m.json.gz", gzip.compress(json.dumps(toy("ecmpy")).encode()))
    fit, _ = drawn(load_model(path), sd=0.3)
    reaction = find(json.loads(fitted_model(fit, 33.0).written.content), "FERM_num1")
    assert reaction["kcat"] != 70 and reaction["kcat_MW"] == pytest.approx(
        3600 * reaction["kcat"] / 41
    )
    path.write_bytes(gzip.compress(b"{}"))
    with pytest.raises(EtcflowError, match="has changed or gone"):
        fitted_model(fit, 33.0)


@pytest.mark.parametrize("celsius", [16.0, 30.0, 40.0])
def test_the_median_grows_at_the_median_rate(demo, celsius):
    fit = ensemble(demo, 9, 0.5)
    exported = fitted_model(fit, celsius, "anaerobic")
    growth = np.median(predict(demo, fit.particles, [celsius], "anaerobic"))
    assert exported.to_cobra().slim_optimize() == pytest.approx(growth, abs=1e-6)
    with pytest.raises(EtcflowError, match="does not grow at 70 °C"):
        fitted_model(fit, 70.0)


@pytest.mark.parametrize("fold", [1.0, 1.2])
def test_the_median_does_not_scale_a_trusted_kcat(tmp_path, fold):
    network = with_medium(load_model(write(toy("gecko3"), tmp_path)), {"EX_o2": 4, "EX_glc": 30})
    settings = KcatSettings(trusted={"P2": {"fold": fold}})
    study = fitting_kcats(study_of(network, (25.0, 33.0)), settings)
    particles = study.prior.draw(np.random.default_rng(0), 7)
    exported = fitted_model(Ensemble(Evaluator(study), particles), 33.0)
    assert "all times" in exported.description
    e = [enzyme.id for enzyme in study.enzymes].index("P2")
    burden = np.median([study.space.traits(p, [33.0]).log_burdens[0, e] for p in particles])
    cost = exported.written.network.demand[[e]].sum()
    assert cost == pytest.approx(np.exp(burden) * network.demand[[e]].sum())


def test_each_medium_is_exported_with_its_bounds(demo):
    study = with_media(demo)
    fit, seen = ensemble(study, 1), study.observations.query("observable == 'growth'")
    for medium, growth in zip(seen["medium"], seen["observed"], strict=True):
        model = fitted_model(fit, on=medium.upper()).to_cobra()
        assert model.slim_optimize() == pytest.approx(growth, abs=1e-6)
    assert "on rich" in fitted_model(fit).description


@pytest.mark.parametrize("file", ["eciYali5-GEM.mat", "ecCGL1.json"])
def test_a_public_model_is_exported(data_dir, tmp_path, file):
    fit, growth = drawn(load_model(data_dir / "models" / file), sd=0.2)
    assert abs(growth - GROWTH[file][0]) > 1e-3
    assert read_back(fitted_model(fit, 33.0), tmp_path)[1].max_growth() == pytest.approx(growth)


def test_ravens_invalid_yaml_keeps_every_line_but_its_numbers(tmp_path):
    model = toy("gecko3")
    find(model, "FERM_EXP_1")["name"] = 'the "last" step'
    fit, growth = toy_fit(model, tmp_path, "raven-yml")
    before = (tmp_path / "model.yml").read_text()
    path, network = read_back(fitted_model(fit, 33.0), tmp_path)
    assert network.max_growth() == pytest.approx(growth, abs=1e-6)
    number = re.compile(r": -?[\d.e-]+$", re.MULTILINE)
    assert number.sub("", path.read_text()) == number.sub("", before)
