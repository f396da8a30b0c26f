"""The figures of Pettersen and Almaas 2023, under their own numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etcmodel.analysis import paper
from etcmodel.analysis.fva import summarise
from etcmodel.inference.toy import OPTIMA
from etcmodel.report import style
from etcmodel.report.cautions import synthetic_cautions
from etcmodel.report.comparison import runs_table
from etcmodel.report.convergence import (
    CAPTION,
    convergence_panels,
    draw_convergence,
    replicates,
    toy_plot,
)
from etcmodel.report.ordination import dendrogram, draw_fitted, draw_search, pca_panels
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.report.provenance import health_section, provenance_section
from etcmodel.report.run_view import RunView
from etcmodel.report.variability import fva_plots

NEAR = 0.15  # to an optimum of the toy problem: the dotted rings of Figure 3
DEPARTURES = [
    ("Solver failures", "Scored as zero", "Retried, then counted and left out of the population"),
    ("Chemostat series", "Stops at the first failed temperature", "Solves every temperature"),
    (
        "Chemostat problem",
        "Three stages, with glucose capped at exactly its minimum",
        "Ordered objectives with tolerances, unless --formulation three-stage",
    ),
    ("CO2", "The CO2 exchange, which the optimum leaves open", "CO2 plus bicarbonate, in yeast"),
    ("Draws with Tm ≤ Topt", "Kept after ten tries", "Always redrawn"),
    ("Permuted priors", "Left as they were", "Each enzyme takes another's means and deviations"),
    ("Crowding distance", "Equation 6 is printed without its square", "Sum of squares"),
    (
        "Model solved",
        "The whole network in ReFramed, on Gurobi",
        "An exact reduction on HiGHS, unless --engine reframed --solver gurobi",
    ),
    ("FVA", "Batch datasets only", "The chemostat too"),
    ("Too few particles above the threshold", "Did not arise", "The best 20 are used"),
    ("Dendrogram", "Every particle above the threshold", "A random 2,000 of them at most"),
    (
        "Random numbers",
        "Their own",
        "Other seeds, so runs agree in kind, not point for point",
    ),
]


@dataclass(frozen=True, eq=False)
class Results:
    """What the paper's experiments gave. `pca` and `fva` are by the keys of ORDINATIONS."""

    runs: Mapping[str, RunView]
    pca: Mapping[str, pd.DataFrame]
    fva: Mapping[str, pd.DataFrame]
    clusters: pd.DataFrame
    benchmark: pd.DataFrame

    def of(self, *experiments: paper.PaperExperiment) -> dict[str, list[RunView]]:
        return {e.title: [self.runs[name] for name in e.runs] for e in experiments}


def _numbered(number: str, plot: Plot, subject: str = "") -> Plot:
    caption = f"Figure {number}. {subject} {plot.caption}"
    return replace(plot, name=f"figure-{number}", caption=caption)


def _figure_1(results: Results) -> Plot:
    figure, panels = style.panels(4, 2, (5.2, 3.4))
    for k, experiment in enumerate(paper.PRIORS[:2]):
        (runs,) = results.of(experiment).values()
        histories = replicates(run.history for run in runs)
        draw_convergence(panels[k], histories, f"{'AB'[k]}  {experiment.title}", "generation")
        title = f"{'CD'[k]}  {experiment.title}"
        draw_search(panels[2 + k], results.pca["priors"], replicates(experiment.runs), title)
    panels[3].sharex(panels[2])
    panels[3].sharey(panels[2])
    panels[2].update_datalim(panels[3].dataLim.corners())
    panels[2].autoscale_view()
    style.legend(figure)
    caption = f"A and B: {CAPTION} C and D: one ordination of all eight runs' particles."
    return _numbered("1", Plot("", figure, caption), "SMC-ABC by prior and seed.")


def _figure_4(results: Results) -> Plot:
    figure, (left, right) = style.panels(2, size=(5.2, 3.8))
    (runs,) = results.of(paper.PREFERRED).values()
    draw_convergence(left, {run.label: run.history for run in runs}, "A", "generation")
    draw_fitted(right, results.pca["evolution"], "B")
    style.legend(figure)
    caption = f"A: {CAPTION} B: principal components of the fitted particles."
    return _numbered("4", Plot("", figure, caption), f"CrowdingDE with {paper.PREFERRED.title}.")


def _variability(fva: pd.DataFrame, numbers: Sequence[str]) -> list[Block]:
    """The first datasets take the paper's numbers. It has no figure for the others."""
    plots = fva_plots(summarise(fva), f"figure-{numbers[0]}")
    numbered = [_numbered(n, plot, "FVA in") for n, plot in zip(numbers, plots, strict=False)]
    extra = [replace(p, caption=f"Not in the paper. FVA in {p.caption}") for p in plots]
    return [*numbered, *extra[len(numbers) :]]


def _toy_table(groups: Mapping[str, Sequence[RunView]]) -> ReportTable:
    rows = []
    for method, runs in groups.items():
        for run in runs:
            points = run.population.to_numpy()
            near = (np.linalg.norm(points[:, None] - OPTIMA, axis=2) < NEAR).sum(axis=0)
            width = np.ptp(points, axis=0).max()
            rows.append((method, run.settings["seed"], run.scores["r2"].max(), width, *near))
    columns = ["Method", "Seed", "Best R²", "Width of the population", "At (1, 1)", "At (−1, −1)"]
    return ReportTable(
        pd.DataFrame(rows, columns=columns), "The last columns count particles in a ring."
    )


def _benchmark_table(benchmark: pd.DataFrame) -> ReportTable:
    seconds = benchmark["cpu_seconds"]
    table = {
        "Engine": benchmark["engine"],
        "CPU seconds a particle": seconds,
        "CPU hours a run": seconds * paper.PAPER_EVALUATIONS / 3600,
        "Times as fast": (seconds.iloc[0] / seconds).round(1),
    }
    caption = (
        f"Table 1. Every dataset on HiGHS, on this machine, over "
        f"{benchmark['particles'].iloc[0]} draws from the prior. “reframed” is the paper's "
        "engine. On other machines, the paper gives 17,000 CPU hours for a run with COBRApy, and "
        "finds ReFramed 8.5 times as fast."
    )
    return ReportTable(pd.DataFrame(table), caption, "benchmark.parquet")


def paper_report(results: Results, scale: float, resized: bool) -> Report:
    runs = [results.runs[name] for experiment in paper.EXPERIMENTS for name in experiment.runs]
    priors, batch = results.of(*paper.PRIORS), results.of(paper.NO_CHEMOSTAT)
    toys, sweep = results.of(*paper.TOYS), results.of(*paper.SWEEP.values())
    without = "SMC-ABC without the chemostat."
    selected = sum(len(results.runs[name].selection.ids) for name in paper.PREFERRED.runs)

    def ordination(key: str, *experiments: paper.PaperExperiment) -> Plot:
        return pca_panels(results.pca[key], {e.title: list(e.runs) for e in experiments})

    stability: list[Block] = [
        _figure_1(results),
        *_variability(results.fva["priors"], ("2", "S6")),
        _numbered("S1", convergence_panels(priors, 2), "SMC-ABC under every prior."),
        _numbered("S2", ordination("priors", *paper.PRIORS), "SMC-ABC under every prior."),
    ]
    no_chemostat: list[Block] = [
        _numbered("S4", convergence_panels(batch, 1), without),
        _numbered("S5", ordination("batch", paper.NO_CHEMOSTAT), without),
        *_variability(results.fva["batch"], ("S7", "S8")),
    ]
    toy = toy_plot({title: replicates(group) for title, group in toys.items()})
    evolution: list[Block] = [
        _figure_4(results),
        *_variability(results.fva["evolution"], ("5", "S11")),
        _numbered("S9", convergence_panels(sweep, 3), "CrowdingDE at every F and CR."),
        _numbered("S10", dendrogram(results.clusters, selected)),
    ]
    departures = pd.DataFrame(DEPARTURES, columns=["Subject", "The paper and its code", "Here"])
    sections = [
        ReportSection("Speed", [_benchmark_table(results.benchmark)]),
        ReportSection("Stability of SMC-ABC", stability),
        ReportSection("Without the chemostat", no_chemostat),
        ReportSection("The toy problem", [_numbered("3", toy), _toy_table(toys)]),
        ReportSection("CrowdingDE", evolution),
        ReportSection(
            "Departures", [departures, "The paper's text does not describe its Figure S3."]
        ),
        ReportSection("Runs", [runs_table(runs)]),
        health_section(runs),
        provenance_section(runs),
    ]
    assert runs[0].study
    subtitle = f"The experiments of Sci Rep 13:6079, on the study {runs[0].study.name}"
    summary = _summary(runs, scale)
    if resized:
        summary.append(Caution("These runs do not have the paper's population and children."))
    return Report("Pettersen and Almaas 2023, again", sections, subtitle, summary)


def _summary(runs: Sequence[RunView], scale: float) -> list[Block]:
    blocks: list[Block] = []
    for title, method in (("SMC-ABC", paper.SMC), ("CrowdingDE", paper.DE)):
        best = [run.history["best"].max() for run in runs if run.settings["method"] == method]
        answer = f"R² {min(best):.3f} to {max(best):.3f}"
        blocks.append(
            Answer(
                f"How well does {title} fit?",
                answer,
                f"For the best particles of {len(best)} runs.",
            )
        )
    if scale < 1:
        blocks.append(Caution(f"These runs have {100 * scale:.3g}% of the paper's generations."))
    if short := sum(run.selection.below_threshold for run in runs):
        blocks.append(
            Caution(
                f"In {short} of {len(runs)} runs too few particles pass the paper's R² threshold, "
                "so their best ones count as fitted: see “Runs”."
            )
        )
    return [*blocks, *synthetic_cautions(runs)]
