"""Nested cross-validation: a row is predicted by models imputed, tuned and trained without it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import FLUX, WITHOUT_FLUX, Examples, Mapper
from etcmodel.turnover.learning.ensemble import (
    STRATEGIES,
    CrossValidation,
    LearnerEnsemble,
    TrainedLearners,
    mean_of,
)
from etcmodel.turnover.learning.learners import LEARNERS
from solvers.program import Floats, Indices

KINDS = ("random", "grouped")
BASELINES = ("flux only", "median")
SCORES = ("r2", "pearson_r2", "rmse")
TEST = -1  # the repeat number of the 20% test set


@dataclass(frozen=True, eq=False)
class Split:
    kind: str
    repeat: int
    fold: int
    training: Indices
    held_out: Indices
    tuning: CrossValidation
    seed: tuple[int, ...]


def splits(examples: Examples, kind: str, repeats: int, seed: int) -> Iterator[Split]:
    """A 20% test set, tuned by repeated 5-fold validation of the rest, then the outer folds."""
    grouped = kind == "grouped"
    for repeat in range(TEST, repeats):
        key = (seed, int(grouped), repeat - TEST)
        folds = CrossValidation(1, grouped).folds(examples, np.random.default_rng(key))
        tuning = CrossValidation(repeats if repeat == TEST else 1, grouped)
        for k, (training, held_out) in enumerate(folds[:1] if repeat == TEST else folds):
            yield Split(kind, repeat, k, training, held_out, tuning, (*key, k + 1))


def _described(examples: Examples, split: Split, predictions: Mapping[str, Floats]) -> pd.DataFrame:
    test = examples.take(split.held_out)
    about = {"target": examples.target, "folds": split.kind, "repeat": split.repeat}
    rows = {"row": split.held_out, "direction": test.directions, "complete": test.complete()}
    return pd.DataFrame({**predictions, **about, "fold": split.fold, **rows, "label": test.labels})


def _predict_split(examples: Examples, split: Split) -> pd.DataFrame:
    rng = np.random.default_rng(split.seed)
    training, features = examples.take(split.training), examples.features[split.held_out]
    ensemble = LearnerEnsemble(training, split.tuning, rng, LEARNERS)
    table = ensemble.predict(features)
    table["median"] = np.full(len(features), np.median(training.labels))
    if FLUX in examples.names:
        flux = np.array(examples.names) == FLUX
        table[WITHOUT_FLUX] = ensemble.predict(np.where(flux, np.nan, features))["ensemble"]
        table["flux only"] = flux_only(training, features[:, flux][:, 0], rng)
    return _described(examples, split, table)


def flux_only(training: Examples, log10_flux: Floats, rng: np.random.Generator) -> Floats:
    """The baseline: the mean of a line and a forest that know nothing but the flux."""
    flux = training.features[:, [training.names.index(FLUX)]]
    alone = replace(training, names=(FLUX,), features=flux, sparse=np.array([False]))
    learners = ("linear", "random forest")
    fitted = TrainedLearners(alone, learners, False, CrossValidation(0), rng)
    return mean_of(fitted.predict(log10_flux[:, None]), learners)


def cross_validate(
    examples: Examples, kind: str, repeats: int = 5, seed: int = 0, mapper: Mapper = map
) -> pd.DataFrame:
    """Held-out predictions: a row for each example and repeat, a column for each model."""
    jobs = splits(examples, kind, repeats, seed)
    return pd.concat(mapper(partial(_predict_split, examples), jobs), ignore_index=True)


def on_new_enzymes(held_out: pd.DataFrame) -> pd.DataFrame:
    """The rows of the grouped folds, whose models saw no label of the same enzyme."""
    return held_out[(held_out["folds"] == "grouped") & (held_out["repeat"] != TEST)]


def _predict_forest(examples: Examples, split: Split) -> pd.DataFrame:
    rng = np.random.default_rng(split.seed)
    fitted = TrainedLearners(
        examples.take(split.training), ["random forest"], True, CrossValidation(0), rng
    )
    return _described(examples, split, fitted.predict(examples.features[split.held_out]))


def flux_variants(
    examples: Examples, fluxes: pd.DataFrame, repeats: int, seed: int, mapper: Mapper = map
) -> pd.DataFrame:
    """The forest's scores with each source of log10 flux, on the same rows and folds.

    The rows are the complete ones. Where a source gives one no flux, that is imputed.
    """
    examples = examples.complete_if_enough()
    jobs, scores = list(splits(examples, "random", repeats, seed)), []
    for source, flux in fluxes.items():
        values = flux.reindex(examples.directions).to_numpy()[:, None]
        features = np.where(np.array(examples.names) == FLUX, values, examples.features)
        held_out = mapper(partial(_predict_forest, replace(examples, features=features)), jobs)
        scores.append(score(pd.concat(held_out), ["random forest"]).assign(flux=source))
    return pd.concat(scores, ignore_index=True)


def agreement(labels: Floats, predicted: Floats) -> dict[str, float]:
    """1 − SSE/SST, the squared Pearson correlation (0 for a constant), and the RMSE."""
    error = float(np.mean((labels - predicted) ** 2))
    if np.ptp(labels) == 0:
        return {"r2": np.nan, "pearson_r2": np.nan, "rmse": error**0.5}
    pearson = np.corrcoef(labels, predicted)[0, 1] ** 2 if np.ptp(predicted) > 1e-12 else 0.0
    return {"r2": 1 - error / float(np.var(labels)), "pearson_r2": pearson, "rmse": error**0.5}


def score(held_out: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Each repeat's folds are scored together, and figures are means over the repeats.

    The columns that end in `_sd` are the standard deviations of single folds' scores. `fold_r2` is
    the mean of those scores, which small folds make lower.
    """
    rows = []
    for (target, kind), part in held_out.groupby(["target", "folds"], sort=False):
        labels, is_test = part["label"].to_numpy(), part["repeat"].to_numpy() == TEST
        repeats = [at for k, at in part.groupby("repeat").indices.items() if k != TEST]
        folds = [at for k, at in part.groupby(["repeat", "fold"]).indices.items() if k[0] != TEST]
        for model in (name for name in models if name in part and part[name].notna().all()):
            predicted = part[model].to_numpy()
            together, alone, test = (
                pd.DataFrame(
                    [agreement(labels[at], predicted[at]) for at in sets if len(at)], columns=SCORES
                )
                for sets in (repeats, folds, [np.flatnonzero(is_test)])
            )
            row = {"target": target, "learner": model, "folds": kind}
            for name in SCORES:
                row |= {name: together[name].mean(), f"{name}_sd": alone[name].std()}
            row |= {"fold_r2": alone["r2"].mean(), "test_r2": test["r2"].mean()}
            rows.append(
                row | {"test_pearson_r2": test["pearson_r2"].mean(), "rows": part["row"].nunique()}
            )
    return pd.DataFrame(rows)


def learner_scores(held_out: pd.DataFrame) -> pd.DataFrame:
    """On the complete rows, as in the paper's figure 2, where there are enough to score."""
    share = held_out.groupby("target")["complete"].transform("mean")
    rows = held_out[held_out["complete"] | (share < 0.25)]
    return score(rows, [*LEARNERS, "ensemble", *BASELINES])


def strategy_scores(held_out: pd.DataFrame) -> pd.DataFrame:
    """On every labelled row, gaps and all."""
    models = [*STRATEGIES, "paper ensemble", "ensemble", WITHOUT_FLUX, *BASELINES]
    return score(held_out, models).rename(columns={"learner": "model"})
