"""A fit, with its tables, figures and report."""

from dataclasses import fields
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from catalog.enzyme_answers import predicted_measurements
from catalog.results.analyses import cluster_table, pca_table
from catalog.results.reports import report_of, views
from catalog.runs.base import BaseRun
from catalog.runs.manifest import RESULTS
from catalog.storage.files import write_text
from etcflow.questions import Questions
from etcmodel.analysis import fva, strains
from etcmodel.analysis.answers import Answers, answer
from etcmodel.analysis.fit import PARTICLES
from etcmodel.analysis.inference_data import to_arviz
from etcmodel.report.figures import draw
from etcmodel.report.fit import misfit_rows
from etcmodel.report.html import render
from etcmodel.report.strains import answer_by_strain
from solvers.errors import EtcflowError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ANSWERS = tuple(field.name for field in fields(Answers))
TABLES = (*RESULTS, "fit", *ANSWERS, "fva", "fva_summary", "pca", "clusters")
MOST_ROWS = 12


class Fit(Questions):
    """Fitted particles and their analyses, from `fit` or `open_run`.

    Each method gives the table that the task of the same purpose writes (docs/analyses.md). `low`
    to `high` holds 90% of the particles, and is NaN where there are too few.

    Attributes
    ----------
    particles, scores
        The final population: a column for each parameter, and its R² on each dataset.
    posterior, finished
        Whether the method samples a posterior, and whether its search ended by itself. The spread
        of the particles is an uncertainty only if both hold.
    cautions
        What a reader must know before believing any answer.
    study
        The study as it was fitted.
    tables
        The names that `table` takes.
    processes, cluster
        Where the analyses compute. You may change them.
    run
        Every particle ever evaluated: `run.evaluated`, `run.take(ids)` and `run.chunks()`.

    Examples
    --------
    >>> fit.particles.shape, fit.cautions
    ((20, 96), [])
    """

    tables = TABLES

    def __init__(self, run: BaseRun, processes: int = 1, cluster: str | None = None) -> None:
        super().__init__(run, processes, cluster)
        self._tables: dict[str, pd.DataFrame] = {}

    @property
    def particles(self) -> pd.DataFrame:
        return self.table("particles")

    @property
    def scores(self) -> pd.DataFrame:
        return self.table("scores")

    @property
    def posterior(self) -> bool:
        return self._assessed[0].posterior

    @property
    def finished(self) -> bool:
        return self._assessed[0].finished

    def limits(self, by: str = "step") -> pd.DataFrame:
        """Find what limits growth at each temperature, as `AnalyseEnzymes` does.

        Parameters
        ----------
        by
            "step", a reaction with all its isozymes and subunits, or "pathway" or "enzyme".

        Returns
        -------
        DataFrame
            The table `limiting_steps`, `limiting_pathways` or `limiting_enzymes`: their control
            over growth, by dataset and temperature, the leader first.

        Examples
        --------
        >>> leaders = fit.limits().groupby(["dataset", "temperature"]).first()
        >>> bool(leaders["share"].between(0, 1).all())
        True
        """
        if by not in (levels := ("step", "pathway", "enzyme")):
            raise EtcflowError(unknown("level", by, levels))
        return self.table(f"limiting_{by}s")

    def compare_strains(self) -> dict[str, str]:
        """Say whether each strain differs from the reference, and what explains it.

        The numbers are in the tables `strain_differences`, `strain_shifts` and `strain_causes`
        (docs/strains.md), and `plot("strain_differences")` draws the curves.

        Returns
        -------
        dict
            For each strain but the reference, the answer that the report gives.

        Examples
        --------
        >>> rates = pd.DataFrame({"°C": [20, 30, 38], "WT": [0.1, 0.2, 0.2], "ts": [0.1, 0.2, 0]})
        >>> two = etcflow.new_study("model.json", rates, start="saved")
        Its columns are taken for 2 strains, so the study compares ts with WT. ...
        >>> etcflow.fit(two, population=2, generations=1, progress=False).compare_strains()
        {'ts': 'Does ts differ from WT? Cannot tell. That takes a finished posterior, ...'}
        """
        if len(self.study.strains) < 2 or not len(self.table(strains.TABLES[0])):
            raise EtcflowError(
                "the fit has no experiment on both the reference and another strain: new_study "
                "makes one from a table with a column 'strain' (docs/strains.md)"
            )
        answers = answer_by_strain(*map(self.table, strains.TABLES))
        return {strain: str(found) for strain, found in answers.items()}

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables that `RunInference` writes.

        It is computed on first use, unless the run's folder holds one that is up to date.

        Parameters
        ----------
        name
            Any of `tables`: the name of its file, without `.parquet`.

        Returns
        -------
        DataFrame
            A copy, which you may change.

        Examples
        --------
        >>> fit.table("cardinal_temperatures")["quantity"].unique().tolist()
        ['optimum', 'peak_growth', 'upper_limit']
        """
        if name not in TABLES:
            raise EtcflowError(unknown("table", name, TABLES))
        if name not in self._tables:
            stored = getattr(self.run, name) if name in RESULTS else self.run.current_table(name)
            self._tables |= self._computed(name) if stored is None else {name: stored}
        return self._tables[name].copy()

    def plot(self, table: str | pd.DataFrame = "fit") -> "Figure":
        """Draw a table as the report does.

        Parameters
        ----------
        table
            A table from `predict`, `what_if`, `produce`, `rescue` or `cross_validate`, or a name:
            "fit", "media", "kcats", "growth_curve", "limiting_steps", "limiting_pathways",
            "limiting_enzymes", "drop_causes", "strain_differences",
            "constrained_parameters", "exchanges", "history", "pca" or "clusters". The default
            shows the predictions over the measurements.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and `savefig` writes it. Pyplot does not know of it.

        Examples
        --------
        >>> fit.plot().axes[0].get_xlabel()
        'Temperature (°C)'
        >>> fit.plot(fit.what_if(range(20, 41, 5), knockouts="PDH")).savefig("knockout.pdf")
        """
        return draw(table, self.table, lambda: self.study, self._assessed[0])

    def report(self, path: str | Path) -> Path:
        """Write the report of `RunInference`, as one page that needs no other file.

        Parameters
        ----------
        path
            The HTML file to write or replace.

        Returns
        -------
        Path
            Its absolute path.

        Examples
        --------
        >>> fit.report("report.html").name
        'report.html'
        """
        path = Path(path).expanduser().resolve()
        write_text(path, render(report_of(views({self.run.name: self.run}), self.table)).html)
        return path

    def to_arviz(self) -> Any:
        """Hand a finished posterior to ArviZ, which `pip install arviz` installs.

        Returns
        -------
        xarray.DataTree, or InferenceData before ArviZ 1.0
            The groups `posterior`, `prior`, `posterior_predictive`, `log_likelihood` and
            `observed_data`. The particles are one chain of independent draws.

        Examples
        --------
        >>> dict(fit.to_arviz().posterior["Tm"].sizes)
        {'chain': 1, 'draw': 20, 'enzyme': 32}
        """
        return to_arviz(self.study, self.particles, self.run.predictions, self._assessed[0])

    def _computed(self, name: str) -> dict[str, pd.DataFrame]:
        if name in ANSWERS:
            with self._ensemble(PARTICLES) as ensemble:
                return answer(ensemble).tables()
        compute = {
            "fit": lambda: predicted_measurements(self.run, **self._placement()),
            "fva": self.flux_variability,
            "fva_summary": lambda: fva.summarise(self.table("fva")),
            "pca": lambda: pca_table({"": self.run}).drop(columns="run"),
            "clusters": lambda: cluster_table({"": self.run}).drop(columns="run"),
        }
        return {name: compute[name]()}

    def __repr__(self) -> str:
        settings, claims = self.run.settings, self._assessed[0]
        kind = "a posterior of" if claims.posterior and claims.finished else "no posterior,"
        return (
            f"<Fit {self.run.name}: {settings.method}, seed {settings.seed}, {kind} "
            f"{claims.members:,} particles, median R² {self.run.scores['r2'].median():.3f}>"
        )

    def __str__(self) -> str:
        rows = misfit_rows(self._assessed[1]).to_string(index=False, max_rows=MOST_ROWS)
        return "\n".join([repr(self)[1:-1], *(f"caution: {text}" for text in self.cautions), rows])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        lines = [f"<p><b>{escape(repr(self)[1:-1])}</b></p>"]
        lines += [f"<p><b>Caution:</b> {escape(text)}</p>" for text in self.cautions]
        return "".join(lines) + misfit_rows(self._assessed[1]).to_html(
            index=False, max_rows=MOST_ROWS
        )
