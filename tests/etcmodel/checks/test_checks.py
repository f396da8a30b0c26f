import json
from dataclasses import replace

import numpy as np
import pytest

from etcmodel.checks import check_study, describe_experiments, protein_warning, require_sound
from solvers.errors import EtcflowError
from tests.study_files import DEMO, GROWTH, edit, small_study

CHEMOSTAT = 'kind = "chemostat"\ndilution = 0.1\nsd = 0.1\n'
FLUXES = "temperature,x\n30,2.5\n35,2.7"


def found(study):
    return "\n".join(map(str, check_study(study)))


@pytest.mark.parametrize(
    ("top", "dataset", "table", "expected"),
    [
        ("medium.ammonium = 0", "", GROWTH, "error: datasets.d: the model has zero growth at 20"),
        ("medium.ammonium = 0", "", GROWTH, "no open uptake has nitrogen"),
        ("medium.glucose = 0", "", GROWTH, "error: datasets.d: the model is infeasible at 20 °C"),
        ("", "", GROWTH.replace("0.33", "0.9"), "row 3): growth of 0.9 1/h at 30 °C is above"),
        ("pool = 0.02", "", GROWTH, "would need a saturation factor of 3"),
        ("bounds.GROWTH = [0, 0.1]", "", GROWTH, "held by the bound of 0.1 on GROWTH"),
        (
            "bounds.GROWTH = [0, 0.33]\npool = 0.4",
            "",
            GROWTH,
            "warning: datasets.d: the protein pool never",
        ),
        ("", "", "T,growth (1/h)\n20,4.8\n30,8", "faster than any known organism"),
        ("", "", "T,growth\n20,0.003\n30,0.005", "If the rates are per minute"),
        ("", "", GROWTH + "60,-0.2", "the model has no death"),
        ("", "", "T,growth,SD\n20,0.2,0.5\n30,0.3,0.5", "or that of the temperature"),
        ("saturation = 8", "", GROWTH, "warning: saturation: A saturation factor of 8"),
        ("", CHEMOSTAT + 'observables.x = "EX_glc"', FLUXES, "The opposite sign is possible"),
        ("pool = 0.005", CHEMOSTAT + 'observables.x = "EX_co2"', FLUXES, "growth of 0.1 1/h at"),
    ],
)
def test_each_fault_is_named(tmp_path, top, dataset, table, expected):
    assert expected in found(small_study(tmp_path, top, dataset, table))


def test_unbounded_growth(tmp_path):
    study = small_study(tmp_path)
    (dataset,) = study.datasets
    lower = np.where(dataset.network.lower < 0, -np.inf, 0)
    free = replace(dataset.network, pool=np.inf, lower=lower, upper=np.full(len(lower), np.inf))
    study = replace(study, datasets=(replace(dataset, network=free),))
    assert "error: datasets.d: the model is unbounded at 20 °C" in found(study)


def test_what_blocks_growth_at_the_prior_mean_is_named(tmp_path):
    edit(tmp_path, "prior.csv", "ENO2,322.0,", "ENO2,308.0,")
    (warning,) = require_sound(small_study(tmp_path, "maintenance = 1", table=GROWTH + "45,0.2"))
    assert "no growth at 45 °C" in warning.message
    assert warning.message.endswith("of it for ENO2")


def test_a_prior_for_another_organism_stops_the_run(tmp_path):
    with pytest.raises(EtcflowError, match=r"error: .*forced fluxes at 70, 80 °C"):
        require_sound(small_study(tmp_path, table="T,growth\n70,0.2\n80,0.3"))


def test_swapped_tm_and_topt(tmp_path):
    edit(tmp_path, "prior.csv", "enzyme,Tm,Tm_sd,Topt,", "enzyme,Topt,Tm_sd,Tm,")
    assert "error: prior: Topt is far above Tm for HXK1" in found(small_study(tmp_path))


def test_an_observable_with_a_free_alternative_is_undetermined(tmp_path):
    model = json.loads((DEMO / "model.json").read_text())
    model["metabolites"].append({"id": "hco3", "compartment": "c"})
    for name, metabolites in (("HYD", {"co2": -1, "hco3": 1}), ("EX_hco3", {"hco3": -1})):
        reaction = {"id": name, "metabolites": metabolites, "lower_bound": 0, "upper_bound": 1000}
        model["reactions"].append(reaction)
    (tmp_path / "model.json").write_text(json.dumps(model))
    alone = small_study(tmp_path, "", CHEMOSTAT + 'observables.x = "EX_co2"', FLUXES)
    assert "error: datasets.d.observables.x: it is undetermined" in found(alone)
    both = small_study(tmp_path, "", CHEMOSTAT + 'observables.x = ["EX_co2", "EX_hco3"]', FLUXES)
    assert "undetermined" not in found(both)


def test_yeasts_co2_alone_is_undetermined(yeast):
    chemostat = yeast.dataset("chemostat")
    alone = replace(chemostat, observables={**chemostat.observables, "co2": {"r_1672": 1.0}})
    assert "to 2.84" in found(replace(yeast, datasets=(alone,)))


def test_errors_and_warnings_come_together(tmp_path):
    study = small_study(tmp_path, "saturation = 8\nmedium.ammonium = 0", table="T,growth\n30,0.2")
    with pytest.raises(EtcflowError) as error:
        require_sound(study)
    kinds = [line.split(":")[0] for line in str(error.value).splitlines()[1:]]
    assert kinds == ["error", "warning"]


def test_the_experiment_is_spelled_out(demo):
    lines = describe_experiments(demo)["anaerobic"]
    assert "Oxygen: oxygen (EX_o2) closed" in lines
    assert "Maintenance: 0.7 to 2.698 mmol ATP/gDW/h (NGAM)" in lines


def test_a_fitted_pool_heavier_than_a_cell_is_flagged(tmp_path):
    study = small_study(tmp_path, "saturation = { mean = 2, sd = 3 }")
    particles = np.tile(study.prior.mean, (3, 1))
    assert protein_warning(study, particles) is None
    particles[:, -1] = 10
    assert "0.8 g of enzyme per gDW" in protein_warning(study, particles)
