"""Where the carbon goes."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.report import style
from etcmodel.report.fit import condition_axis
from etcmodel.report.page import Answer, Block, Caution, Plot, ReportSection, ReportTable
from etcmodel.report.words import (
    MOST_PANELS,
    about_culture,
    culture_name,
    flux_digits,
    percent,
    spans,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PRODUCTS, MOST_TICKS = 6, 10
LEAST_SHARE = 0.01  # of the carbon, for an exchange to be named
LEAST_RATE = 0.02  # of the largest rate, for an exchange without carbon to be listed
BIOMASS, OTHERS = "biomass", "other products"
CONDITION = ["dataset", "temperature", "dilution", "medium"]


def carbon_fates(exchanges: pd.DataFrame) -> pd.DataFrame:
    """The mean share of carbon that ends in biomass and in each main product, by condition.

    Biomass is what is taken up and not secreted. A condition is left out if that is not known.
    """
    unknown = exchanges["carbon_share"].isna().groupby([exchanges[key] for key in CONDITION])
    rows = exchanges[~unknown.transform("any").astype(bool)]
    secreted = rows.assign(share=(-rows["carbon_share_mean"]).clip(lower=0))
    shares = secreted.groupby([*CONDITION, "name"], sort=False)["share"].sum()
    # Unsorted, pandas may put values under the wrong names where conditions differ in them.
    order = shares.index.droplevel("name").unique()
    shares = shares.unstack().reindex(order).fillna(0.0)
    largest = shares.max().nlargest(MOST_PRODUCTS)
    main = shares[largest.index[largest >= LEAST_SHARE]]
    rest = {OTHERS: shares.sum(axis=1) - main.sum(axis=1)}
    fates = pd.concat([(1 - shares.sum(axis=1)).rename(BIOMASS), main.assign(**rest)], axis=1)
    return fates if fates[OTHERS].max() >= LEAST_SHARE else fates.drop(columns=OTHERS)


def carbon_figure(exchanges: pd.DataFrame) -> "Figure":
    """The fates of carbon in each dataset, from the table `exchanges`."""
    fates = carbon_fates(exchanges)
    groups = list(fates.index.to_frame(index=False).groupby("dataset", sort=False))[:MOST_PANELS]
    figure, panels = style.panels(len(groups), size=(6.5 if len(groups) == 1 else 4.6, 3.2))
    colours = {BIOMASS: style.GREY, OTHERS: style.LIGHT_GREY}
    for axes, (dataset, conditions) in zip(panels, groups, strict=True):
        x, x_label, _ = condition_axis(conditions)
        at, bottom = np.arange(len(conditions)), np.zeros(len(conditions))
        for k, (name, shares) in enumerate(fates.iloc[conditions.index].items()):
            colour, height = colours.get(name, style.colour(k - 1)), 100 * shares.to_numpy()
            axes.bar(at, height, bottom=bottom, color=colour, label=name)
            bottom = bottom + height
        if conditions["medium"].nunique() > conditions[x].nunique():
            x_label = ""
            style.name_media(axes, conditions["medium"])
        else:
            every = slice(None, None, -(-len(at) // MOST_TICKS))
            axes.set_xticks(at[every], [f"{v:.3g}" for v in conditions[x]][every], fontsize=9)
        axes.set_ylim(0, 100)
        style.label(axes, x_label, "Carbon taken up (%)", dataset)
    style.legend(figure)
    return figure


def _at_fastest_growth(exchanges: pd.DataFrame) -> pd.DataFrame:
    """Each dataset's rows in the one condition where it grows fastest, if it grows."""
    growing = exchanges[exchanges["growth"] > 0]
    fastest = growing.loc[growing.groupby("dataset", sort=False)["growth"].idxmax(), CONDITION]
    return fastest.merge(growing)


def carbon_answer(exchanges: pd.DataFrame) -> Answer:
    """The fates of carbon in the first dataset, where it grows fastest."""
    rows = _at_fastest_growth(exchanges)
    if rows.empty:
        return Answer("Where does the carbon go?", "Nowhere", "Nothing grows.")
    first = rows.iloc[0]
    question = f"Where does the carbon go at {first['temperature']:g} °C {about_culture(first)}?"
    rows = rows[rows["dataset"] == first["dataset"]]
    if rows["carbon_share"].isna().any():
        return Answer(question, "Not known", "The model lacks formulas of what it exchanges.")
    fates = pd.Series([first["biomass_share"], *-rows["carbon_share"]], [BIOMASS, *rows["name"]])
    fates = fates.nlargest(MOST_PRODUCTS)
    lead, *others = (f"{percent(v)} to {name}" for name, v in fates[fates >= LEAST_SHARE].items())
    sources = rows[rows["carbon_share"] >= LEAST_SHARE].nlargest(3, "carbon_share")["name"]
    then = f"Then {', '.join(others)}. " if others else ""
    return Answer(question, lead, f"{then}It comes from {', '.join(sources)}. Shares are medians.")


def exchange_section(exchanges: pd.DataFrame) -> ReportSection:
    title, rows = "Where the carbon goes", _at_fastest_growth(exchanges)
    if rows.empty:
        return ReportSection(title, ["Nothing grows in the fitted conditions."])
    blocks: list[Block] = [*map(Caution, exchanges.attrs["cautions"])]
    if len(carbon_fates(exchanges)):
        caption = (
            "The fate of the carbon that the model takes up, averaged over the particles, in each "
            "fitted condition with growth. Biomass is what is not secreted."
        )
        blocks.append(Plot("carbon", partial(carbon_figure, exchanges), caption))
    rates = rows["median"].abs()
    large = rates >= LEAST_RATE * rates.groupby(rows["dataset"]).transform("max")
    rows = rows.assign(order=rows.groupby("dataset", sort=False).ngroup())
    rows = rows[large | (rows["carbon_share"].abs() >= LEAST_SHARE)]
    rows = rows.sort_values(["order", "median"], ascending=[True, False])
    columns = {
        "Dataset": rows.apply(culture_name, axis=1),
        "°C": rows["temperature"],
        "Metabolite": rows["name"],
        "Exchange": rows["exchange"],
        f"Net uptake ({style.FLUX_UNIT})": spans(rows, digits=flux_digits(rows["median"])),
        "Carbon": rows["carbon_share"].abs().replace(0, np.nan).map(percent),
        "Measured": rows["measured"],
    }
    caption = (
        f"The main exchanges where each dataset grows fastest: {Claims.of(exchanges).summary}. "
        "Secretion is negative. What was not measured is the model's choice of the route that "
        "needs least protein, and may not be the organism's."
    )
    return ReportSection(
        title, [*blocks, ReportTable(pd.DataFrame(columns), caption, "exchanges.parquet", 60)]
    )
