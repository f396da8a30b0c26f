"""Prediction intervals from held-out errors (cross-conformal prediction; Vovk 2015)."""

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import WITHOUT_FLUX
from etcmodel.turnover.learning.validation import on_new_enzymes

LEVEL = 0.9
# Flux is most of what the models know, so a reaction without one has its own, wider interval.
MODELS = {"with flux": "ensemble", "without flux": WITHOUT_FLUX}


def _errors(held_out: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From grouped folds, as a reaction that needs a prediction has an enzyme with no label."""
    rows = on_new_enzymes(held_out)
    errors = {}
    for case, model in MODELS.items():
        usable = model in rows and rows[model].notna().all()
        errors[case] = rows.assign(
            error=(rows["label"] - rows[model if usable else "ensemble"]).abs()
        )
    return errors


def _half_width(errors: pd.DataFrame) -> float:
    level = min(1.0, LEVEL * (1 + 1 / errors["row"].nunique()))
    return float(np.quantile(errors["error"], level, method="higher"))


def half_widths(held_out: pd.DataFrame) -> dict[str, float]:
    """In log10 units, for one target."""
    return {case: _half_width(errors) for case, errors in _errors(held_out).items()}


def coverage(held_out: pd.DataFrame) -> pd.DataFrame:
    """The share of labels inside intervals that were sized without their fold, for one target."""
    rows = []
    for case, errors in _errors(held_out).items():
        inside = [
            fold["error"] <= _half_width(repeat[repeat["fold"] != k])
            for _, repeat in errors.groupby("repeat")
            for k, fold in repeat.groupby("fold")
        ]
        about = {"target": held_out["target"].iloc[0], "case": case, "level": LEVEL}
        rows.append(
            {**about, "coverage": pd.concat(inside).mean(), "factor": 10 ** _half_width(errors)}
        )
    return pd.DataFrame(rows)
