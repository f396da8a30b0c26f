"""The learners under the paper's four imputation strategies, and their ensemble."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import Examples
from etcmodel.turnover.learning.imputation import Imputer, fit_encoder
from etcmodel.turnover.learning.learners import LEARNERS, assign_folds, tune, unchecked
from solvers.program import Floats

MEMBERS = ("elastic net", "random forest", "neural network")
# For each strategy: whether it imputes the training rows, and whether the rows to predict.
STRATEGIES = {
    "none": (False, False),
    "training": (True, False),
    "prediction": (False, True),
    "both": (True, True),
}


@dataclass(frozen=True)
class InnerFolds:
    """The cross-validation that tunes a learner."""

    repeats: int
    folds: int
    grouped: bool = False


class TrainedLearners:
    """Learners tuned and trained on one set of rows, as they are or imputed."""

    def __init__(
        self,
        examples: Examples,
        learners: Iterable[str],
        imputed: bool,
        inner_folds: InnerFolds,
        rng: np.random.Generator,
        imputer: Imputer | None = None,  # one that was fitted to these examples, to save time
    ) -> None:
        self.imputer = imputer or Imputer(examples.names, examples.features, examples.sparse)
        if not imputed:
            examples = examples.complete_if_enough()
        groups = examples.enzymes if inner_folds.grouped else np.arange(len(examples))
        splits = [assign_folds(groups, inner_folds.folds, rng) for _ in range(inner_folds.repeats)]
        with unchecked():
            features = self.imputer(examples.features)
            self.encoder, _ = fit_encoder(examples.names, features)
            x, y = self.encoder(features), examples.labels
            self.range = y.min(), y.max()
            self.predictors = {name: tune(LEARNERS[name], x, y, splits, rng) for name in learners}

    def predict(self, features: Floats) -> pd.DataFrame:
        """A column for each learner. Gaps are imputed, and no value leaves the labels' range."""
        with unchecked():
            x = self.encoder(self.imputer(features))
            return pd.DataFrame({name: p(x) for name, p in self.predictors.items()}).clip(
                *self.range
            )


class LearnerEnsemble:
    """Three learners under four strategies. Strategies that train alike share their models."""

    def __init__(
        self,
        examples: Examples,
        inner_folds: InnerFolds,
        rng: np.random.Generator,
        learners: Iterable[str] = MEMBERS,
    ) -> None:
        self.examples = examples
        plain = TrainedLearners(examples, learners, False, inner_folds, rng)
        gaps = not examples.complete().all()
        self.fitted = {
            False: plain,
            True: TrainedLearners(examples, MEMBERS, True, inner_folds, rng, plain.imputer)
            if gaps
            else plain,
        }

    def predict(self, features: Floats) -> pd.DataFrame:
        """Columns: each learner trained without imputation, each strategy, and two ensembles.

        A strategy that may not impute a row answers with the median of its other predictions.
        "paper ensemble" averages those medians in; "ensemble" averages the models that answer.
        """
        complete = self.examples.complete(features)
        table = self.fitted[False].predict(features)
        means = {
            False: table[list(MEMBERS)].mean(axis=1),
            True: self.fitted[True].predict(features)[list(MEMBERS)].mean(axis=1),
        }
        for strategy, (training, prediction) in STRATEGIES.items():
            mean = means[training]
            median = np.median(mean[complete] if complete.any() else self.examples.labels)
            table[strategy] = mean if prediction else mean.where(complete, median)
        table["paper ensemble"] = table[list(STRATEGIES)].mean(axis=1)
        table["ensemble"] = (means[False] + means[True]) / 2
        return table
