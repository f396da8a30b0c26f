"""A turnover number, with an interval, for every reaction of a model."""

from functools import partial

import numpy as np
import pandas as pd

from etcmodel.thermal import ZERO_CELSIUS
from etcmodel.turnover.examples import ASSAY, FLUX, MASS, TARGETS, Examples, Mapper
from etcmodel.turnover.learning.curves import partial_dependence
from etcmodel.turnover.learning.ensemble import CrossValidation, LearnerEnsemble
from etcmodel.turnover.learning.intervals import coverage, half_widths
from etcmodel.turnover.learning.training import examples_of
from etcmodel.turnover.learning.validation import (
    learner_scores,
    on_new_enzymes,
    strategy_scores,
)
from etcmodel.turnover.metabolism import Metabolism

PH = 7.5  # of the cytoplasm: in vitro values are predicted for it


def reaction_rows(model: Metabolism, features: pd.DataFrame) -> pd.DataFrame:
    """Features under the file's own ids, for all but exchanges and growth.

    `key` is the direction that a row belongs to, which a split model's isozymes share.
    """
    network, table = model.network, model.columns.rename(columns={"direction": "key"})
    column = table["key"].map(model.directions["column"])
    inside = (np.diff(network.stoichiometry.indptr)[column] > 1) & (
        column != network.column(network.growth)
    )
    table = table[inside].assign(
        direction=lambda rows: np.where(rows["backward"], "backward", "forward"),
        genes=lambda rows: rows["key"].map(model.enzymatic["enzyme"]).fillna(""),
    )
    return (
        table[["reaction", "direction", "key", "genes"]]
        .join(features, on="key")
        .reset_index(drop=True)
    )


def final_ensemble(examples: Examples, repeats: int, seed: int) -> LearnerEnsemble:
    return LearnerEnsemble(
        examples, CrossValidation(repeats), np.random.default_rng((seed, len(examples)))
    )


def predict(
    ensemble: LearnerEnsemble, rows: pd.DataFrame, training: pd.DataFrame, held_out: pd.DataFrame
) -> pd.DataFrame:
    """The table of one kind, in 1/s. A measured direction takes its highest measurement.

    `out_of_fold` never saw the row's label. `low` and `high` stand around `predicted`.
    """
    names, target = ensemble.examples.names, ensemble.examples.target
    labels = training[training["target"] == target]
    own = labels[labels["own"]]
    extrapolated = len(own) < len(labels)
    celsius = labels["celsius"].median() if labels["celsius"].count() else np.nan
    assay = dict(zip(ASSAY, (PH, 1 / (celsius + ZERO_CELSIUS)), strict=True))
    features = rows.assign(**assay).reindex(columns=list(names)).astype(float)
    predicted = pd.Series(ensemble.predict(features.to_numpy())["ensemble"], rows.index)

    widths = half_widths(held_out)
    flowing = features[FLUX].notna() if FLUX in names else pd.Series(True, rows.index)
    width = np.where(flowing, widths["with flux"], widths["without flux"])
    best = own.sort_values("label").groupby("direction").tail(1).set_index("direction")
    measured = rows["key"].map(best["label"]).astype(float)
    grouped = on_new_enzymes(held_out)
    unseen = rows["key"].map(grouped.groupby("direction")["ensemble"].mean())
    # Another organism's values say nothing of this one's temperatures: they stand for the optimum.
    predicted_celsius = np.nan if extrapolated else celsius
    measured_celsius = rows["key"].map(best["celsius"]).astype(float).fillna(predicted_celsius)
    return rows[["reaction", "direction", "genes"]].assign(
        kind=target,
        turnover=10 ** measured.fillna(predicted),
        source=np.where(measured.notna(), "measured", "predicted"),
        predicted=10**predicted,
        low=10 ** (predicted - width),
        high=10 ** (predicted + width),
        out_of_fold=10 ** unseen.fillna(predicted),
        imputed=features.drop(columns=list(ASSAY), errors="ignore").isna().mean(axis=1),
        has_flux=flowing & (FLUX in names),
        extrapolated=extrapolated & measured.isna(),
        celsius=measured_celsius.where(measured.notna(), predicted_celsius),
        counts="subunits",
        kilodaltons=10 ** rows.get(MASS, np.nan),
    )


def _conclude(
    rows: pd.DataFrame,
    training: pd.DataFrame,
    held_out: pd.DataFrame,
    repeats: int,
    seed: int,
    target: str,
) -> dict[str, pd.DataFrame]:
    ensemble = final_ensemble(examples_of(training, target), repeats, seed)
    held_out = held_out[held_out["target"] == target]
    return {
        "turnover": predict(ensemble, rows, training, held_out),
        "validation": learner_scores(held_out),
        "imputation": strategy_scores(held_out),
        "intervals": coverage(held_out),
        "partial_dependence": partial_dependence(ensemble),
    }


def conclude(
    rows: pd.DataFrame,
    training: pd.DataFrame,
    held_out: pd.DataFrame,
    repeats: int,
    seed: int,
    mapper: Mapper = map,
) -> dict[str, pd.DataFrame]:
    """Train on every label, predict, and score the held-out predictions: tables by name."""
    parts = list(mapper(partial(_conclude, rows, training, held_out, repeats, seed), TARGETS))
    return {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
