"""The report on several runs together."""

from collections.abc import Sequence

import pandas as pd

from etcmodel.report.agreement import agreement_answers, agreement_blocks
from etcmodel.report.cautions import claim_cautions, study_cautions
from etcmodel.report.convergence import convergence_plot, toy_plot
from etcmodel.report.fit import curves, misfit_rows
from etcmodel.report.ordination import dendrogram, pca_plot
from etcmodel.report.page import Answer, Block, Caution, Report, ReportSection, ReportTable
from etcmodel.report.provenance import EVERY_ROW, health_section, provenance_section
from etcmodel.report.run import ModelAnalyses
from etcmodel.report.run_view import RunView
from etcmodel.report.variability import fva_blocks

# Runs that differ in these are not scored alike.
UNLIKE = {"datasets": "fit different datasets", "formulation": "use different formulations"}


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


def comparison_answers(runs: Sequence[RunView], agreement: pd.DataFrame) -> list[Answer]:
    """How well the runs fit, and whether they agree."""
    if runs[0].study:
        values, form = [run.misfit["rms_sigmas"].max() for run in runs], "{:.1f} σ"
        about = "The RMS misfit of each run's median, in its worst observable."
    else:
        values, form = [run.scores["r2"].median() for run in runs], "R² {:.3f}"
        about = "The median of each run."
    span = " to ".join(dict.fromkeys(map(form.format, (min(values), max(values)))))
    return [Answer("How good are the fits?", span, about), *agreement_answers(agreement)]


def comparison_report(
    runs: Sequence[RunView],
    agreement: pd.DataFrame,
    pca: pd.DataFrame,
    clusters: pd.DataFrame,
    model: ModelAnalyses | None,
) -> Report:
    fit: list[Block] = [runs_table(runs)]
    if model:
        misfits = pd.concat({run.label: misfit_rows(run.misfit) for run in runs}, names=["Run"])
        fit.insert(
            0, ReportTable(misfits.droplevel(1), "The misfit of each median.", limit=EVERY_ROW)
        )
        fit += curves(model.fit, [run.study for run in runs if run.study], "median and spread")
    else:
        fit.append(toy_plot({"": {run.label: run for run in runs}}))
    selected = sum(len(run.selection.ids) for run in runs)
    sections = [
        ReportSection("Fit", fit),
        ReportSection("Agreement", agreement_blocks(runs, agreement)),
        ReportSection("Convergence", [convergence_plot(runs)]),
        ReportSection("Parameter space", [pca_plot(pca), dendrogram(clusters, selected)]),
    ]
    if model:
        sections += [ReportSection("Flux variability", fva_blocks(model.fva)), health_section(runs)]
    summary = [*claim_cautions(runs), *comparison_answers(runs, agreement)]
    summary += [*differences(runs), *study_cautions(runs)]
    subtitle = ", ".join(run.label for run in runs)
    return Report(
        f"{len(runs)} runs compared", [*sections, provenance_section(runs)], subtitle, summary
    )
