"""The report on one run."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from etcmodel.report.convergence import convergence_plot, toy_plot
from etcmodel.report.fit import against_measured, curves, score_table
from etcmodel.report.ordination import dendrogram, pca_plot
from etcmodel.report.page import Answer, Block, Command, Report, Section
from etcmodel.report.provenance import (
    cautions,
    command,
    experiment_section,
    health_section,
    provenance_section,
)
from etcmodel.report.run_view import RunView
from etcmodel.report.variability import Intervals, fva_blocks


@dataclass(frozen=True, eq=False)
class ModelAnalyses:
    """The analyses that need a metabolic model, which the toy problem lacks."""

    fit: pd.DataFrame
    fva: Intervals
    answers: Sequence[Answer] = ()
    sections: Sequence[Section] = ()


def run_report(
    run: RunView, pca: pd.DataFrame, clusters: pd.DataFrame, model: ModelAnalyses | None
) -> Report:
    r2 = run.scores["r2"]
    quality = Answer(
        "How good is the fit?",
        f"R² {r2.max():.3f}",
        f"for the best particle; the median of {len(r2):,} is {r2.median():.3f}",
    )
    seeds = Answer("Do the seeds agree?", "Not tested", "This is one seed: see how to add another")
    how: list[Block] = [
        "One run cannot show that. Run another seed, and compare the two:",
        Command(command(run, seed=run.settings["seed"] + 1, run_dir=run.folder + "-again")),
    ]
    agreement = Section("Seed agreement", how)
    chosen = f"“Fitted particles” are {run.selection.description}."
    search = [
        Section("Convergence", [convergence_plot([run])]),
        Section("Parameter space", [pca_plot(pca), dendrogram(clusters, len(run.selection.ids))]),
    ]
    if model is None or run.study is None:
        title, answers = "The toy problem", []
        sections = [Section("Fit", [toy_plot({"": {"particle": run}}), chosen]), agreement, *search]
    else:
        title, answers = f"Thermal parameters: {run.study.name}", list(model.answers)
        fit: list[Block] = [
            *curves(model.fit, {run.label: run.study}),
            f"A particle is one value for every parameter. {chosen}",
            score_table(run.scores, model.fit, run.study),
            against_measured(model.fit, run.study),
        ]
        sections = [
            Section("Fit", fit),
            agreement,
            *model.sections,
            *search,
            Section("Flux variability", fva_blocks(model.fva)),
            experiment_section(run.study, run.warnings),
            health_section([run]),
        ]
    subtitle = (
        f"{run.settings['method']}, seed {run.settings['seed']}: {run.generations:,} generations, "
        f"{run.evaluations:,} particles evaluated"
    )
    summary = [quality, seeds, *answers, *cautions([run])]
    return Report(title, [*sections, provenance_section([run])], subtitle, summary)
