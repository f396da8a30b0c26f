"""Reports on stored runs, from the tables that their analyses wrote."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from catalog.analyses import assess, observations_of, open_runs, selection, stacked
from catalog.enzyme_answers import read_answers
from catalog.runs.checkpoints import MANIFEST
from catalog.runs.manifest import TOY, Manifest
from catalog.runs.run import Run, open_run
from catalog.storage.files import read_parquet
from etcmodel.analysis.fit import PARTICLES
from etcmodel.analysis.fva import summarise
from etcmodel.report import enzymes
from etcmodel.report.agreement import agreement_table
from etcmodel.report.comparison import comparison_report
from etcmodel.report.exchanges import carbon_answer, exchange_section
from etcmodel.report.page import Caution, Report
from etcmodel.report.run import ModelAnalyses, run_report
from etcmodel.report.run_view import Commands, RunView
from etcmodel.report.variability import Intervals
from etcmodel.study import Study
from solvers.errors import EtcflowError

MOST_REPLICATES = 3
PARTICLE_TABLES = ("pca.parquet", "clusters.parquet")
CommandWriter = Callable[[Run, Sequence[Run]], Commands]  # of a run, and those compared with it


def views(runs: Mapping[str, Run], commands: CommandWriter | None = None) -> list[RunView]:
    """The runs as reports take them."""
    studies: dict[str, Study | None] = {}  # replicates share theirs
    found = []
    for label, run in runs.items():
        settings, inputs = asdict(run.settings), run.manifest.inputs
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


def _model(folders: Sequence[Path], fva_file: str, fraction: float) -> ModelAnalyses:
    fva = Intervals(stacked(folders, fva_file), fraction, fva_file)
    return ModelAnalyses(stacked(folders, "fit.parquet"), fva)


def report_on_run(
    folder: Path, fva_file: str, fraction: float, commands: CommandWriter | None = None
) -> Report:
    run = open_run(folder)
    runs = views({folder.name: run} | replicates(run), commands)
    pca, clusters = (stacked([folder], file) for file in PARTICLE_TABLES)
    model = None
    if runs[0].study:
        answers = read_answers(run)
        exchanges = answers.exchanges
        doubts = map(Caution, exchanges.attrs["cautions"])
        model = replace(
            _model([folder], fva_file, fraction),
            answers=[*enzymes.headlines(answers), carbon_answer(exchanges), *doubts],
            sections=[
                exchange_section(exchanges),
                *enzymes.sections(answers, runs[0].commands.rescue),
            ],
        )
    return run_report(runs, agreement_table(runs), pca, clusters, model)


def report_on_runs(
    folders: Sequence[Path],
    joint: Path,
    fva_file: str,
    fraction: float,
    commands: CommandWriter | None = None,
) -> tuple[Report, list[pd.DataFrame]]:
    """Also the tables that only the report holds so far: agreement, FVA and its summary."""
    runs = views(open_runs(folders), commands)
    pca, clusters = (read_parquet(joint / file) for file in PARTICLE_TABLES)
    model = _model(folders, fva_file, fraction) if runs[0].study else None
    agreement = agreement_table(runs)
    fva = [model.fva.table, summarise(model.fva.table)] if model else []
    return comparison_report(runs, agreement, pca, clusters, model), [agreement, *fva]
