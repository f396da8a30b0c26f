"""The report on an experiment that was not done."""

from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.claims import Claims, describe_extrapolation
from etcmodel.report import style
from etcmodel.report.enzymes.words import (
    MOST_PANELS,
    cautions_of,
    culture_name,
    failed_solves,
    listing,
    sentence,
    spans,
)
from etcmodel.report.page import Block, Caution, Plot, Report, ReportSection, ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def prediction_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table as people read it."""
    columns = {"°C": table["temperature"], "Dilution": table["dilution"]}
    columns["Quantity"] = table["observable"]
    if not table["dilution"].any():
        del columns["Dilution"]
    names = {"before": "As fitted", "after": "Changed", "change": "Difference"}
    if not table.attrs["scenario"]:
        names = {"after": "Predicted"}
    shown = {title: spans(table, f"{prefix}_") for prefix, title in names.items()}
    rows = pd.DataFrame({**columns, **shown, "Growing": table["growing"]})
    if table["extrapolated"].any():
        rows["Extrapolated"] = table["extrapolated"].map({True: "yes", False: "no"})
    return rows


def what_if_cautions(table: pd.DataFrame) -> list[Caution]:
    outside = map(Caution, describe_extrapolation(table))
    return [*cautions_of(table), *outside, *failed_solves(int(table["failed"].sum()))]


def what_if_figure(table: pd.DataFrame) -> "Figure":
    """Each observable against temperature, before and after, from the table of `what_if`."""
    scenario = table.attrs["scenario"]
    groups = list(table.groupby(["observable", "dilution"], sort=False))[:MOST_PANELS]
    figure, panels = style.panels(len(groups), 2, (6.5, 3.6) if len(groups) == 1 else (4.6, 3.0))
    curves = [("before_", style.GREY, "as fitted"), ("after_", style.BLUE, "changed")]
    if not scenario:  # The table of `predict` has no prefixes.
        curves = [("" if "median" in table else "after_", style.BLUE, "")]
    for axes, ((observable, dilution), rows) in zip(panels, groups, strict=True):
        for prefix, colour, name in curves:
            low, median, high = (rows[prefix + end] for end in ("low", "median", "high"))
            style.band(axes, rows["temperature"], low, median, high, colour, name)
        title = f"D = {dilution:g} 1/h" if dilution else ""
        style.label(axes, style.TEMPERATURE, style.quantity(observable), title)
    style.legend(figure)
    return figure


def what_if_report(table: pd.DataFrame, run: str) -> Report:
    scenario, dataset, claims = (
        table.attrs["scenario"],
        culture_name(table.iloc[0]),
        Claims.of(table),
    )
    caption = (
        f"{sentence(claims.summary)} Measurement noise is not included. Growth is in 1/h and "
        f"fluxes in {style.FLUX_UNIT}. Growing counts the particles that grow, of {claims.members}."
    )
    blocks: list[Block] = [
        Plot("what-if", what_if_figure(table), sentence(claims.summary)),
        ReportTable(prediction_rows(table), caption, "what_if.parquet", 100),
        "These predictions take the network as right, and a cell as free to use every route in it.",
    ]
    asked = f"{dataset}, with {listing(scenario)}" if scenario else dataset
    return Report(
        "What if",
        [ReportSection("Predictions", blocks)],
        f"{run}: {asked}",
        what_if_cautions(table),
    )
