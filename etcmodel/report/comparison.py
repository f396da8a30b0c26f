"""The report on several runs together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.report.agreement import agreement_answers, agreement_blocks
from etcmodel.report.cautions import claim_cautions, study_cautions
from etcmodel.report.convergence import convergence_plot, toy_plot
from etcmodel.report.fit import curves, misfit_rows
from etcmodel.report.methods import CONTROL_SENTENCE, methods_section, variability_sentence
from etcmodel.report.ordination import dendrogram, pca_plot
from etcmodel.report.page import Answer, Block, Caution, Report, ReportSection, ReportTable
from etcmodel.report.provenance import EVERY_ROW, health_section, provenance_section
from etcmodel.report.run import ModelAnalyses
from etcmodel.report.run_view import RunView
from etcmodel.report.species import GrowthComparison, growth_answers, growth_sections
from etcmodel.report.variability import fva_blocks

# Runs that differ in these are not scored alike.
UNLIKE = {"datasets": "fit different datasets", "formulation": "use different formulations"}
MATCHING_SENTENCE = (
    "Steps were matched between runs by the first of these that they shared: the reaction's id "
    "and name, orthologs if given, a database id, an EC number, gene symbols, the metabolites "
    "or the name."
)


class SharedParameters(NamedTuple):
    """The analyses that take runs with the same parameters."""

    agreement: pd.DataFrame
    pca: pd.DataFrame
    clusters: pd.DataFrame
    model: ModelAnalyses | None


def runs_table(runs: Sequence[RunView]) -> ReportTable:
    rows = [
        {
            "Run": run.label,
            "Method": run.settings["method"],
            "Seed": str(run.settings["seed"]),
            "Evaluations": run.evaluations,
            "Best R²": round(run.scores["r2"].max(), 3),
            "Median R²": round(run.scores["r2"].median(), 3),
            "Fitted": len(run.selection.ids),
            "Chosen as": run.selection.rule,
        }
        for run in runs
    ]
    return ReportTable(pd.DataFrame(rows), "R² is that of the final population.", limit=EVERY_ROW)


def differences(runs: Sequence[RunView]) -> list[Block]:
    texts = []
    for option, words in UNLIKE.items():
        by_value: dict[str, list[str]] = {}
        for run in runs:
            by_value.setdefault(run.settings[option], []).append(run.label)
        if len(by_value) > 1:
            listing = "; ".join(f"{value} in {', '.join(of)}" for value, of in by_value.items())
            texts.append(f"These runs {words}, so their R² cannot be compared: {listing}.")
    files = {name for run in runs for name in run.inputs}
    if changed := sorted(name for name in files if len({r.inputs.get(name) for r in runs}) > 1):
        texts.append(f"These runs were made from different files: {', '.join(changed)}.")
    return [Caution(text) for text in texts]


def _quality(runs: Sequence[RunView]) -> Answer:
    if runs[0].study:
        values, form = [run.misfit["rms_sigmas"].max() for run in runs], "{:.1f} σ"
        about = "The RMS misfit of each run's median, in its worst observable."
    else:
        values, form = [run.scores["r2"].median() for run in runs], "R² {:.3f}"
        about = "The median of each run."
    span = " to ".join(dict.fromkeys(map(form.format, (min(values), max(values)))))
    return Answer("How good are the fits?", span, about)


def comparison_answers(
    claims: Mapping[str, Claims], growth: GrowthComparison | None, agreement: pd.DataFrame | None
) -> list[Answer]:
    """Whether the runs agree, if they have the same parameters, and how their growth differs."""
    answers = [] if agreement is None else agreement_answers(agreement)
    return answers + (growth_answers(growth, claims) if growth else [])


def _fit_section(runs: Sequence[RunView], model: ModelAnalyses | None) -> ReportSection:
    studies, fit = [run.study for run in runs if run.study], list[Block]([runs_table(runs)])
    if not studies:
        return ReportSection("Fit", [*fit, toy_plot({"": {run.label: run for run in runs}})])
    misfits = pd.concat({run.label: misfit_rows(run.misfit) for run in runs}, names=["Run"])
    table = ReportTable(misfits.droplevel(1), "The misfit of each median.", limit=EVERY_ROW)
    plots = curves(model.fit, studies, "median and spread") if model else []
    return ReportSection("Fit", [table, *fit, *plots])


def comparison_report(
    runs: Sequence[RunView], growth: GrowthComparison | None, shared: SharedParameters | None
) -> Report:
    model = shared.model if shared else None
    sections = [_fit_section(runs, model), *(growth_sections(runs, growth) if growth else ())]
    claims = {run.label: run.claims for run in runs}
    answers = comparison_answers(claims, growth, shared.agreement if shared else None)
    summary = [*claim_cautions(runs), _quality(runs), *answers]
    analyses = [CONTROL_SENTENCE, MATCHING_SENTENCE]
    if shared:
        selected = sum(len(run.selection.ids) for run in runs)
        space = [pca_plot(shared.pca), dendrogram(shared.clusters, selected)]
        sections += [
            ReportSection("Agreement", agreement_blocks(runs, shared.agreement)),
            ReportSection("Convergence", [convergence_plot(runs)]),
            ReportSection("Parameter space", space),
        ]
        summary += differences(runs)
    if model:
        sections.append(ReportSection("Flux variability", fva_blocks(model.fva)))
        analyses.append(variability_sentence(model.fva.fraction))
    ending = [provenance_section(runs)]
    if growth:
        ending = [health_section(runs), *ending, methods_section(runs, analyses)]
    title, subtitle = f"{len(runs)} runs compared", ", ".join(claims)
    return Report(title, [*sections, *ending], subtitle, [*summary, *study_cautions(runs)])
