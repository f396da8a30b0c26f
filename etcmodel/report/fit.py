"""How the fitted model compares with the measurements."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims, misfitting
from etcmodel.analysis.datasets import on_medium
from etcmodel.analysis.fit import spread
from etcmodel.analysis.misfit import misfit_table
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, ReportTable
from etcmodel.status import Status
from etcmodel.study import Dataset, Study
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_CURVES = 9
DILUTION = "Dilution rate (1/h)"


def dataset_title(dataset: Dataset) -> str:
    return f"{dataset.name} (synthetic)" if dataset.synthetic else dataset.name


def condition_axis(rows: pd.DataFrame) -> tuple[str, str, str]:
    """The column that varies most, its axis label, and the other column."""
    if rows["dilution"].nunique() > rows["temperature"].nunique():
        return "dilution", DILUTION, "temperature"
    return "temperature", style.TEMPERATURE, "dilution"


def along_axis(axes: "Axes", rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows in order of a new column `x`, and its label. Rows with one `line` form a curve.

    Media that outnumber the temperatures and dilution rates go along the axis, by name.
    """
    x, label, other = condition_axis(rows)
    places, media = pd.factorize(rows["medium"])
    if len(media) > rows[x].nunique():
        style.name_media(axes, media)
        return rows.assign(x=places, line=rows.groupby(["medium", x, other]).ngroup()), ""
    rows = rows.assign(x=rows[x], line=rows.groupby(["medium", other]).ngroup())
    return rows.sort_values("x", kind="stable"), label


def _measurements(axes: "Axes", rows: pd.DataFrame) -> None:
    for held_out, points in rows.groupby("held_out"):
        low, high = points["observed"] - points["sd"], points["observed"] + points["sd"]
        axes.vlines(points["x"], low, high, color=style.BLACK, linewidth=0.8)
        style.scatter(
            axes,
            points["x"],
            points["observed"],
            style.BLACK,
            marker="D" if held_out else "o",
            markerfacecolor="white" if held_out else style.BLACK,
            markeredgewidth=1,
            alpha=1,
            label="measured, not fitted" if held_out else "measured",
        )


def _quantities(fit: pd.DataFrame) -> list:
    """The rows of each dataset's growth or flux, growth first."""
    groups = spread(fit[~fit["ceiling"]]).groupby(["dataset", "observable"], sort=False)
    return sorted(groups, key=lambda group: group[0][1] != "growth")


def _titles(studies: Iterable[Study]) -> dict[str, str]:
    return {d.name: dataset_title(d) for study in studies for d in study.datasets}


def fit_figure(
    fit: pd.DataFrame, titles: Mapping[str, str] | None = None, label: str = "model"
) -> "Figure":
    """Predictions over the measurements, from the table `fit`, with a band for each `run` in it.

    `titles` stand in for the datasets' names, and `label` names the band of a single run.
    """
    fit = fit if "run" in fit else fit.assign(run="")
    shown = _quantities(fit)[:MAX_CURVES]
    size = {1: (7.0, 4.0), 2: (5.4, 3.6)}.get(len(shown), (5.0, 2.9))
    figure, panels = style.panels(len(shown), 2 if len(shown) == 4 else 3, size)
    runs = list(fit["run"].unique())
    for axes, ((dataset, observable), rows) in zip(panels, shown, strict=True):
        rows, x_label = along_axis(axes, rows)
        for (run, _), line in rows.groupby(["run", "line"], sort=False):
            name = run if len(runs) > 1 else label
            colour = style.colour(runs.index(run))
            style.interval_band(axes, line["x"], line, "", colour, name)
        _measurements(axes, rows.drop_duplicates(["x", "line", "observed", "held_out"]))
        style.label(axes, x_label, style.quantity(observable), (titles or {}).get(dataset, dataset))
    style.legend(figure)
    return figure


def curves(fit: pd.DataFrame, studies: Iterable[Study], shown: str) -> list[Block]:
    """The figure of predictions over measurements. `shown` says what its bands are."""
    count = len(fit.loc[~fit["ceiling"], ["dataset", "observable"]].drop_duplicates())
    if not count:
        return []
    caption = f"Predictions in the measured conditions ({shown}), over the measurements (± 1 σ)."
    if count > MAX_CURVES:
        caption += f" These are {MAX_CURVES} of {count} quantities."
    figure = partial(fit_figure, fit, _titles(studies), f"model: {shown}")
    blocks: list[Block] = [Plot("curves", figure, caption)]
    if failed := (fit["status"] == Status.FAILED.label).sum():
        blocks.append(
            Caution(f"The solver failed on {failed:,} of these {len(fit):,} predictions.")
        )
    return blocks


def residual_figure(fit: pd.DataFrame, titles: Mapping[str, str] | None = None) -> "Figure":
    """Each measurement's misfit in σ, from the table `fit`. Abundances are held against use."""
    groups = list(spread(fit).groupby(["dataset", "ceiling"], sort=False))[:MAX_CURVES]
    figure, panels = style.panels(len(groups), size=(4.6, 2.9))
    order = list(fit.loc[~fit["ceiling"], "observable"].unique())
    for axes, ((dataset, ceiling), rows) in zip(panels, groups, strict=True):
        title = (titles or {}).get(dataset, dataset)
        if ceiling:
            rows = rows[(rows["observed"] > 0) & (rows["median"] > 0)]
            if len(rows):
                axes.loglog()
            ends = rows["observed"].agg(["min", "max"])
            axes.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
            style.scatter(axes, rows["observed"], rows["median"])
            style.label(axes, "Measured (g/gDW)", "Enzyme used (g/gDW)", title)
            continue
        rows, x_label = along_axis(axes, rows)
        axes.axhspan(-2, 2, color="#F1F1F1", zorder=0)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        for (name, held_out), points in rows.groupby(["observable", "held_out"], sort=False):
            k = order.index(name)
            look = {"marker": style.marker(k), "label": name + ", not fitted" * bool(held_out)}
            if held_out:
                look |= {"markerfacecolor": "white", "markeredgewidth": 1}
            style.scatter(axes, points["x"], points["residual"], style.colour(k), **look)
        style.label(axes, x_label, "Predicted − measured (σ)", title)
    style.legend(figure)
    return figure


def residual_plot(fit: pd.DataFrame, study: Study) -> Plot:
    caption = "The misfit of the median. Noise alone leaves 95% of values within the grey band."
    if fit["ceiling"].any():
        caption += " An enzyme's use should not exceed its abundance; unused ones are left out."
    return Plot("fitted-against-measured", partial(residual_figure, fit, _titles([study])), caption)


def misfit_answer(misfit: pd.DataFrame, claims: Claims) -> Answer:
    """The headline on a fit, from its `misfit_table`."""
    rows = misfit.sort_values("rms_sigmas", ascending=False)
    each = [f"{r.rms_sigmas:.1f} σ for {r.observable} ({r.dataset})" for r in rows.itertuples()]
    verdict = f"Within {rows['rms_sigmas'].max():.1f} σ"
    if claims.misfits:  # One value may be the reason, where the RMS is small.
        verdict = f"It misses the data by up to {rows['worst_sigmas'].abs().max():.1f} σ"
    detail = f"RMS misfit of the particles' median: {some(each, 5)}. Noise alone gives about 1."
    return Answer("How good is the fit?", verdict, detail)


def misfit_rows(misfit: pd.DataFrame) -> pd.DataFrame:
    """A `misfit_table` as people read it."""
    worst = [
        f"{r.worst_sigmas:+.1f} σ at {r.temperature:g} °C{on_medium(r.medium)}"
        for r in misfit.itertuples()
    ]
    columns = {
        "Dataset": misfit["dataset"],
        "Observable": misfit["observable"],
        "Values": misfit["points"],
        "RMS misfit (σ)": misfit["rms_sigmas"].round(2),
        "Worst": worst,
        "Within noise": np.where(misfitting(misfit), "NO", "yes"),
    }
    return pd.DataFrame(columns)


def misfit_blocks(misfit: pd.DataFrame, fit: pd.DataFrame) -> list[Block]:
    """The misfit of what was fitted, and of what was held out."""
    caption = "The median prediction's misfit, in each measurement's standard deviation (σ)."
    blocks: list[Block] = [ReportTable(misfit_rows(misfit), caption)]
    if fit["held_out"].any():
        unseen = misfit_table(spread(fit[fit["held_out"]]))
        blocks.append(
            ReportTable(misfit_rows(unseen), "The same for the values that were not fitted.")
        )
    return blocks
