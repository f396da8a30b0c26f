"""The built-in studies."""

import numpy as np
import pandas as pd
import pytest

import catalog
from catalog.sources import locate
from catalog.studies.demo.simulate import simulate
from catalog.studies.marxianus.tables import growth as marxianus_growth
from catalog.study.new import new_study
from catalog.study.particle_tables import read_particles
from etcmodel import Evaluator
from etcmodel.checks import check_study
from tests.study_files import DEMO


def test_the_demos_tables_are_what_its_script_simulates():
    for name, table in simulate().items():
        pd.testing.assert_frame_equal(
            pd.read_csv(DEMO / name, comment="#"), table, atol=1e-3, check_names=False
        )


def test_the_demos_truth_fits_and_ferments_when_hot(demo):
    result = Evaluator(demo).evaluate(read_particles(DEMO / "truth.csv", demo))
    assert result.scores.r2[0] > 0.98
    ethanol = result.predictions.query("observable == 'ethanol'").predicted.tolist()
    assert ethanol[0] == pytest.approx(0, abs=1e-6) and ethanol[-1] > 5
    assert all(dataset.synthetic for dataset in demo.datasets)
    assert check_study(demo) == []


def test_yeast_is_the_papers_study(yeast):
    celsius = {d.name: [c.celsius for c in d.conditions] for d in yeast.datasets}
    assert celsius == {
        "aerobic": [16, 22, 26, 29, 34, 37, 40, 42],
        "anaerobic": [5, 15, 26.3, 30, 33, 35, 37.5, 40],
        "chemostat": [30, 36, 37, 37.5, 38, 38.5],
    }
    held_out = yeast.dataset("anaerobic").held_out
    assert [o.value for o in held_out] == [0.03, 0.115, 0.167, 0.379, 0.258]
    assert (len(yeast.enzymes), len(yeast.measured_tm)) == (764, 265)
    assert {"ERG1", "ADE5,7"} <= {enzyme.gene for enzyme in yeast.enzymes}
    assert yeast.inputs == catalog.study_inputs("yeast")
    assert check_study(yeast) == []


def test_yeast_omics(data_dir):
    seen = catalog.load_study("yeast-omics").observations
    hot = seen.query("dataset == 'exchanges' and temperature == 38").set_index("observable")
    assert hot.observed.round(1).to_dict() == {
        "glucose": 7.8,
        "oxygen": 7.5,
        "co2": 15.1,
        "ethanol": 10.7,
    }
    proteome = seen[seen.dataset == "proteome"]
    assert proteome.ceiling.all()
    assert (proteome.observable.value_counts() == 4).sum() == 433
    assert proteome.groupby("temperature")["observed"].sum().between(0.1, 0.3).all()


def test_ecoli_has_two_strains_and_passes_its_checks(data_dir):
    study = catalog.load_study("ecoli")
    assert len(study.measured_tm) == 392 and not check_study(study)
    assert {"lnkcat_shared", "lnkcat_NCM3722"} < set(study.prior.names)
    seen = study.observations.set_index(["medium", "observable"])["observed"]
    assert len(study.dataset("media").media) == 8
    assert seen["glucose"].to_dict() == pytest.approx(
        {"growth": 0.65, "glucose uptake": 9.654, "acetate secretion": 6.827}
    )
    assert seen["glycerol"]["glycerol uptake"] == pytest.approx(10.14, abs=0.01)


def test_yeast_kcats_has_the_aerobic_cultures_and_fits_only_kcats(data_dir):
    study = catalog.load_study("yeast-kcats")
    assert [len(dataset.conditions) for dataset in study.datasets] == [11, 13, 8]
    assert np.count_nonzero(study.prior.sd) == len(study.enzymes) + 1 == 969


def test_marxianus_is_the_experiment_that_new_study_makes(data_dir):
    study = catalog.load_study("marxianus")
    curve = marxianus_growth(locate("public:curves/corkrey_2016.csv"))
    made = catalog.load_study(new_study("public:organisms/eciSM966_batch.mat", curve, None).file)
    assert made.datasets[0].network.checksum == study.datasets[0].network.checksum
    pd.testing.assert_frame_equal(made.observations, study.observations)
    pd.testing.assert_frame_equal(made.prior.table(), study.prior.table())
    assert study.observations.query("observable == 'growth'")["observed"].max().round(2) == 0.74
    assert not check_study(study)
