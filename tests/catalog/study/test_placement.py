"""A new study's prior: where it is placed, how sure it is, and what the Meltome adds."""

import numpy as np
import pandas as pd
import pytest

from catalog import load_study
from catalog.study.meltome import meltome_table, offer
from catalog.study.new import new_study
from etcmodel.cardinal import cardinal_curve, locate_optimum
from etcmodel.network.network import Enzyme
from etcmodel.thermal import ZERO_CELSIUS
from solvers import EtcflowError
from tests.study_files import DEMO

CELSIUS = np.arange(10.0, 42.0, 3)
RATES = 0.3 * cardinal_curve(CELSIUS, 3, 33, 42)


def made(celsius, rates, **options):
    table = pd.DataFrame({"temperature": celsius, "growth": rates})
    created = new_study(DEMO / "model.json", table, None, **options)
    study = load_study(created.file)
    return study, study.prior.table().set_index("parameter"), created.notes


def test_one_fast_culture_does_not_place_the_prior():
    rates = np.where(CELSIUS == 25, 0.31, RATES)
    assert locate_optimum(CELSIUS, rates).celsius == pytest.approx(33, abs=1.5)


def test_a_new_study_fits_shifts_and_maintenance_and_learns_its_error():
    study, prior, _ = made(CELSIUS, RATES)
    assert {"shifts", "maintenance"} <= {block.name for block in study.space.blocks}
    assert study.likelihood.learned_in == ("growth",)
    assert prior.at["FBA1_Tm", "mean"] - ZERO_CELSIUS == pytest.approx(33 + 13, abs=0.5)
    assert prior.at["shift_both", "sd"] < 3.5


def test_data_below_the_peak_leave_the_prior_wide_and_beyond_them():
    _, prior, notes = made(CELSIUS[:5], RATES[:5])
    assert prior.at["FBA1_Topt", "mean"] - ZERO_CELSIUS > CELSIUS[4] + 5
    assert prior.at["shift_both", "sd"] > 6 and any("no clear peak" in note for note in notes)


def test_a_cold_adapted_organism_s_enzymes_melt_far_above_its_optimum_but_uncertainly():
    _, prior, _ = made(CELSIUS - 25, RATES)
    assert prior.at["FBA1_Tm", "mean"] - ZERO_CELSIUS == pytest.approx(42)
    assert prior.at["shift_Tm", "sd"] > 10


def test_one_temperature_fits_no_shifts():
    assert "shift_Tm" not in made([30.0], [0.25])[1].index


def test_the_meltome_is_offered_without_a_download(tmp_path, monkeypatch):
    monkeypatch.setenv("ETCFLOW_DATA", str(tmp_path))
    assert "Add meltome" in offer([Enzyme("P00044", "CYC1")])[0]
    assert offer([Enzyme("FBA1", "FBA1")]) == [] and not list(tmp_path.iterdir())


def test_the_meltome_gives_a_model_s_enzymes(data_dir):
    enzymes = [Enzyme("A0A023PXQ4", ""), Enzyme("P99999999", "")]
    assert meltome_table(enzymes).iloc[0].tolist()[:3] == [
        "A0A023PXQ4",
        pytest.approx(52.408, abs=1e-3),
        5.1,
    ]
    assert "for 1 enzymes" in offer(enzymes)[0]
    with pytest.raises(EtcflowError, match=r"none of the model's enzymes.*Escherichia coli"):
        meltome_table(enzymes[1:])
