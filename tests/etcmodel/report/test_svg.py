from xml.etree import ElementTree

import numpy as np

from etcmodel.report import style
from etcmodel.report.svg import to_svg


def texts(svg):
    nodes = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return {"".join(node.itertext()) for node in nodes}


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
