"""The learners under the paper's four imputation strategies, and their ensemble."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from etcmodel.turnover.examples import Examples
from etcmodel.turnover.learning.imputation import Encoder, Imputer
from etcmodel.turnover.learning.learners import LEARNERS, Folds, unchecked
from solvers.program import Floats

FOLDS = 5
MEMBERS = ("elastic net", "random forest", "neural network")
# For each strategy: whether it imputes the training rows, and whether the rows to predict.
STRATEGIES = {
    "none": (False, False),
    "training": (True, False),
    "prediction": (False, True),
    "both": (True, True),
}


@dataclass(frozen=True)
class CrossValidation:
    """Repeated random folds. `grouped` ones keep the rows of an enzyme together."""

    repeats: int = 1
    grouped: bool = False

    def folds(self, examples: Examples, rng: np.random.Generator) -> Folds:
        from sklearn.model_selection import GroupKFold

        grouped = self.grouped and np.ptp(examples.enzymes) > 0
        groups = examples.enzymes if grouped else np.arange(len(examples))
        count = min(FOLDS, len(np.unique(groups)))
        return [
            fold
            for seed in rng.integers(2**32, size=self.repeats)
            for fold in GroupKFold(count, shuffle=True, random_state=seed).split(
                groups, None, groups
            )
        ]


class TrainedLearners:
    """Learners tuned and trained on one set of rows, as they are or imputed."""

    def __init__(
        self,
        examples: Examples,
        learners: Iterable[str],
        imputed: bool,
        tuning: CrossValidation,
        rng: np.random.Generator,
        imputer: Imputer | None = None,  # one that was fitted to these examples, to save time
    ) -> None:
        self.imputer = imputer or Imputer(examples.names, examples.features, examples.sparse)
        if not imputed:
            examples = examples.complete_if_enough()
        folds = tuning.folds(examples, rng)
        with unchecked():
            features = self.imputer(examples.features)
            self.encoder = Encoder(examples.names, features)
            x, y = self.encoder(features), examples.labels
            self.range = y.min(), y.max()
            self.predictors = {name: LEARNERS[name](x, y, folds, rng) for name in learners}

    def predict(self, features: Floats) -> dict[str, Floats]:
        """Each learner's values. Gaps are imputed, and no value leaves the labels' range."""
        with unchecked():
            x = self.encoder(self.imputer(features))
            return {name: np.clip(p(x), *self.range) for name, p in self.predictors.items()}


class LearnerEnsemble:
    """Three learners under four strategies. Strategies that train alike share their models."""

    def __init__(
        self,
        examples: Examples,
        tuning: CrossValidation,
        rng: np.random.Generator,
        learners: Iterable[str] = MEMBERS,
    ) -> None:
        self.examples = examples
        plain = TrainedLearners(examples, learners, False, tuning, rng)
        gaps = not examples.complete().all()
        self.fitted = {
            False: plain,
            True: TrainedLearners(examples, MEMBERS, True, tuning, rng, plain.imputer)
            if gaps
            else plain,
        }

    def predict(self, features: Floats) -> dict[str, Floats]:
        """By each learner trained without imputation, by each strategy, and by two ensembles.

        A strategy that may not impute a row answers with the median of its other predictions.
        "paper ensemble" averages those medians in; "ensemble" averages the models that answer.
        """
        complete = self.examples.complete(features)
        table, imputed = (self.fitted[key].predict(features) for key in (False, True))
        means = {False: mean_of(table, MEMBERS), True: mean_of(imputed, MEMBERS)}
        for strategy, (training, prediction) in STRATEGIES.items():
            mean = means[training]
            median = np.median(mean[complete] if complete.any() else self.examples.labels)
            table[strategy] = np.where(complete | prediction, mean, median)
        table["paper ensemble"] = mean_of(table, STRATEGIES)
        table["ensemble"] = (means[False] + means[True]) / 2
        return table


def mean_of(predictions: Mapping[str, Floats], models: Iterable[str]) -> Floats:
    return np.mean([predictions[model] for model in models], axis=0)
