"""Results in a few lines, for the terminal and the top of a report."""

import pandas as pd

from etcmodel.turnover.examples import TARGETS

EXTRAPOLATION = (
    "The predictions are an extrapolation from E. coli. The scores and intervals are measured"
    " there, and overstate the accuracy in this organism."
)


def describe(turnover: pd.DataFrame, validation: pd.DataFrame) -> list[str]:
    lines = []
    for target, title in TARGETS.items():
        rows = turnover[turnover["kind"] == target]
        scores = validation[
            (validation["target"] == target) & (validation["learner"] == "ensemble")
        ]
        r2 = scores.set_index("folds")["r2"]
        measured = (rows["source"] == "measured").sum()
        lines.append(
            f"{title}: {measured} measured and {len(rows) - measured} predicted.\n"
            "  R² on labels with no imputed feature:"
            f" {r2['random']:.2f} on random folds, {r2['grouped']:.2f} on folds grouped by enzyme"
        )
    return lines + [EXTRAPOLATION] * bool(turnover["extrapolated"].any())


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
