"""Flux variability, drawn as in Figures 2 and 5 of Pettersen and Almaas 2023."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.datasets import on_medium
from etcmodel.analysis.fva import UNBOUNDED, summarise
from etcmodel.network.naming import shortened
from etcmodel.report import style
from etcmodel.report.fit import along_axis
from etcmodel.report.page import Block, Caution, Plot
from etcmodel.status import Status
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_REACTIONS = 6
MAX_DATASETS = 6
LONGEST_TITLE = 26  # characters


@dataclass(frozen=True, eq=False)
class Intervals:
    table: pd.DataFrame  # from flux_variability, with a column for the run
    fraction: float
    file: str


def most_variable(summary: pd.DataFrame) -> list[str]:
    """All the reactions if they fit in a figure, else those that the particles leave most open."""
    doubt = summary["midpoint_max"] - summary["midpoint_min"] + summary["range_mean"]
    by_reaction = doubt.groupby(summary["reaction"], sort=False).mean()
    if len(by_reaction) > MAX_REACTIONS:
        by_reaction = by_reaction.nlargest(MAX_REACTIONS)
    return list(by_reaction.index)


def fva_plots(summary: pd.DataFrame, name: str = "fva") -> list[Plot]:
    """A figure for each dataset: midpoints above, ranges below, a column for each reaction."""
    datasets = summary.dropna(subset="midpoint_mean")["dataset"].unique()
    return [_plot(summary, dataset, f"{name}-{dataset}") for dataset in datasets[:MAX_DATASETS]]


def fva_figure(summary: pd.DataFrame, dataset: str) -> "Figure":
    """One dataset's least determined fluxes, from the table `fva_summary`."""
    summary = summary if "run" in summary else summary.assign(run="")
    runs = list(summary["run"].unique())
    summary = summary[summary["dataset"] == dataset].dropna(subset="midpoint_mean")
    reactions = most_variable(summary)
    count = len(reactions)
    figure, panels = style.panels(2 * count, count, (3.0, 2.25), sharex=True)
    summary = summary.assign(medium=summary.get("medium", ""))
    for k, axes in enumerate(panels):
        placed, x_label = along_axis(axes, summary)
        step = 0.05 * np.ptp(placed["x"].to_numpy()) / len(runs)  # keeps the runs' bars apart
        quantity, reaction = ("midpoint", "range")[k // count], reactions[k % count]
        rows = placed[placed["reaction"] == reaction]
        for (run, _), line in rows.groupby(["run", "line"], sort=False):
            index = runs.index(run)
            at, colour = line["x"] + step * (index - (len(runs) - 1) / 2), style.colour(index)
            low, mean, high = (line[f"{quantity}_{s}"].round(6) for s in ("min", "mean", "max"))
            axes.vlines(at, low, high, color=colour, linewidth=1, alpha=0.6)
            label = run if len(runs) > 1 else ""
            axes.plot(at, mean, color=colour, marker=style.marker(index), ms=3, label=label)
        y_label = f"{quantity.title()}\n({style.FLUX_UNIT})" if k % count == 0 else ""
        title = "growth (1/h)" if reaction == "growth" else shortened(reaction, LONGEST_TITLE)
        style.label(axes, x_label if k >= count else "", y_label, title * (k < count))
        axes.tick_params(labelsize=9, labelbottom=k >= count)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.update_datalim([(placed["x"].iloc[0], 0)])
        axes.autoscale_view()
    media = summary["medium"].unique()
    figure.suptitle(
        dataset + on_medium(media[0]) * (len(media) == 1), x=0.005, ha="left", fontweight="bold"
    )
    style.legend(figure)
    return figure


def _plot(summary: pd.DataFrame, dataset: str, name: str) -> Plot:
    caption = (
        f"{dataset}: the middle (above) and width (below) of each flux's feasible interval. Lines "
        "are means over the particles, and bars run from the least value to the greatest."
    )
    if (total := summary.loc[summary["dataset"] == dataset, "reaction"].nunique()) > MAX_REACTIONS:
        caption += f" These are the {MAX_REACTIONS} least determined of {total:,} reactions."
    return Plot(name, partial(fva_figure, summary, dataset), caption)


def fva_blocks(intervals: Intervals) -> list[Block]:
    fva, fraction = intervals.table, intervals.fraction
    particles = len(fva[["run", "particle"]].drop_duplicates())
    blocks: list[Block] = [
        f"How far each flux can move in {particles:,} fitted particles, while growth (in a "
        f"chemostat, substrate uptake) stays within {100 * (1 - fraction):.3g}% of its optimum. "
        "Long bars on a midpoint mean that particles which fit alike use different pathways. "
        "A wide range means that one particle leaves the flux open. That may be only a choice of "
        "isozyme, or a reaction running both ways at once, which --net takes out. "
        f"Each particle's values are in {intervals.file}."
    ]
    counts = fva["status"].value_counts()
    if failed := counts.get(Status.FAILED.label, 0):
        blocks.append(Caution(f"The solver failed on {failed:,} of {len(fva):,} intervals."))
    others = counts.drop([Status.OPTIMAL.label, Status.FAILED.label], errors="ignore")
    if others.any():
        reasons = ", ".join(f"{n:,} {status}" for status, n in others[others > 0].items())
        blocks.append(f"Of {len(fva):,} intervals, these are not drawn: {reasons}.")
    if len(endless := fva.loc[fva["status"] == UNBOUNDED, "reaction"].unique()):
        names = some(list(endless), MAX_REACTIONS)
        blocks.append(f"Nothing limits {names}: the model has routes that need no enzyme.")
    if (datasets := fva["dataset"].nunique()) > MAX_DATASETS:
        blocks.append(f"Only the first {MAX_DATASETS} of {datasets} datasets are drawn.")
    return [*blocks, *fva_plots(summarise(fva))]
