"""A particle's maintenance reaches every analysis as the same maintenance in the study does."""

import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from etcmodel.analysis.fva import flux_variability
from etcmodel.analysis.rescue import rescue
from etcmodel.analysis.what_if import Scenario, what_if
from etcmodel.checks import check_study
from etcmodel.evaluation.culture import Culture
from etcmodel.study import Condition
from solvers import EtcflowError
from tests.study_files import small_study

ANALYSES = {
    "what-if": lambda e: what_if(e, Scenario(knockouts=["HXK1"]), [25, 38]),
    "rescue": lambda e: rescue(e, 38, prior_draws=1).filter(regex="^(gain|growth)"),
    "fva": lambda e: flux_variability(e.study, e.study.frame(e.particles), ["EX_glc"]),
}


def ensemble(study, **values):
    return Ensemble(Evaluator(study), study.frame(study.prior.mean).assign(**values))


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_fitted_level_is_a_stated_one(tmp_path, analysis):
    fitted = small_study(tmp_path, "maintenance = 0.7\n[fit.maintenance]")
    stated = small_study(tmp_path, "maintenance = 2.1")
    tripled = ANALYSES[analysis](ensemble(fitted, maintenance_level=np.log(3)))
    pd.testing.assert_frame_equal(tripled, ANALYSES[analysis](ensemble(stated)), atol=1e-7)
    assert not tripled.equals(ANALYSES[analysis](ensemble(fitted)))


def test_a_fitted_slope_is_a_cause_of_the_drop(tmp_path):
    study = small_study(tmp_path, "maintenance = 0.7\n[fit.maintenance]")
    flat, rising = (
        drop_causes(ensemble(study, maintenance_slope=slope), "d", np.array([38.0]), 30.0)
        .set_index("cause")
        .at["maintenance", "mean"]
        for slope in (0.0, 0.2)
    )
    assert flat == 0 and rising > 0.005


def test_burdens_and_a_pool_alone_are_refused_where_maintenance_is_fitted(tmp_path):
    def growth(keys):
        study, at = small_study(tmp_path, keys), [Condition(30.0)]
        culture, particle = Culture(study, study.datasets[0]), study.prior.mean
        (whole,) = culture.grow(particle, at)
        (part,) = culture.simulate(at, culture.log_burdens(particle, at), culture.pool(particle))
        return whole.state["growth"], part.state["growth"]

    assert len(set(growth("maintenance = 0.7"))) == 1
    with pytest.raises(EtcflowError, match=r"call culture\.grow"):
        growth("maintenance = 0.7\n[fit.maintenance]")


def test_the_checks_allow_for_a_maintenance_lower_than_stated(tmp_path):
    def errors(keys):
        return [str(found) for found in check_study(small_study(tmp_path, keys)) if found.error]

    assert "that the model can reach" in errors("maintenance = 20")[0]
    assert not errors("maintenance = 20\n[fit.maintenance]")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("[fit.maintenance]", "states no maintenance"),
        ("maintenance = 1\n[fit.maintenance]\nslop = 1", "unknown key 'slop'.* slope"),
        ("[fit.maintainance]", "choose from maintenance"),
    ],
)
def test_bad_settings_are_named(tmp_path, keys, message):
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path, keys)
