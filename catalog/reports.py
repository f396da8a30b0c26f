"""Reports on disk."""

import re
from pathlib import Path

from catalog.files import write_text
from etcmodel.report.html import render
from etcmodel.report.page import Report

REPORT = "report.html"


def write_report(folder: str | Path, report: Report) -> Path:
    """Write report.html and figures/*.svg. Figures that only an earlier report had are removed."""
    page, figures = Path(folder, REPORT), Path(folder, "figures")
    rendered = render(report)
    earlier = page.read_text("utf-8", errors="replace") if page.exists() else ""
    for stem in re.findall(r"<code>figures/([\w-]+)\.svg</code></figcaption>", earlier):
        if stem not in rendered.figures:
            (figures / f"{stem}.svg").unlink(missing_ok=True)
    figures.mkdir(parents=True, exist_ok=True)
    for stem, svg in rendered.figures.items():
        write_text(figures / f"{stem}.svg", svg)
    write_text(page, rendered.html)
    return page
