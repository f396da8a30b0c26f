"""The report on an experiment that was not done."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.claims import Claims, describe_extrapolation
from etcmodel.analysis.ensemble import spaced
from etcmodel.network.naming import shortened
from etcmodel.report import style
from etcmodel.report.page import Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.report.words import (
    MOST_PANELS,
    cautions_of,
    culture_name,
    failed_solves,
    growth_digits,
    listing,
    sentence,
    span,
    telling_digits,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FLUX_PANELS, LONGEST_TITLE = 15, 36
MOST_PRINTED_ROWS = 30
ENDS = ("median", "low", "high")


def prediction_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table as people read it."""
    columns = {"°C": table["temperature"], "Dilution": table["dilution"]}
    columns["Quantity"] = table["observable"]
    if not table["dilution"].any():
        del columns["Dilution"]
    names = {"before": "As fitted", "after": "Changed", "change": "Difference"}
    if not table.attrs["scenario"]:
        names = {"after": "Predicted"}
    sizes = table[["before_median", "after_median"]].abs().max(axis=1)
    growth = table["observable"] == "growth"
    digits = sizes.groupby(table["observable"]).transform(telling_digits)
    digits = digits.mask(growth, growth_digits(sizes[growth])).astype(int)
    shown = {
        title: [
            span(median, low, high, places)
            for (median, low, high), places in zip(
                table[[f"{prefix}_{e}" for e in ENDS]].to_numpy(), digits, strict=True
            )
        ]
        for prefix, title in names.items()
    }
    rows = pd.DataFrame({**columns, **shown, "Growing": table["growing"]})
    if table["extrapolated"].any():
        rows["Extrapolated"] = table["extrapolated"].map({True: "yes", False: "no"})
    return rows


def _fastest(table: pd.DataFrame) -> pd.Series:
    """The row of the fastest growth, as fitted."""
    growth = table[table["observable"] == "growth"]
    return growth.sort_values("before_median", na_position="first").iloc[-1]


def _at_fastest(table: pd.DataFrame, fluxes: pd.DataFrame) -> pd.DataFrame:
    """The further fluxes in that one condition."""
    at = _fastest(table)
    return fluxes[
        (fluxes["temperature"] == at["temperature"]) & (fluxes["dilution"] == at["dilution"])
    ]


def what_if_text(table: pd.DataFrame, fluxes: pd.DataFrame) -> str:
    """What a command prints: the observables, and the further fluxes in one condition.

    A long table keeps evenly spaced temperatures, and that of the fastest growth.
    """
    celsius = table["temperature"].unique()
    count = max(MOST_PRINTED_ROWS * len(celsius) // len(table), 1)
    shown = {*celsius[spaced(len(celsius), count)], _fastest(table)["temperature"]}
    parts = table[table["temperature"].isin(shown)], _at_fastest(table, fluxes)
    texts = [prediction_rows(rows).to_string(index=False) for rows in parts if len(rows)]
    if len(shown) < len(celsius):
        texts[0] += (
            f"\nThese are {len(shown)} of the {len(celsius)} temperatures in what_if.parquet."
        )
    return "\n\n".join(texts)


def what_if_cautions(table: pd.DataFrame) -> list[Caution]:
    outside = map(Caution, describe_extrapolation(table))
    return [*cautions_of(table), *outside, *failed_solves(int(table["failed"].sum()))]


def what_if_figure(table: pd.DataFrame) -> "Figure":
    """Each observable against temperature, before and after, from the table of `what_if`."""
    scenario = table.attrs["scenario"]
    groups = list(table.groupby(["observable", "dilution"], sort=False))
    if "kind" in table:
        groups = groups[:MOST_FLUX_PANELS]
        figure, panels = style.panels(len(groups), 3, (3.6, 2.5))
    else:
        groups, size = groups[:MOST_PANELS], (6.5, 3.6) if len(groups) == 1 else (4.6, 3.0)
        figure, panels = style.panels(len(groups), 2, size)
    curves = [("before_", style.GREY, "as fitted"), ("after_", style.BLUE, "changed")]
    if not scenario:  # The table of `predict` has no prefixes.
        curves = [("" if "median" in table else "after_", style.BLUE, "")]
    for axes, ((observable, dilution), rows) in zip(panels, groups, strict=True):
        for prefix, colour, name in curves:
            style.interval_band(axes, rows["temperature"], rows, prefix, colour, name)
        title = f"D = {dilution:g} 1/h" if dilution else ""
        quantity = style.quantity(str(observable))
        if "kind" in table and observable != "growth":  # Long names fit better over a panel.
            title = ", ".join(
                filter(None, (shortened(observable, LONGEST_TITLE - len(title)), title))
            )
            quantity = "mg/gDW" if rows["kind"].iloc[0] == "enzyme" else style.FLUX_UNIT
        style.label(axes, style.TEMPERATURE, quantity, title)
    style.legend(figure)
    return figure


def what_if_report(table: pd.DataFrame, run: str, fluxes: pd.DataFrame | None = None) -> Report:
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
    sections = [ReportSection("Predictions", blocks)]
    if fluxes is not None and len(fluxes):
        sections.append(_flux_section(table, fluxes))
    asked = f"{dataset}, with {listing(scenario)}" if scenario else dataset
    return Report("What if", sections, f"{run}: {asked}", what_if_cautions(table))


def _flux_section(table: pd.DataFrame, fluxes: pd.DataFrame) -> ReportSection:
    caption = f"At the fastest growth. Fluxes are in {style.FLUX_UNIT}, and enzymes in mg/gDW."
    blocks: list[Block] = [
        "The main exchanges, the study's panel, and the enzymes whose kcat or level was changed, "
        "in each particle's state that needs least protein. The fit did not measure these. "
        "Another state may grow as fast: FluxVariability gives the ranges.",
        Plot("fluxes", partial(what_if_figure, fluxes), sentence(Claims.of(table).summary)),
        ReportTable(prediction_rows(_at_fastest(table, fluxes)), caption, "fluxes.parquet"),
    ]
    return ReportSection("Exchanges and fluxes", blocks)
