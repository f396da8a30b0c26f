import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from catalog.storage.reports import write_report
from etcmodel.report import style
from etcmodel.report.html import cell, render
from etcmodel.report.page import (
    Answer,
    Caution,
    Command,
    Plot,
    Report,
    ReportSection,
    ReportTable,
    Subheading,
)

MARKUP = "<b>Tm</b> & {{ 1 }}"


def blank(name):
    return Plot(name, style.panels()[0], "")


def test_every_kind_of_block_keeps_markup_as_text():
    frame = pd.DataFrame({MARKUP: [MARKUP]})
    blocks = [
        MARKUP,
        Caution(MARKUP),
        Subheading(MARKUP),
        Command(MARKUP),
        ReportTable(frame, MARKUP),
    ]
    blocks += [Answer(MARKUP, MARKUP, MARKUP), frame]
    page = render(Report(MARKUP, [ReportSection(MARKUP, blocks)], MARKUP)).html
    assert "<b>" not in page
    assert page.count("&lt;b&gt;Tm&lt;/b&gt; &amp; {{ 1 }}") == 16


def test_long_tables_are_cut_with_a_pointer():
    table = ReportTable(pd.DataFrame({"x": range(5000)}), source="x.parquet", limit=3)
    page = render(Report("", [ReportSection("", [table])])).html
    assert page.count("<td") == 3
    assert "The first 3 of 5,000 rows" in page
    assert "x.parquet" in page


@pytest.mark.parametrize(
    ("value", "shown"),
    [(np.nan, "–"), (np.True_, "yes"), (64128, "64,128"), (-0.0, "0"), (0.123456, "0.1235")],
)
def test_cells(value, shown):
    assert cell(value) == shown


def test_figure_files_stay_in_their_folder_and_only_stale_ones_go(tmp_path):
    write_report(tmp_path, Report("", [ReportSection("", [blank("../A b"), blank("a/B")])]))
    assert sorted(p.name for p in tmp_path.rglob("*.svg")) == ["a-b-2.svg", "a-b.svg"]
    (tmp_path / "figures/mine.svg").write_text("")
    write_report(tmp_path, Report("", [ReportSection("", [blank("new")])]))
    assert sorted(p.name for p in (tmp_path / "figures").iterdir()) == ["mine.svg", "new.svg"]


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, catalog.storage.reports, etcmodel.report.style\n"
    code += "exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_figures_drawn_in_workers_are_the_same_bytes():
    def line(slope):
        figure, (axes,) = style.panels()
        axes.plot([0, 1], [0, slope])
        return figure

    plots = [Plot(f"line-{k}", partial(line, k), "") for k in range(8)]
    report = Report("lines", [ReportSection("all", plots)])
    assert render(report, processes=2) == render(report)
