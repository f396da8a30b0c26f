"""Rescue, against trying every enzyme."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.production import produce
from etcmodel.analysis.rescue import rescue
from etcmodel.analysis.scenario import Scenario
from etcmodel.network.medium import with_knockouts
from etcmodel.report.enzymes.rescue import rescue_answer, rescue_report
from etcmodel.report.html import render
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, fail_when, predict, with_network, with_placeholders


def shifted(study, particles, enzymes, kinds=("Tm",), kelvin=10):
    table = study.frame(particles.copy())
    table[[f"{enzyme}_{kind}" for enzyme in enzymes for kind in kinds]] += kelvin
    return table.to_numpy()


@pytest.mark.parametrize(("change", "kinds"), [("tm", ["Tm"]), ("tm-topt", ["Tm", "Topt"])])
def test_gains_and_steps_are_those_of_shifted_particles(demo, change, kinds):
    members, kept = ensemble(demo, 5, 0.2), []
    table = rescue(members, 42, change=change, steps=2, prior_draws=4)
    for _, rows in table.groupby("step"):
        start = shifted(demo, members.particles, kept, kinds)
        names = [enzyme.id for enzyme in demo.enzymes if enzyme.id not in kept]
        tried = np.vstack([shifted(demo, start, [name], kinds) for name in names])
        gains = predict(demo, tried, [42]).reshape(len(names), 5) - predict(demo, start, [42]).T
        gains = pd.DataFrame(gains, names)
        np.testing.assert_allclose(rows["gain_mean"], gains.mean(axis=1)[rows["enzyme"]], atol=1e-8)
        np.testing.assert_allclose(rows["gain_high"], gains.max(axis=1)[rows["enzyme"]], atol=1e-8)
        top_five = (gains.rank(ascending=False) <= 5).mean(axis=1)
        np.testing.assert_allclose(rows["top_five"], top_five[rows["enzyme"]])
        kept += list(rows.loc[rows["chosen"], "enzyme"])
        assert kept[-1] == gains.mean(axis=1).idxmax()
    assert len(kept) == 2


def test_a_burden_of_one_is_an_enzyme_at_its_best(demo):
    members = ensemble(demo, 1)
    first = rescue(members, 15, change="burden", prior_draws=1).iloc[0]
    ideal = demo.frame(members.particles.copy())
    ideal[first["enzyme"] + "_Topt"] = 15 + 273.15
    assert first["growth_median"] == pytest.approx(predict(demo, ideal, [15]).item(), abs=1e-6)


@pytest.fixture(scope="module")
def labile(demo):
    """Members in which ATP1 has melted and nothing else has, so that they ferment."""
    particles = demo.frame(ensemble(demo, 12, 0.2).particles)
    particles.loc[:, particles.columns.str.endswith("_Tm")] = 330.0
    particles[["ATP1_Tm", "ATP1_Topt"]] = 310.0, 305.0
    return Ensemble(Evaluator(demo), particles, posterior=True, misfits=())


def test_an_enzyme_whose_route_is_avoided_is_singled_out(demo, labile):
    without = with_knockouts(demo.dataset("aerobic").network, ["ATP1"])
    unused = predict(with_network(demo, "aerobic", without), labile.particles, [42])
    np.testing.assert_allclose(unused, predict(demo, labile.particles, [42]), atol=1e-9)
    table = rescue(labile, 42)
    assert list(table.loc[table["singled_out"], "gene"]) == ["ATP1"]
    assert (table["first"][0], table["tm_measured"][0]) == (1, False)
    assert table["prior_first"][0] < 0.3
    assert rescue_answer(table).answer == "ATP1"


def test_agreement_singles_out_nothing_among_relatives_or_a_few(labile):
    for members in (Ensemble(labile.evaluator, labile.particles), labile.thinned(5)):
        table = rescue(members, 42, prior_draws=16)
        assert table["first"][0] == 1 and not table["singled_out"].any()
        assert rescue_answer(table).answer == "The data single out no enzyme"


def test_the_priors_own_favourite_is_not_credited_to_the_data(demo, labile):
    prior = replace(demo.prior, mean=labile.particles[0], sd=0.1 * demo.prior.sd)
    table = rescue(
        Ensemble(
            Evaluator(demo.with_prior(prior.mean, prior.sd)), labile.particles, True, misfits=()
        ),
        42,
    )
    assert table["prior_first"][0] == 1 and not table["singled_out"].any()
    assert rescue_answer(table).detail.startswith("The prior already has a favourite: ATP1")


def test_a_placeholder_is_never_the_answer(demo, labile):
    members = Ensemble(
        Evaluator(with_placeholders(demo, "ATP1")), labile.particles, True, misfits=()
    )
    table = rescue(members, 42, change="burden", steps=2, prior_draws=4)
    rendered = render(rescue_report(table, "run"))
    assert len(table) and "ATP1" not in table.to_csv() + rendered.html + str(rendered.figures)


def test_where_no_enzyme_helps_none_is_listed(labile):
    table = rescue(labile, 90, steps=2, prior_draws=4)
    assert table.empty and rescue_answer(table).answer == "No enzyme"
    assert "No enzyme" in render(rescue_report(table, "run")).html


def test_failure_is_not_reported_as_no_enzyme(labile, monkeypatch):
    fail_when(monkeypatch, lambda celsius: True)
    with pytest.raises(EtcflowError, match="failed in every member"):
        rescue(labile, 42)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shift": -3}, "above 0"),
        ({"change": "km"}, "tm-topt"),
        ({"change": "kcat", "fold": 0.5}, "fold above 1"),
        ({"fold": 5}, "is for the change 'kcat'"),
        ({"growth_share": 0.2}, "beside a product"),
        ({"product": "etanol"}, "did you mean 'ethanol'"),
        ({"by": "operon"}, "step, pathway, gene"),
        ({"dataset": "x"}, "aerobic"),
        ({"shift": np.inf}, "at most 100"),
        ({"celsius": 315}, "is 315: expected °C"),
        ({"steps": 0}, "1 or more"),
    ],
)
def test_bad_options_are_refused(labile, options, message):
    with pytest.raises(EtcflowError, match=message):
        rescue(labile, **options)


@pytest.mark.parametrize("by", ["step", "pathway"])
def test_a_step_or_a_pathway_has_all_its_enzymes_changed(demo, by):
    network = demo.dataset("aerobic").network
    halves = {r: ("upper" if j < 20 else "lower",) for j, r in enumerate(network.reactions)}
    study = with_network(demo, "aerobic", replace(network, subsystems=halves))
    particles = study.frame(ensemble(study, 5).particles)
    particles[["HXK1_Tm", "HXK2_Tm"]], particles[["HXK1_Topt", "HXK2_Topt"]] = 305.0, 300.0
    members = Ensemble(Evaluator(study), particles, True, misfits=())
    table = rescue(members, 36, change="tm-topt", prior_draws=2, by=by, steps=3)
    assert "HXK1, HXK2" in table["gene"][0] and set(table["step"]) == {1}
    for row in table.itertuples():
        moved = shifted(study, members.particles, row.gene.split(", "), ("Tm", "Topt"))
        gains = predict(study, moved, [36]) - predict(study, members.particles, [36])
        assert row.gain_mean == pytest.approx(gains.mean(), abs=1e-8)
    page = render(rescue_report(rescue(members, 36, prior_draws=2), "run", table)).html
    assert page.index(f"By {by}") < page.index("Each enzyme alone")


def test_a_products_gains_are_those_of_its_envelope(demo):
    member = ensemble(demo, 1)
    table = rescue(member, 30, change="kcat", product="palmitate", growth_share=0, prior_draws=1)

    def most(**factors):
        found = produce(member, "palmitate", 30, scenario=Scenario(kcat_factors=factors))
        return found.envelope["most_median"][0]

    assert table.attrs["rate"][1] == pytest.approx(most()) and table["gain_mean"][0] > 0
    for row in table.head(2).itertuples():
        assert row.rate_median == pytest.approx(most(**{row.gene: 2}))
