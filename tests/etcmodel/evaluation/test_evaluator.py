from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from solvers import EtcflowError, Solver, SolverFailure
from tests.mishaps import leave_unproved

# Li et al. 2021, solved with Gurobi at the prior mean.
PUBLISHED = {
    ("aerobic", "growth"): [
        *(0.08730634, 0.21055658, 0.30589133, 0.36491974),
        *(0.37945835, 0.35910301, 0.31200704, 0.26209557),
    ],
    ("anaerobic", "growth"): [
        *(0.00106651, 0.06088179, 0.27354505, 0.33090695),
        *(0.33613071, 0.32983464, 0.31080153, 0.27599006),
    ],
    ("chemostat", "glucose"): [1.077343, 1.354893, 1.367128, 1.372984, 1.378955, 1.385165],
    ("chemostat", "co2"): [2.844716, 4.510019, 4.583426, 4.618566, 4.654390, 4.691650],
    ("chemostat", "ethanol"): [0.0] * 6,
}


def tolerance(observable):
    return np.where(observable == "growth", 1e-5, 2e-3)


def wide_draws(study, count):
    prior = replace(study.prior, sd=1.2 * study.prior.sd)
    return prior.draw(np.random.default_rng(7), count)


def test_the_prior_mean_gives_the_published_predictions(yeast):
    predictions = Evaluator(yeast).evaluate(yeast.frame(yeast.prior.mean)).predictions
    found = dict(list(predictions.groupby(["dataset", "observable"])["predicted"]))
    assert found.keys() == PUBLISHED.keys()
    for (dataset, observable), published in PUBLISHED.items():
        error = np.abs(found[dataset, observable] - published)
        assert (error < tolerance(observable)).all()


def test_every_reference_prediction(yeast, shared_dir):
    particles = pd.read_parquet(shared_dir / "reference/particles.parquet")
    reference = pd.read_csv(shared_dir / "reference/predictions.csv")
    result = Evaluator(yeast).evaluate(particles)
    both = reference.merge(result.predictions, on=list(reference.columns[:4]))
    assert len(both) == len(reference) == len(result.predictions)
    error = (both["predicted_x"] - both["predicted_y"]).abs()
    assert (error < tolerance(both["observable"])).all()
    assert result.scores.index.equals(particles.index)
    assert list(result.scores) == ["aerobic", "anaerobic", "chemostat", "r2"]


@pytest.mark.parametrize("name", ["demo", "yeast"])
def test_bits_do_not_depend_on_order_batch_or_worker(name, request):
    study = request.getfixturevalue(name)
    particles = wide_draws(study, 10)
    evaluator = Evaluator(study)
    together = evaluator.run(particles)
    backwards = evaluator.run(particles[::-1])
    alone = Evaluator(study).run(particles[[6]])
    with Evaluator(study, processes=2) as pool:
        pooled = pool.run(particles)
    for field in ("predicted", "r2", "status"):
        expected = getattr(together, field)
        assert np.array_equal(getattr(backwards, field)[::-1], expected)
        assert np.array_equal(getattr(alone, field), expected[[6]])
        assert np.array_equal(getattr(pooled, field), expected)
    assert pooled.counts == together.counts


def test_what_the_kernel_cannot_prove_goes_to_highs_and_is_counted(demo, monkeypatch):
    evaluator, particles = Evaluator(demo), demo.prior.mean[None]
    wants = Wants.SCORES | Wants.PROTEIN | Wants.DERIVATIVES
    sound = evaluator.run(particles, wants)
    spoiled = leave_unproved(monkeypatch, 0)
    recovered = evaluator.run(particles, wants)
    assert not sound.counts["recovery_highs"]
    assert recovered.counts["recovery_highs"] == len(spoiled) >= 6
    assert np.array_equal(recovered.status, sound.status)
    assert recovered.predicted == pytest.approx(sound.predicted, abs=1e-5)
    assert recovered.protein == pytest.approx(sound.protein, abs=1e-5, nan_ok=True)
    for name in ("jacobian", "protein_jacobian"):
        ours, theirs = (getattr(outcomes, name)[0].toarray() for outcomes in (recovered, sound))
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-5)


def test_a_failed_solve_is_a_status_and_never_a_score(demo, monkeypatch):
    evaluator = Evaluator(demo)
    particles = demo.frame(np.tile(demo.prior.mean, (2, 1)))
    sound = evaluator.evaluate(particles)

    def failing(solver):
        raise SolverFailure("injected", solver.program)

    leave_unproved(monkeypatch, 0, calls=1)
    monkeypatch.setattr(Solver, "claim", failing)
    result = evaluator.evaluate(particles)
    failed, predicted = result.predictions["status"] == "failed", result.predictions["predicted"]
    assert failed.sum() == 1 and predicted[failed].isna().all()
    assert np.allclose(predicted[~failed], sound.predictions["predicted"][~failed])
    assert result.scores["r2"].isna().tolist() == [True, False]
    assert result.outcomes.counts["status_failed"] == 1
    (failure,) = result.outcomes.failures
    assert failure.particle == 0 and failure.program is not None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table, tm: table.drop(columns=tm), "lack the column"),
        (lambda table, tm: table.assign(**{tm: "hot"}), "expected a number, found 'hot'"),
        (lambda table, tm: table.assign(**{tm: np.nan}), "expected a number"),
        (lambda table, tm: table.assign(**{tm: 51.0}), "kelvin"),
        (lambda table, tm: table.assign(**{tm: 250.0}), "Tm > Topt"),
        (lambda table, tm: pd.concat([table, table[tm]], axis=1), "more than one column"),
    ],
)
def test_a_bad_table_names_its_column(demo, change, message):
    tm = demo.prior.names[0]
    with pytest.raises(EtcflowError, match=message) as error:
        Evaluator(demo).evaluate(change(demo.frame(demo.prior.mean), tm))
    assert tm in str(error.value)


def test_column_order_and_extra_columns_do_not_matter(demo):
    table, evaluator = demo.frame(wide_draws(demo, 2)), Evaluator(demo)
    shuffled = table.iloc[:, ::-1].assign(note="x")
    assert evaluator.evaluate(shuffled).scores.equals(evaluator.evaluate(table).scores)
    assert evaluator.evaluate(table.iloc[:0]).scores.empty


def test_one_row_will_do_for_a_table_and_an_array_gets_a_message(demo):
    table, evaluator = demo.frame(wide_draws(demo, 2)).assign(note="x"), Evaluator(demo)
    assert evaluator.evaluate(table.iloc[1]).scores.equals(evaluator.evaluate(table).scores[1:])
    with pytest.raises(EtcflowError, match=r"study\.frame"):
        evaluator.evaluate(demo.prior.mean)
