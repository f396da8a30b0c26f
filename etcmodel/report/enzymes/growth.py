"""Predicted growth over temperature, and the causes of its drop."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import Claims
from etcmodel.analysis.enzymes.causes import CAUSES
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Plot, ReportSection, ReportTable
from etcmodel.report.words import (
    about_culture,
    by_culture,
    culture_name,
    curves_in,
    failed_solves,
    growth_digits,
    sentence,
    span,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADERS = {
    "optimum": "Optimum (°C)",
    "peak_growth": "Growth there (1/h)",
    "upper_limit": "Upper limit (°C)",
}


def _under_prior(row: pd.Series) -> str:
    """The prior's own interval. It is empty if no draw grows, and in a table of 0.1.0."""
    if pd.isna(row.get("prior_median")):
        return ""
    return span(row["prior_median"], row["prior_low"], row["prior_high"], 1)


def cardinal_answer(cardinal: pd.DataFrame) -> Answer:
    """The optimum and the upper limit in the first dataset, as far as the data show them."""
    claims, (_, rows) = Claims.of(cardinal), by_culture(cardinal)[0]
    best, limit = (rows[rows["quantity"] == name].iloc[0] for name in ("optimum", "upper_limit"))
    question = f"Where is growth fastest {about_culture(best)}?"
    if not best["members"] and best["failed"]:
        return Answer(question, "Not known", f"The solver failed in {best['failed']} particles.")
    if not best["members"]:
        return Answer(question, "Nowhere", "No particle grows at any temperature.")
    if best["extrapolated"]:
        verdict, _, reason = best["caveat"].partition(": ")
        details = [reason[:1].upper() + reason[1:]]
    else:
        verdict = f"{'Perhaps ' * bool(claims.doubt)}{best['median']:.1f} °C"
        spread = f"{claims.interval}: {best['low']:.1f} to {best['high']:.1f} °C"
        details = [sentence(spread) if claims.interval else "", claims.doubt]
        if prior := _under_prior(best):
            details.insert(1, f"The prior alone gives {prior} °C.")
    if limit["caveat"]:
        details.append(limit["caveat"])
    elif limit["members"]:
        ends = span(limit["median"], limit["low"], limit["high"], 1)
        prior = _under_prior(limit)
        alone = f", and under the prior alone at {prior} °C" if prior else ""
        details.append(f"Growth ends at {ends} °C{alone}.")
    return Answer(question, verdict, " ".join(filter(None, details)))


def growth_figure(curve: pd.DataFrame) -> "Figure":
    """Growth against temperature in each dataset, from the table `growth_curve`."""
    groups, claims = curves_in(curve), Claims.of(curve)
    figure, panels = style.panels(len(groups), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        x = rows["temperature"]
        for end in (rows["measured_low"], rows["measured_high"]):
            if end.notna().any():
                axes.plot(x, end, "--", color=style.BLUE, lw=0.7, label="with measurement noise")
        style.interval_band(axes, x, rows, label=claims.summary)
        inside = x[~rows["extrapolated"]]
        outside = [(x.min(), inside.min()), (inside.max(), x.max())]
        for ends in outside if len(inside) else [(x.min(), x.max())]:
            axes.axvspan(*ends, color="#F1F1F1", zorder=0, label="outside the fitted range")
        axes.margins(x=0)
        style.label(axes, style.TEMPERATURE, style.GROWTH, dataset)
    style.legend(figure)
    return figure


def cardinal_table(cardinal: pd.DataFrame, bands: str) -> ReportTable:
    """The optimum, peak and upper limit of each culture. `bands` says what the intervals are."""
    rows = []
    keys = [key for key in ("run", "dataset", "medium") if key in cardinal]
    for _, own in cardinal.groupby(keys, sort=False):
        first = own.iloc[0]
        cells = {"Run": first["run"]} if "run" in first else {}
        cells["Dataset"] = culture_name(first)
        for row in own.itertuples():
            digits = growth_digits([row.median]) if row.quantity == "peak_growth" else 1
            text = span(row.median, row.low, row.high, digits)
            cells[HEADERS[row.quantity]] = "not stated: see below" if row.extrapolated else text
        rows.append(cells)
    caption = f"{sentence(bands)} At the upper limit, growth is 1% of its peak."
    return ReportTable(pd.DataFrame(rows), caption, "cardinal_temperatures.parquet")


def growth_section(answers: Answers) -> ReportSection:
    curve, cardinal, claims = answers.growth_curve, answers.cardinal_temperatures, answers.claims
    caption = (
        f"The highest growth rate: {claims.summary}. In the grey parts the curve comes from the "
        "model and its prior. The numbers are in growth_curve.parquet."
    )
    caveats = by_culture(cardinal[cardinal["caveat"] != ""])
    blocks: list[Block] = [
        *failed_solves(int(curve["failed"].sum())),
        Plot("growth-curve", partial(growth_figure, curve), caption),
        cardinal_table(cardinal, claims.summary),
        *(f"{dataset}: {' '.join(rows['caveat'].unique())}" for dataset, rows in caveats),
    ]
    return ReportSection("Predicted growth", blocks)


def causes_figure(causes: pd.DataFrame) -> "Figure":
    """The growth lost to each cause, from the table `drop_causes`."""
    groups = curves_in(causes)
    figure, panels = style.panels(len(groups), size=(6.0, 3.2), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        means = rows.pivot(index="temperature", columns="cause", values="mean").fillna(0)
        x, (above, below) = np.arange(len(means)), np.zeros((2, len(means)))
        for k, cause in enumerate(CAUSES):
            part = means[cause].to_numpy()
            bottom = np.where(part < 0, below, above)
            axes.bar(x, part, bottom=bottom, color=style.colour(k), label=cause)
            above, below = above + np.maximum(part, 0), below + np.minimum(part, 0)
        axes.use_sticky_edges = False
        total = rows[rows["cause"] == "total"]
        style.scatter(axes, x, total["mean"], style.BLACK, label="total", alpha=1)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.set_xticks(x, [f"{celsius:g}" for celsius in means.index], fontsize=9)
        title = f"{dataset}, against {rows['optimum'].iloc[0]:.1f} °C"
        style.label(axes, style.TEMPERATURE, "Growth lost (1/h)", title)
    style.legend(figure)
    return figure


def causes_blocks(causes: pd.DataFrame) -> list[Block]:
    causes = causes[causes.groupby("dataset")["temperature"].transform("nunique") > 1]
    if causes.empty:
        return ["Measurements at one temperature show no drop."]
    caption = (
        "The growth that is lost against the optimum (or the fastest growth measured), split into "
        "the enzymes' unfolding, their catalytic rate and maintenance. Bars are the mean of "
        f"{causes['members'].max()} particles, over every order of applying the causes. A cause "
        "below zero costs less there than at the optimum. Intervals are in drop_causes.parquet."
    )
    failed = causes.loc[causes["cause"] == "total", "failed"].sum()
    return [
        *failed_solves(int(failed)),
        Plot("drop-causes", partial(causes_figure, causes), caption),
    ]
