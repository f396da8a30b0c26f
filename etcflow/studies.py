"""Loading, making and checking a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

import catalog
from catalog.study import new
from catalog.study.new_strains import StrainOptions
from etcmodel.checks import Finding, check_study, describe_study
from etcmodel.evaluation.evaluator import Evaluator as Evaluator
from etcmodel.network.readers import read_model as read_model
from etcmodel.study import Study as Study
from solvers.errors import EtcflowError as EtcflowError

StudySource: TypeAlias = Study | str | Path | Mapping[str, Any]


def load_study(study: StudySource) -> Study:
    """Load a model, a prior and measurements, ready to be fitted.

    Parameters
    ----------
    study
        The name of a built-in study, the path of a study file or its folder, or a dictionary with
        a study file's keys (docs/studies.md). In a dictionary, a `model` may be a COBRApy or
        ReFramed model, and the `table` of a dataset or of the prior may be a DataFrame.

    Returns
    -------
    Study
        It has its own copy of everything, so later changes to those objects do not reach it.

    Examples
    --------
    >>> list(etcflow.load_study("demo").observations["dataset"].unique())
    ['aerobic', 'anaerobic', 'chemostat']
    >>> rates = pd.DataFrame({"temperature": [20, 30, 40], "growth": [0.1, 0.2, 0.15]})
    >>> mine = {"table": rates, "medium": {"glucose": 3}, "sd": 0.02}
    >>> len(etcflow.load_study({"extends": "demo", "datasets": {"mine": mine}}).datasets)
    4
    """
    if not isinstance(study, Study | str | Path | Mapping):
        raise EtcflowError(
            f"a study is a name, a path or a dictionary, not a {type(study).__name__}: new_study "
            "makes one from a model and a table"
        )
    return study if isinstance(study, Study) else catalog.load_study(study)


def new_study(
    model: str | Path | Any,
    growth: new.TableSource,
    *,
    into: str | Path | None = None,
    medium: Mapping[str, float] | str = "",
    byproducts: Sequence[str] = (),
    start: Literal["minimal", "saved"] = "minimal",
    celsius: float | None = None,
    uptake: Literal["predicted", "imposed"] = "predicted",
    where: Mapping[str, object] | None = None,
    ignore: Sequence[str] = (),
    strains: Sequence[object] = (),
    strain_column: str | None = None,
    genes: Mapping[Any, str | Sequence[str]] | None = None,
    knockouts: Mapping[Any, str | Sequence[str]] | None = None,
    enzymes: new.TableSource | Sequence[new.TableSource] = (),
    best_celsius: float | None = None,
    pool_metabolite: str | None = None,
    growth_reaction: str | None = None,
) -> Study:
    """Make a study from a model and a table of growth rates, as `NewStudy` does.

    It prints what it had to decide. Call `check` next, to see the experiment that results.

    Parameters
    ----------
    model
        An enzyme-constrained model: the path of its file, or a COBRApy or ReFramed model.
    growth
        Temperatures and growth rates (docs/inputs.md): a path or a DataFrame. A column `sd` gives
        their noise. Rows may also have carbon sources, dilution rates and exchange rates.
    into
        A folder for `study.toml` and `prior.csv`, and for a copy of a model or growth table that
        is not a file. By default nothing is written.
    medium
        Uptake limits in mmol/gDW/h, as `{"glucose": 10, "oxygen": 0}`. The rest is the model's.
    byproducts
        What the cells secrete though it was not measured, as `["ethanol"]`.
    start
        `"minimal"` makes the model's medium minimal and holds other by-products small. `"saved"`
        leaves both as the model has them.
    celsius
        The temperature of the cultures, if the table has none.
    uptake
        Whether a measured uptake of the carbon source is `"predicted"`, or `"imposed"` as a limit.
    where
        One of the table's experiments, as `{"strain": "WT"}`.
    ignore
        Columns of the table that may differ between replicates.
    strains, strain_column
        The strains to compare, the reference first, and the column that names them. By default,
        all those in a column `strain`, or one for each column of rates (docs/strains.md).
    genes, knockouts
        Each strain's altered and missing genes, as `{"evolved": ["ERG1"]}`.
    enzymes
        One or more tables of Tm, Topt, T90 or length, or `"meltome"`. The first has priority.
    best_celsius
        The best growth temperature, which places the default priors. By default it is estimated
        from the whole curve.
    pool_metabolite, growth_reaction
        Their ids, for a model that leaves either in doubt.

    Returns
    -------
    Study
        Its batch cultures are the dataset `growth`, and any chemostats are `chemostat`. With
        several strains, each has a dataset of its own name.

    Examples
    --------
    >>> rates = pd.DataFrame({"°C": [15, 25, 33, 41], "growth": [0.1, 0.2, 0.25, 0.1]})
    >>> study = etcflow.new_study("model.json", rates, medium={"oxygen": 0})
    The cells cannot respire, so they may secrete ethanol, glycerol.
    ...
    >>> study.observations["observed"].tolist()
    [0.1, 0.2, 0.25, 0.1]
    """
    tables = [enzymes] if isinstance(enzymes, str | Path | pd.DataFrame) else enzymes
    labels = {column: str(label) for column, label in (where or {}).items()}
    altered, missing = (
        {str(strain): names(own) for strain, own in (given or {}).items()}
        for given in (genes, knockouts)
    )
    compared = names(strains) if isinstance(strains, str) else tuple(map(str, strains))
    made = new.new_study(
        model,
        growth,
        into,
        medium,
        tables,
        best_celsius,
        pool_metabolite,
        growth_reaction,
        labels,
        names(ignore),
        names(byproducts),
        celsius,
        uptake,
        start,
        StrainOptions(compared, strain_column, altered, missing),
    )
    for note in made.notes:
        print(note)
    return catalog.load_study(made.file)


def names(given: str | Sequence[str]) -> tuple[str, ...]:
    """One name, or several."""
    return (given,) if isinstance(given, str) else tuple(given)


@dataclass(frozen=True, repr=False)
class Checks:
    """What `check` found. It shows as the text that `CheckStudy` prints.

    Attributes
    ----------
    description
        Each experiment as the model will simulate it, and what had to be assumed.
    findings
        The problems, errors first. Each has a `place`, a `message`, and whether it is an `error`.

    Examples
    --------
    >>> [finding.message for finding in etcflow.check("demo").findings if finding.error]
    []
    """

    description: str
    findings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        """Whether the study can be fitted. Warnings do not prevent that."""
        return not any(finding.error for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        verdict = "No errors: the study can be fitted." if self else "The study cannot be fitted."
        return "\n".join([self.description, *map(str, self.findings), verdict])


def check(study: StudySource) -> Checks:
    """Say what experiment a study describes, and what would go wrong in fitting it.

    Parameters
    ----------
    study
        A study, or anything that `load_study` takes.

    Returns
    -------
    Checks
        Read it before a fit: the model's own medium is often not the experiment's.

    Examples
    --------
    >>> etcflow.check("demo")
    Study demo: 32 enzymes, ...
    No errors: the study can be fitted.
    """
    study = load_study(study)
    return Checks(describe_study(study), tuple(check_study(study)))
