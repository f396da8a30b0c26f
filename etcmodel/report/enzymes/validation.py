"""The report on leaving out one dataset or medium at a time."""

from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.validation import LEFT_OUT, PRIOR
from etcmodel.report import style
from etcmodel.report.fit import MAX_CURVES, along_axis
from etcmodel.report.media import media_figure
from etcmodel.report.page import Answer, Block, Plot, Report, ReportSection, ReportTable
from etcmodel.report.words import cautions_of, failed_solves, growth_digits, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def score_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """The table of `validation_scores` as people read it."""
    growth = scores["observable"] == "growth"
    digits = growth_digits(scores.loc[growth, "rms_error"])
    columns = {
        "Dataset": scores["dataset"],
        "Quantity": scores["observable"],
        "Prediction": scores["source"],
        "Points": scores["points"],
        "RMS error": scores["rms_error"].round(digits),
        "Bias": scores["bias"].round(digits),
        "Coverage": scores["coverage"].map(percent),
        "Interval width": scores["width"].round(digits),
    }
    return pd.DataFrame(columns)


def _answer(what: str, rows: pd.DataFrame) -> Answer:
    errors = ((rows["error"] / rows["sd"]) ** 2).groupby(rows["source"]).mean() ** 0.5
    covered = rows.loc[rows["source"] == LEFT_OUT, "covered"]
    held = f" The intervals hold {covered.sum():.0f} of {covered.count()} measurements."
    return Answer(
        f"How well is {what} predicted when left out?",
        f"Off by {errors[LEFT_OUT]:.1f} × the noise",
        f"The prior alone is off by {errors[PRIOR]:.1f} ×.{held * bool(covered.count())}",
    )


def validation_report(predictions: pd.DataFrame, scores: pd.DataFrame, run: str) -> Report:
    by, parts = predictions.attrs["by"], predictions.groupby("left_out", sort=False)
    summary: list[Block] = [*cautions_of(predictions), *failed_solves(int(scores["failed"].sum()))]
    if by == "medium":
        summary.append(_answer("a medium", predictions))
    else:
        summary += [_answer(str(dataset), rows) for dataset, rows in parts]
    about = f"Each {by}, as predicted by a fit to the others alone."
    drawn = [] if predictions["ceiling"].all() else [left_out_figure(predictions)]
    caption = (
        f"Each {by} as predicted by a fit that left it out, by the run that fitted it, and by "
        "the prior. Errors are those of the median, in the measurements' unit (log10 for "
        "abundances). A wide interval covers easily, so read coverage with width."
    )
    blocks: list[Block] = [
        *(Plot("left-out", figure, about) for figure in drawn),
        ReportTable(score_rows(scores), caption, "validation_scores.parquet", 60),
        *([_part_table(predictions)] if by == "medium" else []),
        "Every fit keeps the study's prior and its list of open by-products. Where those came from "
        f"the data, that much of a left-out {by} has been seen.",
    ]
    return Report(f"Leave one {by} out", [ReportSection("Predictions", blocks)], run, summary)


def _part_table(predictions: pd.DataFrame) -> ReportTable:
    squares = predictions.assign(square=(predictions["error"] / predictions["sd"]) ** 2)
    errors = squares.pivot_table("square", "left_out", "source", sort=False) ** 0.5
    errors = (
        errors.round(1).rename(columns=str.capitalize).rename_axis(index="Medium", columns=None)
    )
    caption = "The RMS error of all that was measured on each medium, in standard deviations."
    return ReportTable(errors, caption, "validation_predictions.parquet", 60)


def left_out_figure(predictions: pd.DataFrame) -> "Figure":
    """The measurements against a fit that left it out, from the table of `leave_one_out`."""
    unseen = predictions[(predictions["source"] == LEFT_OUT) & ~predictions["ceiling"]]
    if predictions.attrs["by"] == "medium":
        return media_figure(unseen)
    groups = list(unseen.groupby(["dataset", "observable"], sort=False))[:MAX_CURVES]
    figure, panels = style.panels(len(groups), size=(4.6, 2.9))
    for axes, ((dataset, observable), rows) in zip(panels, groups, strict=True):
        rows, x_label = along_axis(axes, rows)
        for _, line in rows.groupby("line"):
            ends = line["measured_low"], line["median"], line["measured_high"]
            style.band(axes, line["x"], *ends, label=Claims.of(predictions).summary)
        style.scatter(axes, rows["x"], rows["observed"], style.BLACK, label="measured", alpha=1)
        style.label(axes, x_label, style.quantity(observable), dataset)
    style.legend(figure)
    return figure
