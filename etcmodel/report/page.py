"""What a report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Plot:
    name: str  # the stem of its SVG file
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True, eq=False)
class Section:
    """Strings are paragraphs of plain text, never markup."""

    title: str
    blocks: Sequence[str | Caution | Plot | pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    sections: Sequence[Section]
