from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.identifiability import constrained_parameters, constrained_steps
from etcmodel.analysis.enzymes.limiting import limiting_enzymes, limiting_pathways, limiting_steps
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.network.medium import with_medium
from tests.ensembles import ensemble, near_truth, predict, with_network
from tests.random_networks import random_network, study_of


def test_control_coefficients_match_finite_differences(demo):
    table = limiting_enzymes(scan_growth(ensemble(demo, 1)))
    rows = table.query("dataset == 'aerobic' and temperature == 38").set_index("enzyme")
    network, truth = demo.dataset("aerobic").network, near_truth(demo, 1)
    base, expected = predict(demo, truth, [38]).item(), {}
    for e, enzyme in enumerate(network.enzymes):
        scale = sp.diags_array(1 - 1e-5 * (np.arange(len(network.enzymes)) == e))
        faster = with_network(demo, "aerobic", replace(network, demand=scale @ network.demand))
        expected[enzyme.id] = (predict(faster, truth, [38]).item() / base - 1) / 1e-5
    expected = pd.Series(expected)
    np.testing.assert_allclose(
        rows["control_median"].reindex(expected.index).fillna(0), expected, atol=1e-4
    )
    assert rows.index[0] == expected.idxmax()
    assert set(rows.index[rows["top_five"] == 1]) == set(expected.nlargest(5).index)
    assert rows["share"].sum() == pytest.approx(1)


def test_no_enzyme_limits_where_uptake_does(demo):
    starved = with_medium(demo.dataset("aerobic").network, {"glucose": 1})
    table = limiting_enzymes(scan_growth(ensemble(with_network(demo, "aerobic", starved), 2)))
    assert set(table["temperature"]) == {14}  # only the cold makes protein scarcer than glucose


@pytest.mark.parametrize(("fixed", "glucose"), [(None, 8), (3, 8), (8, 5)])
def test_the_control_of_an_uptake_limit_is_not_shared_out_among_the_steps(demo, fixed, glucose):
    network = demo.dataset("aerobic").network
    if fixed:  # Maintenance is a bound in the model, of which the study knows nothing.
        network = network.with_bounds({"NGAM": (fixed, fixed)})
        demo = replace(demo, datasets=(replace(demo.dataset("aerobic"), maintenance=None),))
    limited, richer = (
        with_network(demo, "aerobic", with_medium(network, {"glucose": limit}))
        for limit in (glucose, glucose * (1 + 1e-5))
    )
    before, after = (predict(s, near_truth(demo, 1), [30]).item() for s in (limited, richer))
    rows = limiting_steps(scan_growth(ensemble(limited, 1))).query("temperature == 30")
    of_glucose, of_steps = (after / before - 1) / 1e-5, rows["control_mean"].sum()
    expected = of_steps / (of_steps + of_glucose)
    assert of_glucose > 0.25 and rows["share"].sum() == pytest.approx(expected, abs=1e-4)


def gain_when_faster(study, particle, celsius, step):
    """The control coefficient by a finite difference, with every copy of the step made faster."""
    dataset = study.datasets[0]
    scale = sp.diags_array(1 - 1e-5 * np.isin(dataset.network.reactions, step.reactions))
    network = replace(dataset.network, demand=sp.csr_array(dataset.network.demand @ scale))
    before, after = (
        predict(own, particle, [celsius], dataset.name).item()
        for own in (study, with_network(study, dataset.name, network))
    )
    return (after / before - 1) / 1e-5


def test_steps_control_matches_finite_differences(demo):
    study = demo.select("aerobic")
    rows = limiting_steps(scan_growth(ensemble(study, 1))).query("temperature == 38")
    expected = {
        s.id: gain_when_faster(study, near_truth(demo, 1), 38, s) for s in demo.naming.steps
    }
    found = rows.set_index("step")["control_median"].reindex(expected).fillna(0)
    np.testing.assert_allclose(found, list(expected.values()), atol=1e-4)
    assert rows["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_an_enzyme_of_several_steps_divides_its_control(seed):
    study = study_of(random_network(seed, limits=False))
    particle = study.prior.draw(np.random.default_rng(seed), 1)
    (scan,) = scan_growth(Ensemble(Evaluator(study), particle))
    (state,) = np.flatnonzero(scan.state_celsius == 30)
    control, steps = scan.step_control[0, state], study.naming.steps
    assert any(len(study.naming.steps_of(enzyme.id)) > 1 for enzyme in study.enzymes)
    assert control.sum() == pytest.approx(scan.control[0, state].sum()) and control.sum() > 0
    for s in np.argsort(-control)[:4]:
        assert control[s] == pytest.approx(
            gain_when_faster(study, particle, 30, steps[s]), abs=1e-4
        )


def test_isozymes_do_not_split_a_step_and_pathways_sum_their_steps(demo):
    network = demo.dataset("aerobic").network
    glycolysis = {r: ("Glycolysis", "Other") for r in network.reactions if r[:3] in ("HXK", "PGK")}
    study = with_network(demo, "aerobic", replace(network, subsystems=glycolysis))
    particles = study.frame(np.repeat(near_truth(demo, 1), 6, axis=0))
    first, second = study.naming.find_step("HXK").enzymes
    for rows, enzyme in (slice(0, 2), first), (slice(3, 5), second):
        particles.loc[rows, [f"{enzyme}_Tm", f"{enzyme}_Topt"]] = 304.0, 295.0  # melted at 38 °C
    scans = scan_growth(Ensemble(Evaluator(study), particles))
    steps, pathways, enzymes = (
        table(scans).query("temperature == 38")
        for table in (limiting_steps, limiting_pathways, limiting_enzymes)
    )
    assert enzymes.set_index("enzyme")["control_low"][[first, second]].tolist() == [0, 0]
    assert steps.set_index("step")["control_low"]["HXK"] > 0
    assert pathways["pathway"].tolist() == ["Glycolysis"]
    own = steps[steps["step"].isin(["HXK", "PGK"])]
    assert pathways["control_mean"].item() == pytest.approx(own["control_mean"].sum())


def test_constraints_are_gathered_by_step(demo):
    members = ensemble(demo.select("aerobic"), 1)
    parameters = constrained_parameters(members)
    chosen = parameters["label"].isin(["HXK1 Tm", "HXK2 Topt"])
    parameters = parameters.assign(constrained=chosen, p_value=np.where(chosen, 1e-9, 1.0))
    table = constrained_steps(parameters, scan_growth(members))
    assert table.iloc[0][["step", "parameters", "constrained"]].tolist() == ["HXK", 6, 2]
    assert set(table["which"][0].split(", ")) == {"HXK1 Tm", "HXK2 Topt"}
    assert (table["parameters"].sum(), table["constrained"].sum()) == (len(parameters), 2)
