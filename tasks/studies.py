"""Making a study, checking one, and downloading its data."""

import re
import shlex
from pathlib import Path

from solvers.errors import EtcflowError
from tasks.base import StudyTask, load_study
from tasks.parameters import Choice, CommaList, Location, Number, Text
from tasks.task import Task, say


def _check(name: str | Path, datasets: tuple[str, ...] = ()) -> None:
    """Print the experiments and the warnings. Errors fail the task."""
    from etcmodel.checks import describe_study, require_sound

    study = load_study(name, datasets)
    print(describe_study(study), flush=True)
    for warning in require_sound(study):
        print(warning)


def _pairs(option: str, text: str | None, expected: str) -> dict[str, str]:
    """The pairs of `strain=WT,medium=M9`. A comma that no other = follows is part of a label."""
    pairs = [part.partition("=") for part in re.split(r",(?=[^,]*=)", text or "") if part.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise EtcflowError(f"--{option} is {text!r}: expected {expected}")
    if len(found := {name.strip(): label.strip() for name, _, label in pairs}) < len(pairs):
        raise EtcflowError(f"--{option} is {text!r}: a name is repeated. Expected {expected}")
    return found


def _by_strain(option: str, text: str | None) -> dict[str, list[str]]:
    pairs = _pairs(option, text, "STRAIN=GENES, as in evolved=ERG1,ATP1")
    return {name: list(CommaList().normalize(genes)) for name, genes in pairs.items()}


class CheckStudy(Task):
    """Say what experiment a study describes, and what would go wrong in fitting it."""

    study = StudyTask.study
    datasets = StudyTask.datasets

    def work(self) -> None:
        _check(self.study, self.datasets)

    def summary(self) -> str:
        return "No errors: the study can be fitted."


class NewStudy(Task):
    """Write a study file and a prior table for a model and a table of growth rates."""

    model = Text(description="An enzyme-constrained model: MAT, SBML, YAML or JSON")
    growth = Text(description="A table of growth rates, with any carbon sources and exchange rates")
    into = Location(description="The folder for study.toml and prior.csv")
    medium = Text(
        default=None,
        description="Uptake limits in mmol/gDW/h, as glucose=10,oxygen=0 or as a table "
        "(default: the model's own, made minimal)",
    )
    byproducts = CommaList(default=(), description="Unmeasured products, as ethanol,acetate")
    start = Choice(
        choices=("minimal", "saved"),
        default="minimal",
        description="Whether the model's medium and secretions are made minimal, or stay as saved",
    )
    celsius = Number(
        least=-29, most=129, default=None, description="The temperature, if the table has none"
    )
    uptake = Choice(
        choices=("predicted", "imposed"),
        default="predicted",
        description="Whether a measured uptake of the carbon source is predicted, or is a limit",
    )
    where = Text(default=None, description="One of the table's experiments, as strain=WT,pH=7")
    ignore = CommaList(default=(), description="Columns that may differ between replicates, as a,b")
    strains = CommaList(
        default=(), description="The strains to compare, the reference first (default: all)"
    )
    strain_column = Text(default=None, description="The column that names them (default: strain)")
    genes = Text(default=None, description="Each strain's altered genes, as evolved=ERG1,ATP1")
    knockouts = Text(default=None, description="Each strain's missing genes, as mutant=PDA1")
    enzymes = CommaList(
        default=(),
        description="Tables of Tm, Topt, T90 or length, UniProt exports, FASTA or meltome, as a,b",
    )
    best_celsius = Number(
        least=-29,
        most=129,
        default=None,
        description="The best growth temperature (default: estimated from the whole curve)",
    )
    pool_metabolite = Text(default=None, description="The pool's id, if the model leaves a doubt")
    growth_reaction = Text(default=None, description="Growth's id, if the model leaves a doubt")

    @property
    def folder(self) -> Path:
        return self.into

    def work(self) -> None:
        # The files are the user's to edit, so they are not outputs that a rerun would renew.
        from catalog.study.new import new_study
        from catalog.study.new_strains import StrainOptions

        genes, knockouts = _by_strain("genes", self.genes), _by_strain("knockouts", self.knockouts)
        created = new_study(
            self.model,
            self.growth,
            self.into,
            self.medium or "",
            self.enzymes,
            self.best_celsius,
            self.pool_metabolite,
            self.growth_reaction,
            _pairs("where", self.where, "COLUMN=LABEL, as in strain=WT"),
            self.ignore,
            self.byproducts,
            self.celsius,
            self.uptake,
            self.start,
            StrainOptions(self.strains, self.strain_column, genes, knockouts),
        )
        print(f"Wrote {created.path} and prior.csv", *created.notes, sep="\n", flush=True)
        try:
            _check(created.path)
        except EtcflowError as error:
            advice = f"Repeat this with other options, such as --medium, or edit {created.path}"
            raise EtcflowError(f"{error}\n{advice}") from None

    def summary(self) -> str:
        study = shlex.quote(str(self.into / "study.toml"))
        command = f"luigi --module tasks RunInference --study {study}"
        return f"If that is your experiment, fit it:\n  {command}"


class FetchData(Task):
    """Download and verify public data, for a machine that will be offline."""

    study = Text(description="A study, a data folder (turnover, me, meltome, models), or all")

    def work(self) -> None:
        from catalog.sources import fetch
        from catalog.study.sources import public_files

        for folder, file in public_files(self.study):
            say(str(fetch(folder, file)))

    def summary(self) -> str:
        from catalog.sources import data_folder
        from catalog.study.sources import public_files

        if not (files := public_files(self.study)):
            return f"The study {self.study} needs no download."
        return (
            f"{len(files)} files are in {data_folder()}, with the right checksums. On another "
            "machine, set ETCFLOW_DATA to a copy of that folder."
        )
