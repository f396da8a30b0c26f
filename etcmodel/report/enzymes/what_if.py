"""The report on an experiment that was not done."""

import pandas as pd

from etcmodel.report import style
from etcmodel.report.enzymes.words import (
    MOST_PANELS,
    failed_solves,
    listing,
    related_particles,
    spans,
)
from etcmodel.report.page import Block, Caution, Plot, Report, Section, Table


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
    return pd.DataFrame({**columns, **shown, "Growing": table["growing"]})


def what_if_report(table: pd.DataFrame, run: str) -> Report:
    scenario, dataset = table.attrs["scenario"], table["dataset"].iloc[0]
    groups = list(table.groupby(["observable", "dilution"], sort=False))[:MOST_PANELS]
    figure, panels = style.panels(len(groups), 2, (6.5, 3.6) if len(groups) == 1 else (4.6, 3.0))
    curves = [("before", style.GREY, "as fitted"), ("after", style.BLUE, "changed")]
    for axes, ((observable, dilution), rows) in zip(panels, groups, strict=True):
        for prefix, colour, name in curves if scenario else [("after", style.BLUE, "")]:
            low, median, high = (rows[f"{prefix}_{end}"] for end in ("low", "median", "high"))
            style.band(axes, rows["temperature"], low, median, high, colour, name)
        title = f"D = {dilution:g} 1/h" if dilution else ""
        style.label(axes, style.TEMPERATURE, style.quantity(observable), title)
    style.legend(figure)
    members = table["members"].iloc[0]
    caption = (
        f"Medians with 90% intervals over {members} particles, without measurement noise. Growth "
        f"is in 1/h and fluxes in {style.FLUX_UNIT}. Growing counts the particles that grow."
    )
    summary: list[Block] = [*related_particles(table), *failed_solves(int(table["failed"].sum()))]
    if table["extrapolated"].any():
        summary.append(
            Caution(f"Some temperatures lie outside those that {dataset} was fitted at.")
        )
    blocks: list[Block] = [
        Plot("what-if", figure, "Median and 90% of particles."),
        Table(prediction_rows(table), caption, "what_if.parquet", 100),
        "The intervals hold the uncertainty of the fitted parameters. They take the network as "
        "right, and a cell as free to use every route in it.",
    ]
    asked = f"{dataset}, with {listing(scenario)}" if scenario else dataset
    return Report("What if", [Section("Predictions", blocks)], f"{run}: {asked}", summary)
