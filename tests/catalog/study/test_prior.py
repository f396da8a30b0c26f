import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.thermal import ZERO_CELSIUS, Thermal
from solvers.errors import EtcflowError
from tests.particles import thermal_of
from tests.study_files import DEMO, edit, small_study

HEAD = 'model = "model.json"\n'
FBA1 = next(line for line in (DEMO / "prior.csv").read_text().splitlines() if "FBA1" in line)


def test_saturation_is_fixed_or_fitted(tmp_path):
    fixed = small_study(tmp_path, "saturation = 0.5")
    fitted = small_study(tmp_path, "saturation = { mean = 0.5, sd = 0.1 }")
    assert fitted.prior.names == (*fixed.prior.names, "saturation")
    one, other = (Evaluator(s).run(s.prior.mean[None]).predicted for s in (fixed, fitted))
    np.testing.assert_allclose(one, other)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (f"{FBA1}\n{FBA1}", "rows 7, 8: FBA1 is repeated"),
        ("", "no prior Tm for FBA1.*best_celsius"),
        (FBA1.replace("322.0", ""), "no prior Tm for FBA1"),
        (FBA1.replace("322.0", "49"), "row 7, 'Tm': '49' looks like Celsius"),
        (FBA1.replace("1500", "0"), "row 7, 'dCpt_sd': '0' should be above zero"),
    ],
)
def test_faults_in_the_prior_table(tmp_path, new, message):
    edit(tmp_path, "prior.csv", FBA1, new)
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path)


def test_blanks_take_the_defaults_and_are_listed(tmp_path):
    (tmp_path / "prior.csv").write_text("enzyme,Tm (°C),Topt (°C)\nFBA1,50,\nTPI1,,60\nPGK1,35,\n")
    study = small_study(
        tmp_path, head=HEAD + 'prior = { table = "prior.csv", best_celsius = 30 }\n'
    )
    mean, sd = (
        dict(zip(study.prior.names, v, strict=True)) for v in (study.prior.mean, study.prior.sd)
    )
    celsius = {name: round(value - ZERO_CELSIUS, 6) for name, value in mean.items()}
    assert (celsius["FBA1_Tm"], sd["FBA1_Tm"], celsius["FBA1_Topt"]) == (50, 3.4, 32.7)
    assert (celsius["HXK1_Tm"], sd["HXK1_Tm"], mean["HXK1_dCpt"]) == (48.5, 5.9, -6300)
    assert (celsius["TPI1_Tm"], celsius["PGK1_Topt"]) == (65, 30)
    assert study.measured_tm == {"FBA1", "PGK1"}
    assert study.space.thermal.unfolding.length[0] == round(54 / 0.11)
    assert any(note.startswith("The prior Tm is a default for HXK1") for note in study.notes)


@pytest.mark.parametrize("best", [4, 85])
def test_cold_and_heat_adapted_organisms_unfold_through_tm(tmp_path, best):
    table = "temperature,growth\n" + "".join(f"{best + d},0.1\n" for d in (-15, 2, 30))
    study = small_study(tmp_path, table=table, head=HEAD + f"prior.best_celsius = {best}\n")
    for particle in study.prior.draw(np.random.default_rng(0), 20):
        thermal = thermal_of(study.prior, particle)
        curves = Thermal(study.space.thermal.unfolding, thermal)
        below, at, above = (
            np.exp(curves.log_native(thermal[:, 0] - ZERO_CELSIUS + step)).diagonal()
            for step in (-10, 0, 10)
        )
        np.testing.assert_allclose(at, 0.5)
        assert (below > 0.9).all() and (above < 0.1).all()
    cold, near_best, hot = Evaluator(study).run(study.prior.mean[None]).predicted[0]
    assert near_best > 0.4 > 0.75 * near_best > cold > hot == 0
