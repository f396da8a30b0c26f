"""Measured against fitted rates, for cultures on many media."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.fit import spread
from etcmodel.report import style
from etcmodel.report.page import Block, Command, Plot, ReportSection, ReportTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS, MOST_LABELS, MOST_KINDS, MOST_ROWS = 6, 12, 7, 40


def media_figure(points: pd.DataFrame) -> "Figure":
    """Each dataset's growth, and its exchange rates, predicted against measured.

    `points` are measurements with the `low`, `median` and `high` of their predictions.
    """
    points = points[~points["ceiling"]]
    points = points.assign(kind=_kinds(points), is_flux=points["observable"] != "growth")
    groups = list(points.groupby(["dataset", "is_flux"], sort=False))[:MOST_PANELS]
    figure, panels = style.panels(len(groups), 2 if len(groups) == 4 else 3, (4.8, 4.0))
    kinds = list(points.loc[points["is_flux"], "kind"].unique())
    for axes, ((dataset, is_flux), rows) in zip(panels, groups, strict=True):
        ends = np.nanmin([0, *rows["observed"]]), np.nanmax(rows[["observed", "median"]])
        axes.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
        for kind, own in rows.groupby("kind", sort=False):
            k = kinds.index(kind) if is_flux else 0
            colour, x = style.colour(k) if is_flux else style.BLACK, own["observed"]
            axes.vlines(x, own["low"], own["high"], color=colour, linewidth=1, alpha=0.5)
            look = {"marker": style.marker(k), "label": kind if is_flux else ""}
            style.scatter(axes, x, own["median"], colour, **look)
        if not is_flux and len(rows) <= MOST_LABELS:
            _name_points(axes, rows, ends[1] - ends[0])
        what, unit = ("exchange rates", style.FLUX_UNIT) if is_flux else ("growth", "1/h")
        style.label(axes, f"Measured ({unit})", f"Predicted ({unit})", f"{dataset}: {what}")
    style.legend(figure)
    return figure


def _name_points(axes: "Axes", rows: pd.DataFrame, extent: float) -> None:
    """Writes each medium beside its point, away from the diagonal and above the last name."""
    top = {1: -np.inf, -1: -np.inf}  # of the names so far, on the right and on the left
    for row in rows.sort_values("median").itertuples():
        side = 1 if row.median < row.observed else -1
        top[side] = max(row.median, top[side] + 0.06 * extent)
        axes.annotate(
            style.short_name(row.medium),
            (row.observed, row.median),
            (row.observed + 0.06 * side * extent, top[side]),
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8,
            arrowprops={"arrowstyle": "-", "color": style.LIGHT_GREY, "linewidth": 0.8},
        )


def _kinds(points: pd.DataFrame) -> pd.Series:
    """Each point's legend label: its observable, or a group's name if that one is rare."""
    names = points["observable"]
    counts = names[names != "growth"].value_counts()
    common = names.isin(["growth", *counts[counts > 1].index[: MOST_KINDS - 2]])
    if len(counts) <= MOST_KINDS - 2:
        return names
    uptake = names.str.contains("uptake")
    rest = "other uptake" if (uptake & common).any() else "uptake"
    return names.where(common, np.where(uptake, rest, "other"))


def along_curves(fit: pd.DataFrame) -> pd.DataFrame:
    """The rows that are worth drawing against temperature or dilution rate.

    The others are single cultures on one of several media, which `media_sections` shows. If all are
    such, the first quantity stays.
    """
    if fit.loc[fit["medium"] != "", "medium"].nunique() < 2:
        return fit
    quantity = fit.groupby(["dataset", "observable"])
    varies = quantity[["temperature", "dilution"]].transform("nunique").max(axis=1) > 1
    kept = varies | (fit["medium"] == "") | fit["ceiling"]
    return fit[kept if kept.any() else fit["observable"] == fit["observable"].iloc[0]]


def media_sections(fit: pd.DataFrame, claims: Claims, validate: str = "") -> list[ReportSection]:
    """One section if the table `fit` has several media, and else none."""
    fit = fit[(fit["medium"] != "") & ~fit["ceiling"]]
    if fit["medium"].nunique() < 2:
        return []
    points = spread(fit)
    caption = f"Each point is a measurement, with the model's {claims.summary}."
    blocks: list[Block] = [Plot("media", partial(media_figure, points), caption), _table(points)]
    blocks.append(
        "A model with this many parameters can match cultures that it would not have predicted. "
        "To test it, fit again without each medium in turn" + (":" if validate else ".")
    )
    return [ReportSection("Medium by medium", blocks + [Command(validate)] * bool(validate))]


def _table(points: pd.DataFrame) -> ReportTable:
    caption = f"Growth is in 1/h, and exchange rates are in {style.FLUX_UNIT}."
    if len(points) > MOST_ROWS:
        points = points.sort_values("residual", key=np.abs, ascending=False)
        caption += " The largest misfits come first."
    else:
        points = points.iloc[np.argsort(pd.factorize(points["medium"])[0], kind="stable")]
    columns = {
        "Dataset": points["dataset"],
        "Medium": points["medium"],
        "°C": points["temperature"],
        "Dilution (1/h)": points["dilution"].where(points["dilution"] > 0),
        "Quantity": points["observable"] + np.where(points["held_out"], " (not fitted)", ""),
        "Measured": [f"{row.observed:.3g} ± {row.sd:.2g}" for row in points.itertuples()],
        "Predicted": [
            f"{median:.3g}" + f" ({low:.3g} to {high:.3g})" * bool(np.isfinite(low))
            for low, median, high in points[["low", "median", "high"]].to_numpy().round(4) + 0.0
        ],
        "Misfit (σ)": points["residual"].round(1) + 0.0,
    }
    alike = [
        key for key in ("Dataset", "°C", "Dilution (1/h)") if columns[key].nunique(dropna=False) < 2
    ]
    return ReportTable(pd.DataFrame(columns).drop(columns=alike), caption, "fit.parquet", MOST_ROWS)
