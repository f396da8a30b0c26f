from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from catalog.turnover.inputs import Inputs, prepare
from etcmodel.turnover.learning.intervals import coverage
from etcmodel.turnover.learning.learners import LEARNERS
from etcmodel.turnover.learning.training import examples_of
from etcmodel.turnover.learning.validation import (
    TEST,
    _predict_split,
    agreement,
    cross_validate,
    learner_scores,
    score,
    splits,
)
from tests.turnover_fixtures import synthetic


@pytest.fixture(scope="module")
def training(data_dir):
    return prepare(Inputs(environments=0)).training


@pytest.fixture(scope="module")
def kappmax(training):
    assert examples_of(training, "kcat").complete().sum() == 215
    return examples_of(training, "kappmax")


def test_the_published_kappmax_is_learned_as_well_as_in_the_paper(kappmax):
    assert (len(kappmax), kappmax.complete().sum()) == (234, 133)
    held_out = cross_validate(kappmax, "grouped", repeats=1)
    r2 = learner_scores(held_out).set_index("learner")["r2"]
    assert r2["ensemble"] > 0.76 and r2["ensemble"] > r2["flux only"] > 0.6 and r2["median"] < 0.02
    intervals = coverage(held_out).set_index("case")
    assert intervals["coverage"].between(0.85, 0.95).all()
    assert intervals["factor"]["without flux"] > 3 * intervals["factor"]["with flux"]


def test_the_order_of_the_labels_changes_no_example(training):
    usual, reverse = (examples_of(table, "kcat") for table in (training, training[::-1]))
    for field in ("features", "labels", "enzymes"):
        np.testing.assert_array_equal(getattr(usual, field), getattr(reverse, field))


def test_shuffled_labels_are_not_predicted(kappmax):
    shuffled = replace(kappmax, labels=np.random.default_rng(0).permutation(kappmax.labels))
    r2 = learner_scores(cross_validate(shuffled, "random", repeats=1)).set_index("learner")["r2"]
    assert r2.max() < 0.05 and r2["ensemble"] > -0.25


def test_a_held_out_row_has_no_say_in_the_predictions_of_its_fold():
    examples = synthetic()
    split = next(splits(examples, "grouped", 1, seed=0))
    labels, features = examples.labels.copy(), examples.features.copy()
    labels[split.held_out] += 100
    features[split.held_out[0]] = 50  # would move any median, scale or imputation fitted to it
    changed = replace(examples, labels=labels, features=features)
    models = [*LEARNERS, "ensemble", "flux only", "median"]
    before, after = (_predict_split(e, split)[models][1:] for e in (examples, changed))
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize("seed", range(5))
def test_folds_cover_each_row_once_and_keep_an_enzyme_together(seed):
    examples = synthetic()
    for kind in ("random", "grouped"):
        folds = [s for s in splits(examples, kind, 2, seed) if s.repeat != TEST]
        assert (np.bincount(np.concatenate([s.held_out for s in folds])) == 2).all()
    for split in folds:
        inside = np.isin(examples.enzymes, examples.enzymes[split.held_out])
        assert inside.sum() == len(split.held_out) == 12


def test_a_score_pools_a_repeats_folds_and_comes_with_their_spread():
    labels, errors = np.tile([0.0, 2.0], 3), np.repeat([0.0, 0.5, 1.0], 2)
    held_out = pd.DataFrame({"label": labels, "model": labels + errors, "row": range(6)})
    about = {"target": "kcat", "folds": "random", "repeat": 0, "fold": [0, 0, 1, 1, 2, 2]}
    found = score(held_out.assign(**about), ["model"]).iloc[0]
    assert found[["r2", "r2_sd", "rmse", "rmse_sd"]].tolist() == pytest.approx(
        [7 / 12, np.std([1, 0.75, 0], ddof=1), (5 / 12) ** 0.5, 0.5]
    )


def test_a_biased_prediction_correlates_but_does_not_explain():
    labels = np.array([0.0, 1.0, 3.0])
    found = agreement(labels, labels + 2)
    assert found == pytest.approx({"r2": r2_score(labels, labels + 2), "pearson_r2": 1, "rmse": 2})
