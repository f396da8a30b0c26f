"""How the fitted model compares with the measurements."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.fit import spread
from etcmodel.evaluation.outcomes import Status
from etcmodel.report import style
from etcmodel.report.page import Block, Caution, Plot, Table
from etcmodel.study import Dataset, Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CURVES = 9
DILUTION = "Dilution rate (1/h)"


def dataset_title(dataset: Dataset) -> str:
    return f"{dataset.name} (synthetic)" if dataset.synthetic else dataset.name


def condition_axis(rows: pd.DataFrame) -> tuple[str, str, str]:
    """The column that varies most, its axis label, and the other column."""
    if rows["dilution"].nunique() > rows["temperature"].nunique():
        return "dilution", DILUTION, "temperature"
    return "temperature", style.TEMPERATURE, "dilution"


def _measurements(axes: "Axes", x: str, rows: pd.DataFrame) -> None:
    for held_out, points in rows.groupby("held_out"):
        low, high = points["observed"] - points["sd"], points["observed"] + points["sd"]
        axes.vlines(points[x], low, high, color=style.BLACK, linewidth=0.8)
        style.scatter(
            axes,
            points[x],
            points["observed"],
            style.BLACK,
            marker="D" if held_out else "o",
            markerfacecolor="white" if held_out else style.BLACK,
            markeredgewidth=1,
            alpha=1,
            label="measured, not fitted" if held_out else "measured",
        )


def curves(fit: pd.DataFrame, studies: Mapping[str, Study]) -> list[Block]:
    """A panel for each dataset's growth or flux, with a band for each run."""
    bands = spread(fit[~fit["ceiling"]])
    titles = {d.name: dataset_title(d) for study in studies.values() for d in study.datasets}
    groups = sorted(
        bands.groupby(["dataset", "observable"], sort=False), key=lambda g: g[0][1] != "growth"
    )
    if not groups:
        return []
    shown = groups[:MAX_CURVES]
    size = {1: (7.0, 4.0), 2: (5.4, 3.6)}.get(len(shown), (5.0, 2.9))
    figure, panels = style.panels(len(shown), 2 if len(shown) == 4 else 3, size)
    runs = list(studies)
    for axes, ((dataset, observable), rows) in zip(panels, shown, strict=True):
        x, x_label, other = condition_axis(rows)
        for (run, _), line in rows.sort_values(x, kind="stable").groupby(
            ["run", other], sort=False
        ):
            name = run if len(runs) > 1 else "model: median and 90% of particles"
            colour = style.colour(runs.index(run))
            style.band(axes, line[x], line["low"], line["median"], line["high"], colour, name)
        _measurements(axes, x, rows.drop_duplicates([x, other, "observed", "held_out"]))
        style.label(axes, x_label, style.quantity(observable), titles[dataset])
    style.legend(figure)
    caption = (
        "Predictions of the fitted particles in the measured conditions (median, and 5th to 95th "
        "percentile), over the measurements (± 1 sd)."
    )
    if len(groups) > len(shown):
        caption += f" These are {len(shown)} of {len(groups)} quantities."
    blocks: list[Block] = [Plot("curves", figure, caption)]
    if failed := (fit["status"] == Status.FAILED.label).sum():
        blocks.append(
            Caution(f"The solver failed on {failed:,} of these {len(fit):,} predictions.")
        )
    return blocks


def against_measured(fit: pd.DataFrame, study: Study) -> Plot:
    groups = list(spread(fit).groupby(["dataset", "ceiling"], sort=False))[:MAX_CURVES]
    figure, panels = style.panels(len(groups), size=(3.7, 3.1))
    for axes, ((dataset, ceiling), rows) in zip(panels, groups, strict=True):
        growth = rows["observable"] == "growth"
        units = ["1/h"] * bool(growth.any()) + [style.FLUX_UNIT] * bool((~growth).any())
        unit = "g/gDW" if ceiling else " or ".join(units)
        if ceiling:
            rows = rows[(rows["observed"] > 0) & (rows["median"] > 0)]
            if len(rows):
                axes.loglog()
        else:
            axes.vlines(rows["observed"], rows["low"], rows["high"], color=style.SKY, linewidth=1)
        ends = rows["observed"].agg(["min", "max"])
        axes.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
        for held_out, points in rows.groupby("held_out"):
            colour, mark = (style.VERMILION, "D") if held_out else (style.BLUE, "o")
            name = "not fitted" if held_out else "fitted"
            look = {"marker": mark, "label": name if fit["held_out"].any() else ""}
            style.scatter(axes, points["observed"], points["median"], colour, **look)
        what = "Enzyme used" if ceiling else "Predicted"
        title = dataset_title(study.dataset(dataset))
        style.label(axes, f"Measured ({unit})", f"{what} ({unit})", title)
    style.legend(figure)
    caption = "Median prediction against measurement. Bars span 90% of the particles."
    if fit["ceiling"].any():
        caption += " An enzyme's use should not exceed its abundance; unused ones are left out."
    return Plot("fitted-against-measured", figure, caption)


def score_table(scores: pd.DataFrame, fit: pd.DataFrame, study: Study) -> Table:
    """`scores` are those of the final population."""
    bands = spread(fit[~fit["ceiling"]])
    squares = (bands["median"] - bands["observed"]) ** 2
    errors = np.sqrt(squares.groupby([bands["dataset"], bands["held_out"]]).mean())
    best = scores.iloc[scores["r2"].argmax()]
    rows = [
        {
            "Dataset": dataset_title(dataset),
            "Measurements": len(dataset.observations),
            "R², best particle": best[dataset.name],
            "R², population median": scores[dataset.name].median(),
            "RMS error": errors.get((dataset.name, False), np.nan),
            "Not fitted": len(dataset.held_out),
            "RMS error, not fitted": errors.get((dataset.name, True), np.nan),
        }
        for dataset in study.datasets
    ]
    table = pd.DataFrame(rows).round(4)
    if not table["Not fitted"].any():
        table = table.drop(columns=["Not fitted", "RMS error, not fitted"])
    caption = "Errors are those of the median prediction, in the unit of the measurements."
    return Table(table, caption)
