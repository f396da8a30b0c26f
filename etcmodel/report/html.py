"""A Report as one page that needs no other file, no script and no network."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain, groupby
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.evaluation.executors import Workers
from etcmodel.report.page import Block, Plot, Report, ReportTable

PLOTS_FOR_A_WORKER = 4  # fewer would not repay its import of Matplotlib


@dataclass(frozen=True)
class Rendered:
    html: str
    figures: dict[str, str]  # SVG text, by a file stem that is safe everywhere


def _drawn(_: None, plot: Plot) -> str:
    from etcmodel.report.svg import to_svg

    return to_svg(plot.figure)


def render(report: Report, processes: int = 1) -> Rendered:
    """The report as HTML. Drawing its figures is most of the work, so `processes` share it."""
    import jinja2

    blocks = chain(report.summary, *(section.blocks for section in report.sections))
    plots = [block for block in blocks if isinstance(block, Plot)]
    shared = [plot for plot in plots if callable(plot.drawing)]
    needed = max(1, min(processes, len(shared) // PLOTS_FOR_A_WORKER))
    with Workers[None](lambda: None, needed) as workers:
        drawn = dict(zip(shared, workers.map(_drawn, shared), strict=True))
    figures: dict[str, str] = {}

    def picture(plot: Plot) -> dict[str, Any]:
        stem = base = re.sub(r"[^a-z0-9_]+", "-", plot.name.lower()).strip("-")[:80] or "figure"
        copies = 1
        while stem in figures:
            copies += 1
            stem = f"{base}-{copies}"
        figures[stem] = drawn.get(plot) or _drawn(None, plot)
        return {"stem": stem, "data": b64encode(figures[stem].encode()).decode()}

    source = files(__package__).joinpath("report.html.j2").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(source).render(
        report=report, by_kind=_by_kind, picture=picture, cells=_cells
    )
    return Rendered(page, figures)


def _by_kind(blocks: Sequence[Block]) -> list[tuple[str, list[Any]]]:
    whole = (ReportTable(block) if isinstance(block, pd.DataFrame) else block for block in blocks)
    kinds = groupby(whole, lambda block: "str" if isinstance(block, str) else type(block).__name__)
    return [(kind, list(group)) for kind, group in kinds]


def _cells(table: ReportTable) -> dict[str, Any]:
    frame = table.frame.head(table.limit)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    return {
        "header": [" ".join(map(str, c)) if isinstance(c, tuple) else c for c in frame.columns],
        "numeric": [dtype.kind in "iuf" for dtype in frame.dtypes],
        "rows": [[cell(value) for value in row] for row in frame.itertuples(index=False)],
    }


def cell(value: object) -> str:
    if value is None or value is pd.NA:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return "–"
        return f"{value:,.0f}" if 1e3 <= abs(float(value)) < 1e9 else f"{value + 0.0:.4g}"
    return str(value)
