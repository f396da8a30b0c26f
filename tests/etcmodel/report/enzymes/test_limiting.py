from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.limiting import limiting_pathways, limiting_steps
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.report.enzymes.limiting import control_figure, limits_answer
from etcmodel.report.svg import to_svg
from tests.ensembles import ensemble, with_growth, with_network, with_placeholders


@pytest.mark.parametrize(
    ("melted", "posterior", "expected"),
    [(12, True, "{}"), (8, True, "Perhaps {}"), (12, False, "Perhaps {}")],
)
def test_the_headline_is_as_sure_as_the_members(demo, melted, posterior, expected):
    particles = demo.frame(np.tile(demo.prior.mean, (12, 1)))
    particles.loc[: melted - 1, "GDH1_Tm"] = 314.0
    particles.loc[melted:, "FAS1_Tm"] = 316.0
    members = Ensemble(Evaluator(demo.select(["aerobic"])), particles, posterior, misfits=())
    step = demo.naming.label(demo.naming.find_step("GDH1"))
    assert limits_answer(answer(members)).answer == expected.format(step)


def test_an_enzyme_with_a_trace_of_the_control_is_no_answer(demo):
    others = (enzyme.id for enzyme in demo.enzymes if enzyme.id != "TPI1")
    study = with_placeholders(with_growth(demo, {30: 0.39}), *others)
    answers = answer(ensemble(study, 5, 0.0))
    assert list(answers.limiting_enzymes["gene"]) == ["TPI1"]
    assert limits_answer(answers).answer == "No enzyme"


@pytest.mark.parametrize("table", [limiting_steps, limiting_pathways])
def test_long_names_stay_inside_the_figure_and_apart(demo, table):
    network, long = demo.dataset("aerobic").network, "D-Man-alpha-(1->2)-" * 60
    names = {reaction: f"{long}{reaction}{long}" for reaction in network.reactions}
    pathways = {reaction: (name,) for reaction, name in names.items()}
    network = replace(network, reaction_names=names, subsystems=pathways)
    figure = control_figure(table(scan_growth(ensemble(with_network(demo, "aerobic", network), 1))))
    to_svg(figure)
    (legend,) = figure.legends
    assert 0 <= legend.get_window_extent().x0 < legend.get_window_extent().x1 <= figure.bbox.x1
    assert figure.axes[0].get_position().height > 0.4
    assert len(legend.get_texts()) == 6
