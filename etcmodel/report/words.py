"""Numbers and warnings, worded alike in every report."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.datasets import on_medium
from etcmodel.report.page import Caution

MOST_PANELS = 6


def percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{round(100 * share)}%"


def span(median: float, low: float, high: float, digits: int = 3) -> str:
    if pd.isna(median):
        return "–"
    middle, *ends = (f"{round(value, digits) + 0.0:.{digits}f}" for value in (median, low, high))
    return middle if pd.isna(low) else f"{middle} ({' to '.join(ends)})"


def telling_digits(values: Iterable[float]) -> int:
    """The decimals that give the largest of these values three figures."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0) or 1.0
    return min(max(2 - math.floor(math.log10(largest)), 0), 7)


def growth_digits(rates: Iterable[float]) -> int:
    """The decimals for growth rates in 1/h: three, or more if the organism is slow."""
    return max(3, telling_digits(rates) - 1)


def flux_digits(fluxes: Iterable[float]) -> int:
    """The decimals for fluxes in mmol/gDW/h: two, or more if the organism is slow."""
    return max(2, telling_digits(fluxes))


def spans(table: pd.DataFrame, prefix: str = "", digits: int = 3) -> list[str]:
    """The medians with their intervals, from the columns with this prefix."""
    columns = [prefix + end for end in ("median", "low", "high")]
    return [span(median, low, high, digits) for median, low, high in table[columns].to_numpy()]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "."


def listing(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def culture_name(row: Any) -> str:
    """The dataset of a row, or of a table's `attrs`, with its medium."""
    return str(row["dataset"]) + on_medium(row.get("medium", ""))


def about_culture(row: Any) -> str:
    """The words with which a sentence names its dataset and medium."""
    return f"(dataset {culture_name(row)})"


def by_culture(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each dataset and medium, under their name."""
    groups = table.groupby([key for key in ("dataset", "medium") if key in table], sort=False)
    return [(culture_name(rows.iloc[0]), rows) for _, rows in groups]


def curves_in(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The cultures that have several temperatures: as many as fit in one figure."""
    groups = by_culture(table)
    return ([g for g in groups if g[1]["temperature"].nunique() > 1] or groups)[:MOST_PANELS]


def cautions_of(table: pd.DataFrame) -> list[Caution]:
    """What limits the claims of a table that `Claims.applied_to` has marked."""
    return [Caution(text) for text in Claims.of(table).cautions()]


def failed_solves(count: int) -> list[Caution]:
    text = f"The solver failed {count:,} times here. Those solves are left out of the figures."
    return [Caution(text)] if count else []
