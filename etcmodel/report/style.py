"""One look for every figure. Nothing here touches pyplot or matplotlib's global settings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW, BLACK = "#E69F00", "#56B4E9", "#F0E442", "#1B1B1B"
GREY, LIGHT_GREY = "#8A8A8A", "#D5D5D5"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")  # one fewer than colours, so that pairs recur late

TEMPERATURE = "Temperature (°C)"
GROWTH = "Growth rate (1/h)"
FLUX_UNIT = "mmol/gDW/h"
PAGE_INCHES = 11.0
MOST_NAMES, MOST_LETTERS = 20, 14  # of media along an axis
UNLABELLED = re.compile(r"_child\d+|_container\d+|_nolegend_|")  # matplotlib's own labels


def quantity(observable: str) -> str:
    return GROWTH if observable == "growth" else f"{observable} ({FLUX_UNIT})"


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def panels(
    count: int = 1,
    columns: int = 3,
    size: tuple[float, float] = (4.6, 3.2),
    sharex: bool = False,
    sharey: bool = False,
) -> "tuple[Figure, list[Axes]]":
    """`count` axes in rows of `columns`, each `size` inches unless the page is too narrow."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    columns = max(1, min(columns, count))
    rows = -(-count // columns)
    inches = min(PAGE_INCHES, size[0] * columns), size[1] * rows
    figure = Figure(figsize=inches, layout="constrained")
    grid = figure.add_gridspec(rows, columns, hspace=0.06)
    made: list[Axes] = []
    for k in range(count):
        first = made[0] if made else None
        axes = figure.add_subplot(
            grid[k], sharex=first if sharex else None, sharey=first if sharey else None
        )
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_prop_cycle(color=PALETTE)
        for axis in (axes.xaxis, axes.yaxis):  # ticks are most of the time that drawing takes
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        made.append(axes)
    return figure, made


def label(axes: "Axes", x: str = "", y: str = "", title: str = "") -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.set_title(title, loc="left", fontsize=11, y=1)  # a given y saves a search for room


def name_media(axes: "Axes", media: Iterable[str]) -> None:
    """Ticks at 0, 1 and so on. Names that would crowd out the figure are cut short, or left out."""
    media = list(media)
    names = list(map(short_name, media))
    if len(set(names)) < len(set(media)):  # They begin alike, so their ends tell them apart.
        words = [medium.split() for medium in media]
        shared = next((k for k, at in enumerate(zip(*words, strict=False)) if len(set(at)) > 1), 0)
        names = [short_name(" ".join(own[shared:])) for own in words]
    if len(names) > MOST_NAMES:
        axes.set_xticks([(len(names) - 1) / 2], [f"{len(names)} cultures, by medium"])
    else:
        axes.set_xticks(range(len(names)), names, fontsize=8, rotation=45, ha="right")


def short_name(medium: str) -> str:
    if len(medium) <= MOST_LETTERS:
        return medium
    return medium[: MOST_LETTERS - 1].rsplit(",", 1)[0] + "…"


def band(
    axes: "Axes",
    x: ArrayLike,
    low: ArrayLike,
    middle: ArrayLike,
    high: ArrayLike,
    color: str = BLUE,
    label: str = "",
) -> None:
    """A line with its interval. A single point gets a bar, as a band would have no width."""
    x, low, middle, high = (np.asarray(values, float) for values in (x, low, middle, high))
    if len(x) == 1:
        axes.vlines(x, low, high, color=color, alpha=0.3, linewidth=8)
    else:
        axes.fill_between(x, low, high, color=color, alpha=0.2, linewidth=0)
    axes.plot(x, middle, color=color, label=label, marker="o" if len(x) == 1 else "")


def interval_band(
    axes: "Axes",
    x: ArrayLike,
    rows: "pd.DataFrame",
    prefix: str = "",
    color: str = BLUE,
    label: str = "",
) -> None:
    """A `band` from the columns `low`, `median` and `high` that have this prefix."""
    band(
        axes, x, rows[f"{prefix}low"], rows[f"{prefix}median"], rows[f"{prefix}high"], color, label
    )


def scatter(axes: "Axes", x: ArrayLike, y: ArrayLike, color: str = BLUE, **options: Any) -> None:
    """Points of one colour. Options are those of `Axes.plot`."""
    size = 5.0 if np.size(x) < 300 else 3.0 if np.size(x) < 5000 else 1.5
    look: dict[str, Any] = {"marker": "o", "markersize": size, "markeredgewidth": 0, "alpha": 0.75}
    axes.plot(x, y, linestyle="", color=color, **look | options)


def legend(figure: "Figure", keys: Mapping[str, Any] | None = None, columns: int = 6) -> None:
    """One legend under all the panels: of `keys`, or else of every labelled artist.

    Unlike matplotlib's own, it keeps labels that begin with an underscore.
    """
    from matplotlib.lines import Line2D

    if keys is None:
        artists: Sequence[Any] = [
            artist
            for axes in figure.axes
            for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.containers)
        ]
        labelled = ((str(artist.get_label() or ""), artist) for artist in artists)
        keys = {text: artist for text, artist in labelled if not UNLABELLED.fullmatch(text)}
    if not keys:
        return
    inches = sorted((0.7 + 0.08 * len(name) for name in keys), reverse=True)
    fitting = int((np.cumsum(inches) < figure.get_figwidth()).sum())
    box = figure.legend(
        list(keys.values()),
        ["key"] * len(keys),
        loc="outside lower center",
        ncols=max(1, min(columns, fitting)),
        frameon=False,
    )
    for text, name in zip(box.get_texts(), keys, strict=True):
        text.set_text(name)
    for handle in box.legend_handles:
        if isinstance(handle, Line2D):
            handle.set_markersize(6)
