"""The analyses of cultures on many media, and of fitted kcats."""

from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.fva import flux_variability
from etcmodel.analysis.rescue import rescue
from etcmodel.analysis.what_if import Scenario, predict, what_if
from etcmodel.kcat_prior import KcatSettings, fitting_kcats
from etcmodel.network.kcats import kcats_per_s
from etcmodel.report import enzymes
from etcmodel.report.html import render
from etcmodel.report.kcats import kcat_answer
from etcmodel.report.page import Report
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, near_truth, with_media


@pytest.fixture(scope="module")
def truth(demo):
    return ensemble(with_media(demo), 5, 0.0)


def measured(study, observable="growth"):
    seen = study.observations
    return seen[seen["observable"] == observable].set_index("medium")["observed"]


def test_each_medium_has_its_own_growth_and_limits(truth):
    answers = answer(truth)
    growth = answers.growth_curve.set_index("medium")["median"]
    assert growth.to_dict() == pytest.approx(measured(truth.study).to_dict())
    assert answers.cardinal_temperatures.empty and answers.drop_causes.empty
    for medium, rows in answers.limiting_enzymes.groupby("medium"):
        alone = replace(truth.study, datasets=(truth.study.datasets[0].in_medium(medium),))
        expected = answer(ensemble(alone, 5, 0.0).thinned(1)).limiting_enzymes
        assert list(rows["share"]) == pytest.approx(list(expected["share"]))
    assert {"rich", "no air"} <= set(answers.limiting_enzymes["medium"])


def test_a_medium_with_a_curve_has_an_optimum(demo):
    parts = [with_media(demo, celsius).datasets[0] for celsius in (30.0, 20.0, 35.0, 40.0)]
    more = [o for part in parts[1:] for o in part.observations if o.condition.medium == "no air"]
    dataset = replace(parts[0], observations=(*parts[0].observations, *more))
    answers = answer(ensemble(replace(demo, datasets=(dataset,)), 5, 0.0))
    assert set(answers.cardinal_temperatures["medium"]) == {"no air"}
    curve = answers.growth_curve.query("medium == 'no air'").set_index("temperature")["median"]
    assert curve[20] == pytest.approx(more[0].value)
    page = render(Report("", enzymes.sections(answers), "", enzymes.headlines(answers))).html
    assert "Where is growth fastest (dataset media on no air)?" in page


def test_questions_are_about_one_medium(truth):
    growth = measured(truth.study)
    for label in (None, "no air", "Poor"):
        rows = predict(truth, on=label).query("observable == 'growth'")
        assert list(rows["median"]) == pytest.approx([growth[(label or "rich").lower()]])
    aired = what_if(truth, Scenario({"oxygen": 2}), on="no air").iloc[0]
    assert aired["before_median"] == pytest.approx(growth["no air"])
    assert aired["after_median"] == pytest.approx(growth["little air"])
    helped = rescue(truth, on="no air", prior_draws=1)
    assert helped.attrs["growth"][1] == pytest.approx(growth["no air"])
    with pytest.raises(EtcflowError, match="little air"):
        predict(truth, on="litle air")


def test_flux_ranges_are_those_of_the_medium(truth):
    study = truth.study
    particle = study.frame(truth.particles[:1])
    assert set(flux_variability(study, particle, ["EX_o2"])["medium"]) == {"rich"}
    uptake = -flux_variability(study, particle, ["EX_o2"], media=["all"]).set_index("medium")[
        "minimum"
    ]
    assert (uptake["no air"], uptake["little air"]) == pytest.approx((0, 2), abs=1e-9)


def test_the_kcat_that_was_wrong_is_found(demo):
    """The members have ENO2 a twentieth as fast as the file, and all else from the prior."""
    study = with_media(demo)
    study = fitting_kcats(study.with_prior(mean=near_truth(study, 1)[0]))
    draws = study.frame(study.prior.draw(np.random.default_rng(0), 24))
    kcats = draws.filter(like="lnkcat").columns
    draws[kcats] -= draws[kcats].median()
    draws["ENO2_lnkcat"] = np.log(0.05) + 0.01 * draws["ENO2_lnkcat"]
    true = study.frame(study.prior.mean).assign(ENO2_lnkcat=np.log(0.05)).to_numpy()
    (dataset,), (values,) = study.datasets, Evaluator(study).run(true).predicted
    seen = tuple(replace(o, value=v) for o, v in zip(dataset.observations, values, strict=True))
    study = replace(study, datasets=(replace(dataset, observations=seen),))
    answers = answer(Ensemble(Evaluator(study), draws, posterior=True, misfits=()))

    assert list(answers.kcats.query("moved")["enzyme"]) == ["ENO2"]
    row, network = answers.kcats.iloc[0], dataset.network
    place = [e.id for e in network.enzymes].index("ENO2"), network.column(row["reaction"])
    assert row["prior"] == pytest.approx(kcats_per_s(network)[place])
    factors = np.exp(draws["ENO2_lnkcat"] + draws["lnkcat_shared"])
    assert row["median"] == pytest.approx(row["prior"] * factors.median())
    assert row["prior_high"] / row["prior"] == pytest.approx(
        np.exp(1.645 * np.hypot(*np.log([KcatSettings().fold, 2.7]))), 1e-3
    )

    exact = Ensemble(Evaluator(study), true.repeat(5, axis=0), posterior=True, misfits=())
    changes = answer(exact).kcat_changes
    assert len(changes) == 2 and "ENO2" in changes["genes"][1]
    assert list(changes["explained"]) == pytest.approx([0, 1])
    assert kcat_answer(changes).answer.endswith(" × 0.05")
