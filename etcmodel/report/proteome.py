"""The report of PredictProteome."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.turnover.summary import mean_errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = {"moment": "MOMENT", "me": "a reduced ME model"}
LEAK = (
    "Measured kapp,max derives in part from the proteomics that it is compared with here. Only a"
    " vector marked out of fold has none of those measurements in it."
)
NOT_IJL1678B = (
    "This is not the paper's iJL1678b-ME. It has no operons, per-gene mRNA, tRNA modification,"
    " folding, translocation, membrane area or cofactor loading."
)


def error_figure(errors: pd.DataFrame) -> "Figure":
    """Each vector's error on each carbon source."""
    figure, (axes,) = style.panels(size=(9.0, 4.0))
    for k, (vector, rows) in enumerate(errors.groupby("vector", sort=False)):
        at = np.arange(len(rows))
        style.scatter(axes, at, rows["rmse"], style.colour(k), marker=style.marker(k), label=vector)
    axes.set_xticks(at, rows["condition"] + "\n" + rows["genes"].astype(str), fontsize=8)
    axes.set_ylim(bottom=0)
    style.label(axes, y="RMSE of log10 mass fraction")
    style.legend(figure)
    return figure


def gene_figure(proteome: pd.DataFrame) -> "Figure":
    """Predicted against measured mass fractions, in the first condition."""
    condition = proteome["condition"].iloc[0]
    rows = proteome[proteome["compared"] & (proteome["condition"] == condition)]
    groups = rows.groupby("vector", sort=False)
    figure, panels = style.panels(len(groups), 3, (3.5, 3.2), sharex=True, sharey=True)
    for k, (axes, (vector, part)) in enumerate(zip(panels, groups, strict=True)):
        logs = np.log10(part[["measured_fraction", "predicted_fraction"]].to_numpy())
        style.scatter(axes, logs[:, 0], logs[:, 1], style.colour(k))
        axes.axline((-3, -3), slope=1, color=style.GREY, linewidth=1)
        style.label(axes, "Measured (log10 share)", "Predicted (log10 share)", vector)
    return figure


def proteome_report(
    method: str,
    proteome: pd.DataFrame,
    errors: pd.DataFrame,
    reductions: pd.DataFrame,
    notes: Sequence[str],
) -> Report:
    means = mean_errors(errors)
    best = means["rmse"].idxmin()
    summary: list[Block] = [
        Answer(
            "Which vector fits the proteome best?",
            best,
            f"RMSE of log10: {means['rmse'][best]:.2f}",
        ),
        Caution(LEAK),
        *[Caution(NOT_IJL1678B)] * (method == "me"),
    ]
    comparison: list[Block] = [
        *notes,
        Plot(
            "proteome-errors",
            error_figure(errors),
            "The error on each carbon source, with the genes compared.",
        ),
        ReportTable(
            means, "Means over the carbon sources. Growth is in 1/h; 0.58 was measured on glucose."
        ),
        ReportTable(
            reductions,
            "Falls in error. The paper's fifth, fitted vector is not included.",
        ),
    ]
    caption = f"log10 mass fractions of proteins: {proteome['condition'].iloc[0]}."
    sections = [
        ReportSection("Errors", comparison),
        ReportSection("Proteins", [Plot("proteome-genes", gene_figure(proteome), caption)]),
    ]
    subtitle = "Against Schmidt et al. 2016, Nat Biotechnol 34:104"
    return Report(f"E. coli's proteome by {METHODS[method]}", sections, subtitle, summary)
