"""The report on one run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from etcmodel.analysis.intervals import interval
from etcmodel.inference.choice import METHODS
from etcmodel.report.agreement import agreement_answer, agreement_blocks
from etcmodel.report.cautions import cautions
from etcmodel.report.convergence import convergence_plot, toy_plot
from etcmodel.report.fit import against_measured, curves, score_table
from etcmodel.report.ordination import dendrogram, pca_plot
from etcmodel.report.page import Answer, Block, Command, Report, Section
from etcmodel.report.provenance import (
    command,
    experiment_section,
    health_section,
    provenance_section,
)
from etcmodel.report.run_view import RunView
from etcmodel.report.variability import Intervals, fva_blocks

SPREAD = {
    True: "They are an approximate posterior, exact only if the model were linear.",
    False: "This method finds good fits, and their spread is no measure of uncertainty.",
}


@dataclass(frozen=True, eq=False)
class ModelAnalyses:
    """The analyses that need a metabolic model, which the toy problem lacks."""

    fit: pd.DataFrame
    fva: Intervals
    answers: Sequence[Answer] = ()
    sections: Sequence[Section] = ()


def run_report(
    runs: Sequence[RunView],
    agreement: pd.DataFrame,
    pca: pd.DataFrame,
    clusters: pd.DataFrame,
    model: ModelAnalyses | None,
) -> Report:
    """On the first of `runs`. The others are its replicates."""
    run = runs[0]
    r2 = run.scores["r2"]
    quality = Answer(
        "How good is the fit?",
        f"R² {r2.max():.3f}",
        f"For the best particle. The median of the final {len(r2):,} is {r2.median():.3f}.",
    )
    seeds = Section("Do the seeds agree?", _seed_blocks(runs, agreement))
    meaning = SPREAD[METHODS[run.settings["method"]].posterior]
    chosen = f"The fitted particles are {run.selection.description}. {meaning}"
    search = [
        Section("Convergence", [convergence_plot([run])]),
        Section("Parameter space", [pca_plot(pca), dendrogram(clusters, len(run.selection.ids))]),
    ]
    if model is None or run.study is None:
        title, answers = "The toy problem", []
        sections = [Section("Fit", [toy_plot({"": {"particle": run}}), chosen]), seeds, *search]
    else:
        title, answers = f"Thermal parameters: {run.study.name}", list(model.answers)
        fit: list[Block] = [
            *curves(model.fit, {run.label: run.study}),
            f"A particle is one value for every parameter. {chosen}",
            score_table(run.scores, model.fit, run.study),
            *_shared_parameters(run),
            against_measured(model.fit, run.study),
        ]
        sections = [
            Section("Fit", fit),
            seeds,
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
    summary = [quality, agreement_answer(agreement), *answers, *cautions([run])]
    return Report(title, [*sections, provenance_section([run])], subtitle, summary)


def _shared_parameters(run: RunView) -> list[str]:
    """A sentence on each parameter that acts on the whole cell, such as the saturation factor."""
    prior = run.prior
    shared = [k for k, enzyme in enumerate(prior.enzymes) if not enzyme and prior.sd[k] > 0]
    fitted = interval(run.sample[:, shared]).values()
    return [
        f"The fitted {prior.kinds[k]} is {median:.3g} ({low:.3g} to {high:.3g} in 90% of "
        f"particles), from a prior of {prior.mean[k]:.3g} ± {prior.sd[k]:.2g}."
        for k, low, median, high in zip(shared, *fitted, strict=True)
    ]


def _seed_blocks(runs: Sequence[RunView], agreement: pd.DataFrame) -> list[Block]:
    run, folders = runs[0], [run.folder for run in runs]
    blocks: list[Block]
    if len(runs) > 1:
        others = ", ".join(other.label for other in runs[1:])
        blocks = [
            f"The same run with another seed lay beside this one when this was written: {others}.",
            *agreement_blocks(runs, agreement),
            "To see their curves, particles and fluxes together:",
        ]
        lines = []
    else:
        seed = run.settings["seed"] + 1
        folders.append(f"{run.folder}-seed{seed}")
        blocks = ["One run cannot show that. Run another seed, and compare the two:"]
        lines = [command(run, seed=seed, run_dir=folders[1])]
    lines.append(f"luigi --module tasks CompareRuns --runs {shlex.quote(','.join(folders))}")
    return [*blocks, Command("\n".join(lines))]
