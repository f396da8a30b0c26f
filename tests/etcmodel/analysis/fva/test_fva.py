from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.cobra_fva import cobra_fva, gaps, to_cobra
from etcmodel import Evaluator
from etcmodel.analysis.fva import FRACTION, flux_variability, summarise
from etcmodel.analysis.fva import ranges as flux_ranges
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.state import States
from etcmodel.thermal import Thermal
from solvers import EtcflowError, SolverFailure
from solvers.problem import GROWTH, MAINTENANCE, Objective
from tests.particles import thermal_of
from tests.random_networks import optimum, random_network, study_of


def near_mean(study, count, width=0.3):
    prior = study.prior
    return study.frame(
        prior.mean + width * (prior.draw(np.random.default_rng(1), count) - prior.mean)
    )


def one_condition(study, name, index, **changes):
    dataset = replace(study.dataset(name), **changes)
    asked = dataset.asking([dataset.conditions[index]], ["growth"])
    return replace(study, datasets=(asked,))


def assert_equals_cobra(study, particles, reactions, columns=None):
    ours = flux_variability(study, particles, reactions)
    (dataset,) = study.datasets
    model = to_cobra(study, dataset, particles.to_numpy()[0], dataset.conditions[0])
    model.tolerance = 1e-9
    assert gaps(ours, cobra_fva(model, columns or list(ours["reaction"]), FRACTION)).max() < 1e-4
    return ours


@pytest.mark.parametrize("most_named", [0, 1000])
@pytest.mark.parametrize(
    ("name", "index"), [("aerobic", 1), ("aerobic", 6), ("anaerobic", 3), ("chemostat", 0)]
)
def test_equals_cobrapy_on_either_reduction(demo, monkeypatch, name, index, most_named):
    monkeypatch.setattr(flux_ranges, "MOST_NAMED_FLUXES", most_named)
    assert_equals_cobra(one_condition(demo, name, index), near_mean(demo, 1), ["all"])


def test_equals_cobrapy_on_yeast_with_an_endless_cycle(yeast):
    study = one_condition(yeast, "chemostat", 3)
    columns = [*(next(iter(flux)) for flux in yeast.panel.values()), "r_1115"]
    asked = [*yeast.panel, "column(r_1115)"]
    ours = assert_equals_cobra(study, near_mean(yeast, 1, 0.1), asked, columns)
    assert ours["status"].tolist() == ["optimal"] * 6 + ["unbounded"]
    assert ours["maximum"].iloc[-1] == np.inf
    assert summarise(ours)["particles"].tolist() == [1] * 6 + [0]


def test_equals_the_protein_problem_on_wide_particles_with_caps(demo):
    network = demo.dataset("aerobic").network
    caps = np.where(np.arange(len(network.enzymes)) % 3, np.inf, network.pool / 20)
    compared = 0
    for index, (_, particle) in enumerate(near_mean(demo, 10, 1.0).iterrows()):
        study = one_condition(demo, "aerobic", index, network=replace(network, caps=caps))
        ours = flux_variability(study, particle.to_frame().T).set_index("reaction")
        culture = Culture(study, study.datasets[0], named_fluxes=demo.panel)
        (condition,) = culture.dataset.conditions
        burdens = culture.log_burdens(particle.to_numpy(), [condition])
        (problem,) = culture.problems(burdens, culture.pool(particle.to_numpy()))
        bounds = {MAINTENANCE: (culture.maintenance(condition.celsius),) * 2}
        bounds[GROWTH] = ours.at["growth", "maximum"] * FRACTION, np.inf
        for name in ours.dropna().index:
            row_name = culture.row_name_of[name]
            ends = [
                problem.optimise([Objective(row_name, up)], bounds)[row_name]
                for up in (False, True)
            ]
            assert ours.loc[name, ["minimum", "maximum"]].tolist() == pytest.approx(ends, abs=1e-5)
            compared += 1
    assert compared >= 25


@pytest.mark.parametrize("seed", range(12))
def test_equals_a_plain_program_on_random_networks(seed, monkeypatch):
    network = random_network(seed, limits=seed % 3)
    study = study_of(network, (30.0, 44.0))
    particles = near_mean(study, 1, 1.0)
    tables = []
    for most_named in (0, 1000):
        monkeypatch.setattr(flux_ranges, "MOST_NAMED_FLUXES", most_named)
        tables.append(flux_variability(study, particles, ["all"], fraction=0.9))
    pd.testing.assert_frame_equal(*tables, atol=1e-6)
    thermal = Thermal(
        study.space.thermal.unfolding, thermal_of(study.prior, particles.to_numpy()[0])
    )
    (burden,) = np.exp(thermal.log_burden(np.array([44.0])))
    boxed = replace(network, lower=network.lower.clip(-1e5), upper=network.upper.clip(None, 1e5))
    fastest = optimum(boxed, burden, "R1", 1) or 0.0
    hot = tables[0].query("temperature == 44")
    assert hot["minimum"].notna().eq(fastest > 1e-9).all()
    for row in hot.dropna(subset="minimum").iloc[::3].itertuples():
        held = {"R1": (0.9 * fastest, np.inf)}
        ends = np.array([s * optimum(boxed, burden, row.reaction, s, held) for s in (-1, 1)])
        ends[np.abs(ends) > 1e4] *= np.inf
        assert [row.minimum, row.maximum] == pytest.approx(ends, abs=1e-6)


def test_statuses_and_growth_are_the_evaluators_in_any_number_of_processes(demo):
    particles = near_mean(demo, 4, 1.0)
    ours = flux_variability(demo, particles, ["growth"], fraction=1.0)
    pd.testing.assert_frame_equal(
        ours, flux_variability(demo, particles, ["growth"], fraction=1.0, processes=2)
    )
    both = ours.merge(
        Evaluator(demo).evaluate(particles).predictions, on=["particle", "dataset", "temperature"]
    )
    assert (both["status_x"] == both["status_y"].astype(str)).all()
    stopped = both["status_x"] != "optimal"
    assert stopped.any()
    assert both.loc[stopped, ["minimum", "maximum", "midpoint", "range"]].isna().all(axis=None)
    growth = both[~stopped & (both["observable"] == "growth")]
    np.testing.assert_allclose(growth["midpoint"], growth["predicted"], atol=1e-6)


def test_a_failed_solve_is_a_status_and_no_number(demo, monkeypatch):
    class Failing(flux_ranges.Solver):
        def solve(self):
            if self.tuning.algorithm == "primal" and self.program.cost.max() > 0:
                raise SolverFailure("injected")
            return super().solve()

    def unproved(culture, question, terms, where):
        return States.none(terms)

    monkeypatch.setattr(Culture, "answer", unproved)
    ours = flux_variability(one_condition(demo, "aerobic", 3), near_mean(demo, 1), ["growth"])
    assert ours["status"].tolist() == ["optimal"], "HiGHS answers where the kernel does not"
    monkeypatch.setattr(flux_ranges, "Solver", Failing)
    ours = flux_variability(one_condition(demo, "aerobic", 3), near_mean(demo, 1), ["growth"])
    assert ours["status"].tolist() == ["failed"]
    assert ours[["minimum", "maximum", "midpoint", "range"]].isna().all(axis=None)


def test_an_unknown_reaction_is_named_with_the_nearest(demo):
    with pytest.raises(EtcflowError, match=r"'EX_glk'.*'EX_glc'"):
        flux_variability(demo, near_mean(demo, 1), ["growth", "EX_glk"])


def test_the_summary_is_over_particles(demo):
    ours = flux_variability(one_condition(demo, "aerobic", 3), near_mean(demo, 3), ["FBA"])
    (row,) = summarise(ours).itertuples()
    assert row.particles == 3
    assert row.midpoint_mean == pytest.approx((ours["minimum"] + ours["maximum"]).mean() / 2)
    assert row.range_max == pytest.approx((ours["maximum"] - ours["minimum"]).max())


def test_one_row_is_a_particle_and_none_is_refused(demo):
    study, particles = one_condition(demo, "aerobic", 3), near_mean(demo, 2)
    pd.testing.assert_frame_equal(
        flux_variability(study, particles.iloc[1]), flux_variability(study, particles.iloc[1:])
    )
    with pytest.raises(EtcflowError, match="no particles"):
        flux_variability(study, particles.iloc[:0])
