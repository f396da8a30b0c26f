"""Reports on runs, from the tables of their analyses."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import pandas as pd

from catalog.results.analyses import assess, observations_of, selection, stack
from catalog.runs.base import BaseRun
from catalog.runs.manifest import TOY, Manifest
from catalog.runs.run import Run, open_run
from catalog.sources import credits
from catalog.storage.ownership import MANIFEST
from etcmodel.analysis.answers import Answers
from etcmodel.analysis.fit import PARTICLES
from etcmodel.analysis.fva import FRACTION
from etcmodel.report import enzymes
from etcmodel.report.agreement import agreement_table
from etcmodel.report.exchanges import carbon_answer, exchange_section
from etcmodel.report.page import Caution, Report
from etcmodel.report.run import ModelAnalyses, run_report
from etcmodel.report.run_view import Commands, RunView
from etcmodel.report.strains import strain_answers, strain_sections
from etcmodel.report.variability import Intervals
from etcmodel.study import Study
from solvers.errors import EtcflowError

MOST_REPLICATES = 3
PARTICLE_TABLES = ("pca.parquet", "clusters.parquet")
AnyRun = TypeVar("AnyRun", bound=BaseRun)
CommandWriter = Callable[[AnyRun, Sequence[AnyRun]], Commands]  # of a run and those beside it


def views(
    runs: Mapping[str, AnyRun], commands: CommandWriter[AnyRun] | None = None
) -> list[RunView]:
    """The runs as reports take them."""
    studies: dict[str, Study | None] = {}  # replicates share theirs
    found = []
    for label, run in runs.items():
        settings, inputs = asdict(run.settings), run.inputs
        settings |= settings.pop("options")
        settings["datasets"] = ",".join(run.observations["dataset"].unique())
        key = repr((inputs, settings["datasets"], settings["permute_prior"]))
        if key not in studies:
            studies[key] = None if run.settings.study == TOY else run.study()
        chosen, (claims, misfit) = selection(run), assess(run)
        others = [other for other in runs.values() if other is not run]
        view = RunView(
            label=label,
            settings=settings,
            study=studies[key],
            prior=run.prior,
            history=run.history,
            claims=claims,
            observations=observations_of(run),
            misfit=misfit,
            scores=run.scores,
            population=run.particles,
            selection=chosen,
            sample=run.take(chosen.sample(PARTICLES)),
            warnings=run.warnings,
            versions=run.versions,
            inputs=inputs,
            credits=credits(set(inputs.values())),
            commands=commands(run, others) if commands else Commands(),
        )
        found.append(view)
    return found


def replicates(run: Run) -> dict[str, Run]:
    """Neighbouring folders with the same run under another seed, and taken as far."""
    found: dict[int, Run] = {}
    for path in sorted(run.folder.parent.glob(f"*/{MANIFEST}")):
        with suppress(EtcflowError, OSError):  # a neighbour's troubles are not this run's
            manifest = Manifest.read(path.parent)
            if manifest.is_replicate_of(run.manifest) and len(found) < MOST_REPLICATES:
                other = open_run(path.parent)
                selection(other)  # raises if it is damaged or has no particles
                if other.generation == run.generation or (other.ended and run.ended):
                    found.setdefault(other.settings.seed, other)
    return {other.folder.name: other for other in found.values()}


def report_on_run(
    folder: Path, fva_file: str, fraction: float, commands: CommandWriter[Run] | None = None
) -> Report:
    """The report on a stored run, which also draws on any replicates beside its folder."""
    run = open_run(folder)
    runs = views({run.name: run} | replicates(run), commands)
    return report_of(runs, run.table, fva_file, fraction)


def report_of(
    runs: Sequence[RunView],
    table: Callable[[str], pd.DataFrame],
    fva_file: str = "fva.parquet",
    fraction: float = FRACTION,
) -> Report:
    """The report on the first of `runs`, whose analyses `table` gives by name."""

    def labelled(file: str) -> pd.DataFrame:
        return stack({runs[0].label: table(file.removesuffix(".parquet"))})

    pca, clusters = map(labelled, PARTICLE_TABLES)
    model = None
    if runs[0].study:
        answers = Answers.read(table)
        exchanges = answers.exchanges
        doubts = map(Caution, exchanges.attrs["cautions"])
        strains = answers.strain_differences, answers.strain_shifts, answers.strain_causes
        model = ModelAnalyses(
            labelled("fit.parquet"),
            Intervals(labelled(fva_file), fraction, fva_file),
            answers=[
                *strain_answers(*strains),
                *enzymes.headlines(answers),
                carbon_answer(exchanges),
                *doubts,
            ],
            sections=[
                *strain_sections(*strains),
                exchange_section(exchanges),
                *enzymes.sections(answers, runs[0].commands),
            ],
        )
    return run_report(runs, agreement_table(runs), pca, clusters, model)
