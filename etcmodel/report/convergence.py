"""How the search went."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from etcmodel.inference.toy import OPTIMA
from etcmodel.report import style
from etcmodel.report.page import Plot
from etcmodel.report.run_view import RunView

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

T = TypeVar("T")
CAPTION = (
    "R² of the population: median (solid), 5th to 95th percentile (band) and best (dotted). "
    "Values far below zero are cut off."
)


def draw_convergence(axes: "Axes", runs: Mapping[str, pd.DataFrame], title: str, x: str) -> None:
    """Draws R² against "generation" or "evaluations". `runs` are histories by legend label."""
    for k, (label, history) in enumerate(runs.items()):
        colour = style.colour(k)
        low, median, high = (history[f"r2_q{q}"] for q in ("05", "50", "95"))
        style.band(axes, history[x], low, median, high, colour, label)
        axes.plot(history[x], history["best"], color=colour, linestyle=":", linewidth=1.3)
    reached = min(history["r2_q50"].iloc[-1] for history in runs.values())
    floor = 0.0 if reached > 0.05 else reached - 0.5 - 0.1 * abs(reached)
    axes.set_ylim(floor, 1.02)
    style.label(axes, "Generation" if x == "generation" else "Particles evaluated", "R²", title)


def convergence_figure(histories: Mapping[str, pd.DataFrame]) -> "Figure":
    """R² over a search, from each run's table `history` by its legend label."""
    figure, (whole, end) = style.panels(2, size=(5.2, 3.2))
    draw_convergence(whole, histories, "", "generation")
    draw_convergence(end, histories, "", "evaluations")
    top = max(history["best"].max() for history in histories.values())
    bottom = min(history["r2_q50"].iloc[-1] for history in histories.values())
    margin = max(top - bottom, 0.02)
    end.set_ylim(bottom - 1.5 * margin, min(top + 0.2 * margin, 1.005))
    style.legend(figure)
    return figure


def convergence_plot(runs: Sequence[RunView]) -> Plot:
    figure = partial(
        convergence_figure, {run.label if len(runs) > 1 else "": run.history for run in runs}
    )
    return Plot("convergence", figure, f"{CAPTION} The right panel shows the top, by evaluations.")


def replicates(runs: Iterable[T]) -> dict[str, T]:
    """The runs under numbered legend labels, which mean the same in every panel."""
    return {f"replicate {k}": run for k, run in enumerate(runs, start=1)}


def convergence_panels(groups: Mapping[str, Sequence[RunView]], columns: int) -> Plot:
    """A panel for each group of replicates."""
    figure, panels = style.panels(len(groups), columns, (5.2, 3.0))
    for axes, (title, runs) in zip(panels, groups.items(), strict=True):
        draw_convergence(axes, replicates(run.history for run in runs), title, "generation")
    style.legend(figure)
    return Plot("convergence", figure, CAPTION)


def toy_figure(groups: Mapping[str, Mapping[str, pd.DataFrame]]) -> "Figure":
    """A panel for each group of final populations, which are keyed by their legend labels."""
    figure, panels = style.panels(len(groups), 2, (4.4, 4.4), sharex=True, sharey=True)
    turn = np.linspace(0, 2 * np.pi, 60)
    for axes, (title, runs) in zip(panels, groups.items(), strict=True):
        for x, y in OPTIMA:
            ring = x + 0.15 * np.cos(turn), y + 0.15 * np.sin(turn)
            axes.plot(*ring, color=style.BLACK, linestyle=":", linewidth=1, label="optimum")
        for k, (label, points) in enumerate(runs.items()):
            look = {"marker": style.marker(k), "label": label, "markersize": 6}
            style.scatter(axes, points["x"], points["y"], style.colour(k), **look)
        style.label(axes, "x", "y", title)
    style.legend(figure, columns=5)
    return figure


def toy_plot(groups: Mapping[str, Mapping[str, RunView]]) -> Plot:
    figure = toy_figure(
        {title: {k: run.population for k, run in runs.items()} for title, runs in groups.items()}
    )
    return Plot("toy", figure, "The final population on the toy problem, which has two optima.")
