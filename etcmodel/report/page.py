"""What a report is made of. Every string is plain text, never markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Plot:
    name: str  # the stem of its SVG file
    drawing: "Figure | Callable[[], Figure]"  # a function lets another process draw it
    caption: str

    @property
    def figure(self) -> "Figure":
        return self.drawing() if callable(self.drawing) else self.drawing


@dataclass(frozen=True, eq=False)
class ReportTable:
    """Rows past `limit` are cut, with a pointer to `source`. A named index is shown."""

    frame: pd.DataFrame
    caption: str = ""
    source: str = ""  # the file that holds the whole table
    limit: int = 30


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Subheading:
    text: str


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Answer:
    """A question and its short answer. Neighbouring answers stand side by side."""

    question: str
    answer: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.question} {self.answer}. {self.detail}".strip()


Block: TypeAlias = str | Answer | Caution | Command | Subheading | Plot | ReportTable | pd.DataFrame


@dataclass(frozen=True, eq=False)
class ReportSection:
    """A string is a paragraph, and a DataFrame is a ReportTable with the defaults."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    sections: Sequence[ReportSection]
    subtitle: str = ""
    summary: Sequence[Block] = ()  # above the sections
