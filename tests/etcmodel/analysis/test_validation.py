from dataclasses import replace

import numpy as np
import pytest

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.validation import leave_one_out, parts_to_leave_out, validation_scores
from etcmodel.medium_groups import without_group
from etcmodel.report.enzymes.validation import validation_report
from etcmodel.report.html import render
from etcmodel.study import Abundance, Condition, Observation
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, predict, with_media


def test_validation_gives_the_error_and_coverage_of_the_unseen_dataset(demo):
    truth, data = ensemble(demo, 5, 0.0), demo.dataset("anaerobic")
    wrong = demo.frame(truth.particles.copy())
    wrong["ENO2_Topt"] -= 15
    table = leave_one_out(truth, {"anaerobic": Ensemble(truth.evaluator, wrong)})
    scores = validation_scores(table).set_index("source")
    celsius, observed = np.array([(o.condition.celsius, o.value) for o in data.observations]).T
    for source, particle in (("fitted", truth.particles), ("left out", wrong)):
        errors = predict(demo, particle, celsius, "anaerobic")[0] - observed
        assert scores["rms_error"][source] == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert scores["coverage"][source] == np.mean(np.abs(errors) < 1.645 * 0.008)
    assert scores["coverage"]["left out"] < scores["coverage"]["fitted"]
    assert scores["width"]["fitted"] == pytest.approx(2 * 1.645 * 0.008, rel=0.02)


def test_an_abundance_is_covered_unless_use_passes_it(demo):
    ceilings = {"ENO2": 1e-5, "FAS1": 1.0, "PDC5": 1e-2}
    seen = tuple(Observation(Condition(30.0), name, v, 0.2) for name, v in ceilings.items())
    kinds = {name: Abundance(name) for name in ceilings}
    proteome = replace(demo.datasets[0], name="proteome", observations=seen, observables=kinds)
    truth = ensemble(replace(demo, datasets=(demo.datasets[0], proteome)), 5, 0.0)
    rows = leave_one_out(truth, {"proteome": truth}).query("source == 'left out'")
    assert list(rows["covered"]) == [0, 1, 1]
    np.testing.assert_allclose(rows["error"], [np.log10(rows["median"].iloc[0] / 1e-5), 0, 0])


def test_the_media_of_a_group_are_left_out_together(demo):
    study = with_media(demo)
    assert parts_to_leave_out(study) == ("medium", ["air", "no air", "little air"])
    (rest,) = without_group(study, "air").datasets
    assert {o.condition.medium for o in rest.held_out} == {"rich", "poor"}
    assert {o.condition.medium for o in rest.observations} == {"no air", "little air"}
    truth = ensemble(study, 5, 0.0)
    wrong = study.frame(truth.particles.copy())
    wrong["ENO2_Topt"] -= 15
    table = leave_one_out(
        truth, {"air": Ensemble(truth.evaluator, wrong), "no air": truth}, "medium"
    )
    errors = table.query("source == 'left out'").set_index("medium")["error"].abs()
    assert set(errors.index) == {"rich", "poor", "no air"}
    assert errors["no air"].max() < 1e-9 < 0.01 < errors["rich"].max()
    page = render(validation_report(table, validation_scores(table), "run")).html
    assert "Leave one medium out" in page and "no air" in page


def test_what_cannot_be_left_out_is_refused(demo):
    with pytest.raises(EtcflowError, match="one medium or none"):
        parts_to_leave_out(demo, "medium")
    with pytest.raises(EtcflowError, match="little air"):
        without_group(with_media(demo), "litle air")
