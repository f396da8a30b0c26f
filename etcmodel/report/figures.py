"""The report's figures one at a time, each by the table that it shows."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.fit import spread
from etcmodel.report.convergence import convergence_figure
from etcmodel.report.enzymes.design import design_figure
from etcmodel.report.enzymes.evidence import constraint_figure
from etcmodel.report.enzymes.growth import causes_figure, growth_figure
from etcmodel.report.enzymes.limiting import control_figure
from etcmodel.report.enzymes.rescue import rescue_figure
from etcmodel.report.enzymes.validation import left_out_figure
from etcmodel.report.enzymes.what_if import what_if_figure
from etcmodel.report.exchanges import carbon_figure
from etcmodel.report.fit import dataset_title, fit_figure
from etcmodel.report.kcats import kcat_figure
from etcmodel.report.media import media_figure
from etcmodel.report.ordination import dendrogram_figure, pca_figure
from etcmodel.report.production import envelope_figure, production_figure
from etcmodel.report.strains import strains_figure
from etcmodel.study import Study
from solvers.errors import EtcflowError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(
    wanted: str | pd.DataFrame,
    table: Callable[[str], pd.DataFrame],
    study: Callable[[], Study],
    claims: Claims,
) -> "Figure":
    """The figure of a question's table, or of the run's table that `table` gives by that name."""
    named: dict[str, Callable[[pd.DataFrame], Figure]] = {
        "fit": lambda rows: fit_figure(
            rows, {d.name: dataset_title(d) for d in study().datasets}, f"model: {claims.summary}"
        ),
        "growth_curve": growth_figure,
        "limiting_steps": control_figure,
        "limiting_pathways": control_figure,
        "limiting_enzymes": control_figure,
        "drop_causes": causes_figure,
        "constrained_parameters": lambda p: constraint_figure(p, table("constrained_directions")),
        "kcats": kcat_figure,
        "strain_differences": strains_figure,
        "media": lambda rows: media_figure(spread(rows)),
        "exchanges": carbon_figure,
        "history": lambda rows: convergence_figure({"": rows}),
        "pca": pca_figure,
        "clusters": dendrogram_figure,
    }
    if not isinstance(wanted, pd.DataFrame):
        if wanted not in named:
            raise EtcflowError(unknown("figure", wanted, named))
        rows, function = table("fit" if wanted == "media" else wanted), named[wanted]
    elif "scenario" in wanted.attrs:
        rows, function = wanted, what_if_figure
    elif "by" in wanted.attrs:
        rows, function = wanted, left_out_figure
    elif "coupled" in wanted.attrs and "temperature" in wanted:
        rows, function = wanted, production_figure if "quantity" in wanted else envelope_figure
    elif "goal" in wanted.attrs:
        rows, function = wanted, design_figure
    elif "change" in wanted.attrs:
        rows, function = wanted, rescue_figure
    else:
        raise EtcflowError(
            "only the tables of predict, what_if, rescue, design and cross_validate, and produce's "
            "curves and envelope, are drawn as given. For the others, give a name: "
            + ", ".join(named)
        )
    if not len(rows):
        raise EtcflowError("there is nothing to draw: the table has no rows")
    return for_notebook(function(rows))


def for_notebook(figure: "Figure") -> "Figure":
    """The figure with its labels as literal text, ready to be shown or saved."""
    from etcmodel.report.svg import keep_text_literal, to_svg

    keep_text_literal(figure)
    # A notebook shows a figure only once pyplot has been used, unless the figure has this.
    figure._repr_svg_ = partial(to_svg, figure)  # type: ignore[attr-defined]
    return figure
