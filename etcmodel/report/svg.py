"""A figure as SVG, with its labels as literal text."""

import io
import re
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogFormatterMathtext

DENSE_POINTS = 500  # more are drawn as pixels, or the file would grow without limit
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "etcflow",  # the same figure gives the same bytes
    "svg.image_inline": True,
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _power_of_ten(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) <= 1e4:
        return f"{value:g}"
    mantissa, exponent = f"{value:.0e}".split("e")
    factor = {"1": "", "-1": "−"}.get(mantissa, f"{mantissa}×")
    return f"{factor}10{str(int(exponent)).translate(SUPERSCRIPTS)}"


def _plain(formatter: LogFormatterMathtext) -> FuncFormatter:
    """Label the ticks that a logarithmic axis would, without mathtext."""

    class Plain(FuncFormatter):
        def set_locs(self, locs: list[float]) -> None:
            formatter.set_locs(locs)

    return Plain(lambda value, _: _power_of_ten(value) if formatter(value) else "")


def keep_text_literal(figure: Figure) -> Figure:
    """Turn mathtext off, since a user's name for something may hold dollar signs."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(major := axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter(_plain(major))
            if isinstance(minor := axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(_plain(minor))
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    return figure


def to_svg(figure: Figure) -> str:
    for axes in figure.axes:
        for line in axes.lines:
            if line.get_linestyle() == "None" and np.size(line.get_xdata()) > DENSE_POINTS:
                line.set_rasterized(True)
        for points in axes.collections:
            if isinstance(points, PathCollection) and np.size(points.get_offsets()) > DENSE_POINTS:
                points.set_rasterized(True)
    buffer = io.StringIO()
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        # The viewer draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        keep_text_literal(figure)
        # savefig would lay the figure out by drawing all of it a first time.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
        figure.set_layout_engine(engine)
    return NOT_IN_XML.sub("\ufffd", buffer.getvalue())
