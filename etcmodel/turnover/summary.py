"""Results in a few lines, for the terminal and the top of a report."""

import pandas as pd

from etcmodel.turnover.examples import TARGETS, WITHOUT_FLUX

SPREAD = "These scores are over all labels, and ± is the standard deviation over folds."
EXTRAPOLATION = (
    "The predictions are an extrapolation from E. coli. The scores and intervals are measured"
    " there, and overstate the accuracy in this organism."
)


def accuracy(turnover: pd.DataFrame, imputation: pd.DataFrame, target: str) -> tuple[str, str, str]:
    """What the R² on grouped folds holds for, that R², and the other scores in words."""
    rows = imputation[imputation["target"] == target]
    r2 = {(row.model, row.folds): f"{row.r2:.2f} ± {row.r2_sd:.2f}" for row in rows.itertuples()}
    abroad = turnover.loc[turnover["kind"] == target, "extrapolated"].any()
    others = f"On random folds it is {r2['ensemble', 'random']}"
    if (WITHOUT_FLUX, "grouped") in r2:
        others += f", and for a reaction without flux {r2[WITHOUT_FLUX, 'grouped']}"
    return "a new enzyme" + " of E. coli" * bool(abroad), r2["ensemble", "grouped"], f"{others}."


def describe(turnover: pd.DataFrame, imputation: pd.DataFrame) -> list[str]:
    lines = []
    for target, title in TARGETS.items():
        rows = turnover[turnover["kind"] == target]
        subject, r2, others = accuracy(turnover, imputation, target)
        measured = (rows["source"] == "measured").sum()
        lines.append(
            f"{title}: {measured} measured and {len(rows) - measured} predicted.\n"
            f"  R² {r2} for {subject}. {others}"
        )
    return [*lines, SPREAD] + [EXTRAPOLATION] * bool(turnover["extrapolated"].any())


def mean_errors(errors: pd.DataFrame) -> pd.DataFrame:
    """A row a vector. The paper's four are also scored on the genes that they alone share."""
    groups = errors.groupby("vector", sort=False)
    means = groups[["rmse", "rmse_among_published"]].mean()
    return means.assign(growth_on_glucose=groups["growth"].first())


def describe_proteomes(errors: pd.DataFrame, reductions: pd.DataFrame) -> list[str]:
    table = mean_errors(errors).to_string(
        float_format="{:.2f}".format, na_rep="", index_names=False
    )
    falls = (
        f"{name}: error down {ours:.0f}% (paper: {paper}%)"
        for name, ours, paper in reductions.to_numpy()
    )
    return [table, *falls]
