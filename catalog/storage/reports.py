"""Reports on disk."""

import re
from pathlib import Path

from catalog.storage.files import remove_partial, write_text, writing
from catalog.storage.ownership import (
    FIGURES,
    LEDGER,
    REPORT,
    mark,
    marked,
    require_own,
    unmark_missing,
)
from etcmodel.report.html import render
from etcmodel.report.page import Report

KIND = "the report"
# Version 0.1.0 kept no list of the figures that it wrote. These were their names.
FIRST_FIGURES = re.compile(
    "constrained|control|convergence|curves|dendrogram|drop-causes|enzyme-curves|formulations|"
    "fitted-against-measured|growth-curve|learning-curves|left-out|pca|rescue(-steps)?|toy|"
    "seed-agreement|what-if|(figure|fva|proteome|turnover)-.*"
)


def write_report(folder: str | Path, report: Report, processes: int = 1) -> Path:
    """Write report.html and figures/*.svg. Figures that only an earlier report had are removed."""
    folder, rendered = Path(folder), render(report, processes)
    figures = {folder / FIGURES / f"{stem}.svg": svg for stem, svg in rendered.figures.items()}
    inherited = any((folder / LEDGER).glob("*-*.lock"))  # version 0.1.0 worked here
    require_own(
        folder, KIND, [p for p in figures if not (inherited and FIRST_FIGURES.fullmatch(p.stem))]
    )
    stale = [path for path in marked(folder, FIGURES) if path not in figures]
    with writing(folder / FIGURES):
        for path in stale:
            path.unlink(missing_ok=True)
        unmark_missing(folder, stale)
        (folder / FIGURES).mkdir(parents=True, exist_ok=True)
        for path, svg in figures.items():
            mark(folder, KIND, [path])
            remove_partial(path.parent, path.name)
            write_text(path, svg)
    write_text(folder / REPORT, rendered.html)
    return folder / REPORT
