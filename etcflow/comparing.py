"""Several fits side by side: seeds, methods, strains or species."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from catalog.results.analyses import cluster_table, pca_table
from catalog.results.comparison import RunComparison
from catalog.results.reports import views
from catalog.storage.files import write_text
from etcflow.results import Fit
from etcmodel.report.comparison import comparison_answers
from etcmodel.report.figures import for_notebook
from etcmodel.report.html import render
from etcmodel.report.species import curves_figure
from solvers.errors import EtcflowError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison:
    """What `compare` gives. Printed, it answers the first questions.

    Attributes
    ----------
    tables
        The tables of `CompareRuns` by name, each with a column `run`: `growth_curve`,
        `cardinal_temperatures` and `matched_steps`. Fits with the same parameters also have
        `agreement`, `fva` and `fva_summary`.

    Examples
    --------
    >>> both = etcflow.compare({"a": fit, "b": fit})
    >>> both.plot().savefig("curves.pdf")
    >>> both.report("both.html").name
    'both.html'
    """

    def __init__(self, compared: RunComparison) -> None:
        self._compared, self.tables = compared, compared.tables()

    def table(self, name: str) -> pd.DataFrame:
        """A copy of one of `tables`."""
        if name not in self.tables:
            raise EtcflowError(unknown("table", name, self.tables))
        return self.tables[name].copy()

    def plot(self) -> "Figure":
        """The growth curves on one axis, over their measurements."""
        measured = {run.label: run.observations for run in self._compared.runs}
        return for_notebook(curves_figure(self.tables["growth_curve"], measured))

    def report(self, path: str | Path) -> Path:
        """Write the report of `CompareRuns` as one page, and give its absolute path."""
        path = Path(path).expanduser().resolve()
        write_text(path, render(self._compared.report()).html)
        return path

    def __repr__(self) -> str:
        compared = self._compared
        claims = {run.label: run.claims for run in compared.runs}
        answers = comparison_answers(claims, compared.growth, self.tables.get("agreement"))
        return "\n".join([f"<Comparison of {', '.join(claims)}>", *map(str, answers)])


def compare(
    fits: Sequence[Fit] | Mapping[str, Fit], orthologs: str | Path | pd.DataFrame | None = None
) -> Comparison:
    """Compare fits, on one model or on several, as `CompareRuns` does.

    Parameters
    ----------
    fits
        Two or more, by the labels to show. In a list, each goes by its run's name.
    orthologs
        A table with a column of genes for each model, by which to match their steps.

    Returns
    -------
    Comparison
        Its tables, its figure and its report.

    Examples
    --------
    >>> steps = etcflow.compare({"a": fit, "b": fit}).table("matched_steps")
    >>> steps["regime"].unique().tolist()
    ['heat', 'optimum', 'cold']
    """
    listed = list(fits.values() if isinstance(fits, Mapping) else fits)
    if len(listed) < 2 or not all(isinstance(fit, Fit) for fit in listed):
        raise EtcflowError("compare takes two or more fits, from etcflow.fit or etcflow.open_run")
    named = dict(fits) if isinstance(fits, Mapping) else {fit.run.name: fit for fit in listed}
    if len(named) < len(listed):
        raise EtcflowError("two of these fits have one name: label them, as {'a': fit, 'b': other}")
    runs = {label: fit.run for label, fit in named.items()}
    joint = {"pca": pca_table, "clusters": cluster_table}

    def own_table(label: str, name: str) -> pd.DataFrame:
        return named[label].table(name)

    return Comparison(
        RunComparison(views(runs), own_table, lambda name: joint[name](runs), orthologs)
    )
