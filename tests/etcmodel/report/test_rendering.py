import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from catalog.reports import write_report
from etcmodel.report import style
from etcmodel.report.html import cell, render
from etcmodel.report.page import Answer, Caution, Command, Heading, Plot, Report, Section, Table
from etcmodel.report.svg import to_svg

MARKUP = "<b>Tm</b> & {{ 1 }}"


def texts(svg):
    nodes = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return {"".join(node.itertext()) for node in nodes}


def blank(name):
    return Plot(name, style.panels()[0], "")


def test_every_kind_of_block_keeps_markup_as_text():
    frame = pd.DataFrame({MARKUP: [MARKUP]})
    blocks = [MARKUP, Caution(MARKUP), Heading(MARKUP), Command(MARKUP), Table(frame, MARKUP)]
    blocks += [Answer(MARKUP, MARKUP, MARKUP), frame]
    page = render(Report(MARKUP, [Section(MARKUP, blocks)], MARKUP)).html
    assert "<b>" not in page
    assert page.count("&lt;b&gt;Tm&lt;/b&gt; &amp; {{ 1 }}") == 16


def test_labels_stay_literal_in_figures():
    names = ["_hidden", r"$\nosuch$", "costs $1 or $2", "<i>酵母</i>"]
    figure, (axes,) = style.panels()
    for name in names:
        axes.plot([0, 1], [1, 1e7], label=name)
    axes.set_yscale("log")
    axes.set_xticks([0, 1], ["$a^$", "bell\a"])
    style.label(axes, title="$_$")
    style.legend(figure)
    shown = texts(to_svg(figure))
    assert {*names, "$a^$", "bell\ufffd", "$_$", "10⁶"} <= shown
    assert not any("mathdefault" in text or "_child" in text for text in shown)


def test_a_dense_scatter_does_not_swell_the_file():
    figure, (axes,) = style.panels()
    style.scatter(axes, *np.random.default_rng(0).normal(size=(2, 50_000)))
    assert len(to_svg(figure)) < 300_000


def test_long_tables_are_cut_with_a_pointer():
    table = Table(pd.DataFrame({"x": range(5000)}), source="x.parquet", limit=3)
    page = render(Report("", [Section("", [table])])).html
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
    write_report(tmp_path, Report("", [Section("", [blank("../A b"), blank("a/B")])]))
    assert sorted(p.name for p in tmp_path.rglob("*.svg")) == ["a-b-2.svg", "a-b.svg"]
    (tmp_path / "figures/mine.svg").write_text("")
    write_report(tmp_path, Report("", [Section("", [blank("new")])]))
    assert sorted(p.name for p in (tmp_path / "figures").iterdir()) == ["mine.svg", "new.svg"]


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, catalog.reports, etcmodel.report.style; exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
