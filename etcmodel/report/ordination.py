"""Where the particles lie in parameter space: PCA and the dendrogram."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.report import style
from etcmodel.report.convergence import replicates
from etcmodel.report.page import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PATH_POINTS = 8000  # of a run, drawn; the table keeps them all


def _label_components(axes: "Axes", pca: pd.DataFrame, prefix: str, title: str) -> None:
    x, y = (f"PC{k} ({pca[f'{prefix}pc{k}_share'].iloc[0]:.1%} of variance)" for k in (1, 2))
    style.label(axes, x, y, title)


def draw_search(axes: "Axes", pca: pd.DataFrame, runs: Mapping[str, str], title: str) -> None:
    """Draws every particle that these runs evaluated. They are keyed by their legend labels."""
    by_stage = dict(iter(pca[pca["run"].isin(runs.values())].groupby("stage")))
    looks = {
        "intermediate": (style.LIGHT_GREY, "met on the way"),
        "initial": (style.BLACK, "first generation"),
    }
    for stage, (color, name) in looks.items():
        if stage in by_stage:
            rows = by_stage[stage]
            rows = rows.iloc[:: 1 + len(rows) // (MAX_PATH_POINTS * len(runs))]
            style.scatter(axes, rows["pc1"], rows["pc2"], color, markersize=2.5, label=name)
    fitted = by_stage["selected"]
    for k, (name, run) in enumerate(runs.items()):
        rows = fitted[fitted["run"] == run]
        rows = rows.iloc[:: 1 + len(rows) // MAX_PATH_POINTS]
        look = {"marker": style.marker(k), "label": name}
        style.scatter(axes, rows["pc1"], rows["pc2"], style.colour(k), **look)
    _label_components(axes, pca, "", title)


def draw_fitted(axes: "Axes", pca: pd.DataFrame, title: str) -> None:
    """The selected particles, in the ordination made of them alone."""
    fitted = pca[pca["stage"] == "selected"]
    several = fitted["run"].nunique() > 1
    for k, (run, rows) in enumerate(fitted.groupby("run", sort=False)):
        rows = rows.iloc[:: 1 + len(rows) // MAX_PATH_POINTS]
        look = {"marker": style.marker(k), "label": run if several else ""}
        style.scatter(axes, rows["selected_pc1"], rows["selected_pc2"], style.colour(k), **look)
    _label_components(axes, pca, "selected_", title)


def pca_figure(pca: pd.DataFrame) -> "Figure":
    """The search and the fitted particles, from the table `pca`."""
    pca = pca if "run" in pca else pca.assign(run="")
    figure, (search, fitted) = style.panels(2, size=(5.2, 4.2))
    runs = pca["run"].unique()
    named = {run if len(runs) > 1 else "fitted": run for run in runs}
    draw_search(search, pca, named, "Every particle stored")
    draw_fitted(fitted, pca, "The fitted particles alone")
    style.legend(figure)
    return figure


def pca_plot(pca: pd.DataFrame) -> Plot:
    caption = (
        f"Principal components of the standardised parameters of {len(pca):,} particles (left), "
        f"and of the {(pca['stage'] == 'selected').sum():,} fitted ones (right)."
    )
    return Plot("pca", partial(pca_figure, pca), caption)


def pca_panels(pca: pd.DataFrame, groups: Mapping[str, Sequence[str]]) -> Plot:
    """A panel for each group of replicates, all in one ordination."""
    figure, panels = style.panels(len(groups), 2, (5.2, 3.8), sharex=True, sharey=True)
    for axes, (title, runs) in zip(panels, groups.items(), strict=True):
        draw_search(axes, pca, replicates(runs), title)
    style.legend(figure)
    caption = f"One ordination of all {len(pca):,} particles, shared by the panels."
    return Plot("pca", figure, caption + " Fitted particles are in colour.")


def branches(leaves: pd.DataFrame) -> dict[str | None, list[list[tuple[float, float]]]]:
    """The dendrogram's lines, by the run that all their leaves come from (None if mixed)."""
    leaves = leaves.sort_values("position")
    heights = leaves["height"].to_numpy()
    # A branch spans neighbouring leaves. Both ends of a span point to its other end and its top.
    tops = [(float(x), 0.0, run) for x, run in enumerate(leaves["run"])]
    other_end = list(range(len(leaves)))
    lines: dict[str | None, list[list[tuple[float, float]]]] = {}
    for gap in np.argsort(heights[:-1], kind="stable"):
        left, right, height = tops[gap], tops[gap + 1], heights[gap]
        middle = (left[0] + right[0]) / 2
        for x, y, run in (left, right):
            lines.setdefault(run, []).append([(x, y), (x, height), (middle, height)])
        first, last = other_end[gap], other_end[gap + 1]
        other_end[first], other_end[last] = last, first
        tops[first] = tops[last] = middle, height, left[2] if left[2] == right[2] else None
    return lines


def dendrogram_figure(clusters: pd.DataFrame) -> "Figure":
    """The single-linkage tree, from the table `clusters`."""
    clusters = clusters if "run" in clusters else clusters.assign(run="")
    figure, (axes,) = style.panels(size=(10.4, 3.2))
    runs = list(clusters["run"].unique())
    lines = branches(clusters)
    for k, run in enumerate([*runs, None]):
        if run in lines:
            x, y = np.concatenate([[*line, (np.nan, np.nan)] for line in lines[run]]).T
            label = "" if len(runs) == 1 else "mixed" if run is None else run
            color = style.GREY if run is None else style.colour(k)
            axes.plot(x, y, color=color, linewidth=0.9, label=label)
    axes.set_xticks([])
    axes.set_ylim(bottom=0)
    axes.margins(x=0.01)
    style.label(axes, "Particles", "Distance (standard deviations)")
    style.legend(figure)
    return figure


def dendrogram(clusters: pd.DataFrame, selected: int) -> Plot:
    figure = partial(dendrogram_figure, clusters)
    count, groups = len(clusters), clusters["cluster"].nunique()
    which = f"{count:,}" if count == selected else f"a random {count:,} of the {selected:,}"
    outcome = (
        "No two lie close together."
        if groups == count
        else f"Cut at half the typical distance, they form {groups:,} cluster{'s' * (groups > 1)}."
    )
    return Plot(
        "dendrogram", figure, f"Single-linkage clustering of {which} fitted particles. {outcome}"
    )
