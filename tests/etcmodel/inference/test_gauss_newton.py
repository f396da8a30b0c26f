from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import calibration
from etcmodel import Evaluator
from etcmodel.inference.archive import LiveArchive
from etcmodel.inference.choice import make_method
from etcmodel.inference.gauss_newton.objective import Stage
from etcmodel.inference.search import infer
from etcmodel.inference.toy import Toy
from etcmodel.status import Status
from etcmodel.study import Abundance, Observation
from solvers.errors import EtcflowError
from tests.searches import searching


def finished(target, population):
    search = searching("gauss-newton", target, population=population)
    sizes = []
    while not search.finished:
        sizes.append(len(search.advance().ids))
    return search, sizes


def fitted(study, population=4):
    return infer(Evaluator(study), "gauss-newton", population=population).particles.to_numpy()


def test_no_member_stalls_on_the_demo_and_finished_ones_cost_nothing(demo):
    search, sizes = finished(Evaluator(demo), 12)
    assert search.archive.r2(search.method.population(search.state)).min() > 0.98
    assert len(search.method.population(search.state)) == 12
    assert sizes[-1] < sizes[0] and sum(sizes) < 12 * 70


def test_a_stalled_member_starts_again_with_the_same_objective():
    target = Toy()
    search, _ = finished(target, 8)
    state = {name: value.copy() for name, value in search.state.items()}
    before = state["best_cost"][0]
    state["best_cost"][0] = 1e6
    search.state = search.method.update(
        state, np.empty(0, int), search.archive, np.random.default_rng(0)
    )
    assert not search.finished
    while not search.finished:
        assert len(search.advance().ids) == 1
    best = search.archive.particles(search.state["best"][:1])
    objective = make_method("gauss-newton", target, 0, population=1).objectives[0]
    assert search.state["best_cost"][0] == objective.cost(best[0], target.run(best))
    assert search.state["best_cost"][0] < 2 * before


def ended_with(offsets, misfits):
    """The members that stay, if these had used their restarts and ended so."""
    method = make_method("gauss-newton", Toy(), 0, population=len(offsets))
    ids, archive = np.arange(len(offsets)), LiveArchive(Toy())
    anchors = np.array([objective.anchor for objective in method.objectives])
    archive.add(ids, anchors + np.outer(offsets, [0.2, 0]), np.ones(len(ids)))
    last = {"best": ids, "best_cost": np.square(offsets) + misfits}
    done = {"stage": np.full(len(ids), Stage.DONE), "attempt": np.full(len(ids), 3)}
    state = method.update({**method.start(), **last, **done}, ids[:0], archive, None)
    assert method.finished(state)
    return method.population(state).tolist()


def test_a_stalled_member_is_left_out_only_if_it_misses_the_data():
    assert ended_with([2, 2, 2, 2, 2], [20.0, 22, 30, 45, 130]) == [0, 1, 2, 3]
    assert ended_with([2, 2, 2, 15, 15], [20.0, 22, 30, 25, 130]) == [0, 1, 2, 3]
    assert ended_with([2, 2, 2, 2, 2], [500.0, 520, 530, 545, 610]) == [0, 1, 2, 3, 4]


def test_intervals_hold_the_truth(demo):
    study = demo.select(["aerobic", "anaerobic"])
    summary = calibration.summary(pd.concat(calibration.calibrate(study, truths=4, population=19)))
    assert summary["covered"].between(0.8, 0.97).all()
    assert summary.loc["growth", "width / prior's"] < 0.5


def test_a_measured_flux_chooses_the_route(demo):
    (dataset,) = demo.select(["anaerobic"]).datasets
    watching = replace(dataset, observables={"FBA": demo.panel["FBA"]})
    warm = [c for c in dataset.conditions if 25 < c.celsius < 36]
    asker = Evaluator(replace(demo, datasets=(watching.asking(warm, ["FBA"]),)))
    free = asker.run(fitted(replace(demo, datasets=(dataset,)), 6)).predicted
    assert free.min() < 1 and free.max() > 5
    for truth in (free[free.sum(axis=1).argmin()], free[free.sum(axis=1).argmax()]):
        added = tuple(Observation(c, "FBA", v, 0.3) for c, v in zip(warm, truth, strict=True))
        measured = replace(watching, observations=dataset.observations + added)
        found = asker.run(fitted(replace(demo, datasets=(measured,)))).predicted
        assert np.abs(found - truth).max() < 1.5


def test_an_abundance_is_a_ceiling_only(demo):
    (dataset,) = demo.select(["anaerobic"]).datasets
    watching = replace(dataset, observables={"use": Abundance("PGI1")})
    cold = dataset.conditions[:1]
    asker = Evaluator(replace(demo, datasets=(watching.asking(cold, ["use"]),)))

    def use_under(ceiling):
        added = (Observation(cold[0], "use", ceiling, 0.01),)
        measured = replace(watching, observations=dataset.observations + added)
        return asker.run(fitted(replace(demo, datasets=(measured,)))).predicted

    free = use_under(1e3)
    np.testing.assert_array_equal(use_under(1e4), free)
    assert use_under(free.min() * 0.7).max() < free.min() * 0.8


def test_a_washout_can_be_fitted(demo):
    (dataset,) = demo.select(["chemostat"]).datasets
    seen = [o for o in dataset.observations if o.condition.celsius in (30, 41)]
    seen = [replace(o, value=0.0) if o.condition.celsius == 41 else o for o in seen]
    study = replace(demo, datasets=(replace(dataset, observations=tuple(seen)),))
    status = Evaluator(study).run(fitted(study)).status
    hot = (study.observations["temperature"] == 41).to_numpy()
    assert (status[:, hot] == Status.WASHOUT).all() and (status[:, ~hot] == Status.OPTIMAL).all()


def test_an_imprecise_uptake_is_not_taken_for_a_washout(demo):
    (dataset,) = demo.select(["chemostat"]).datasets
    seen = [replace(o, sd=2.0) for o in dataset.observations if o.observable == "glucose"][:2]
    study = replace(demo, datasets=(replace(dataset, observations=tuple(seen)),))
    assert (Evaluator(study).run(fitted(study, 8)).status == Status.OPTIMAL).mean() > 0.7


def test_a_missing_deviation_is_named():
    target = Toy()
    target.observations = Toy.observations.assign(sd=[0.1, 0.0])
    with pytest.raises(EtcflowError, match=r"positive standard deviation .* 2xy in toy"):
        make_method("gauss-newton", target, 0)
