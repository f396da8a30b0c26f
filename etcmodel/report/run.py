"""The report on one run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etcmodel.analysis.datasets import fits_thermal
from etcmodel.analysis.intervals import Z_90, interval
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.parameters.strains import StrainBlock
from etcmodel.report.agreement import agreement_answers, agreement_blocks, one_seed_answer
from etcmodel.report.cautions import claim_cautions, study_cautions
from etcmodel.report.convergence import convergence_plot, toy_plot
from etcmodel.report.fit import curves, misfit_answer, misfit_blocks, residual_plot
from etcmodel.report.media import along_curves, media_sections
from etcmodel.report.methods import CONTROL_SENTENCE, methods_section, variability_sentence
from etcmodel.report.ordination import dendrogram, pca_plot
from etcmodel.report.page import Answer, Block, Caution, Command, Report, ReportSection
from etcmodel.report.provenance import (
    experiment_section,
    health_section,
    provenance_section,
)
from etcmodel.report.run_view import RunView
from etcmodel.report.variability import Intervals, fva_blocks
from etcmodel.study import Study


@dataclass(frozen=True, eq=False)
class ModelAnalyses:
    """The analyses that need a metabolic model, which the toy problem lacks."""

    fit: pd.DataFrame
    fva: Intervals
    answers: Sequence[Answer | Caution] = ()
    sections: Sequence[ReportSection] = ()


def run_report(
    runs: Sequence[RunView],
    agreement: pd.DataFrame,
    pca: pd.DataFrame,
    clusters: pd.DataFrame,
    model: ModelAnalyses | None,
) -> Report:
    """The report on the first of `runs`. The others are its replicates."""
    run = runs[0]
    r2, claims = run.scores["r2"], run.claims
    scored = f"The median R² of the final population is {r2.median():.3f}, the best {r2.max():.3f}."
    seeds = ReportSection("Do the seeds agree?", _seed_blocks(runs, agreement))
    chosen = f"The fitted particles are {run.selection.description}."
    if claims.posterior and claims.finished:
        chosen += (
            f" They are draws from the posterior: {run.chains}."
            if run.chains
            else " They are an approximate posterior, exact only if the model were linear."
        )
    search = [
        ReportSection("Convergence", [convergence_plot([run])]),
        ReportSection(
            "Parameter space", [pca_plot(pca), dendrogram(clusters, len(run.selection.ids))]
        ),
    ]
    if model is None or run.study is None:
        title, answers = "The toy problem", []
        quality = Answer("How good is the fit?", f"R² {r2.median():.3f}", scored)
        sections = [
            ReportSection("Fit", [toy_plot({"": {"particle": run}}), chosen]),
            seeds,
            *search,
        ]
    else:
        title, answers = f"{_subject(run.study)}: {run.study.name}", list(model.answers)
        quality = misfit_answer(run.misfit, claims)
        fit: list[Block] = [
            *curves(along_curves(model.fit), [run.study], claims.summary),
            f"A particle is one set of values for all the parameters. {chosen}",
            *misfit_blocks(run.misfit, model.fit),
            scored,
            *_shared_parameters(run),
            residual_plot(along_curves(model.fit), run.study),
        ]
        sections = [
            ReportSection("Fit", fit),
            *media_sections(model.fit, claims, run.commands.validate),
            seeds,
            *model.sections,
            *search,
            ReportSection("Flux variability", fva_blocks(model.fva)),
            experiment_section(run.study, run.warnings),
            health_section([run]),
        ]
    subtitle = (
        f"{run.settings['method']}, seed {run.settings['seed']}: {run.generations:,} generations, "
        f"{run.evaluations:,} particles evaluated"
    )
    stable = agreement_answers(agreement) or [one_seed_answer(run.claims, run.chains)]
    summary = [*claim_cautions([run]), quality, *stable, *answers, *study_cautions([run])]
    sections.append(provenance_section([run]))
    if model:
        analyses = CONTROL_SENTENCE, variability_sentence(model.fva.fraction)
        sections.append(methods_section([run], analyses))
    return Report(title, sections, subtitle, summary)


def _subject(study: Study) -> str:
    if not len(study.prior.where(LN_KCAT)):
        return "Thermal parameters"
    return "Thermal parameters and kcats" if fits_thermal(study) else "Turnover numbers"


def _shared_parameters(run: RunView) -> list[str]:
    """A sentence on each parameter that acts on the whole cell, such as the saturation factor."""
    prior = run.prior
    shared = [k for k, enzyme in enumerate(prior.enzymes) if not enzyme and prior.sd[k] > 0]
    if run.study:  # The section on strains has their parameters.
        own = (b for b in run.study.space.blocks if isinstance(b, StrainBlock))
        differences = {name for block in own for name in block.prior.names}
        shared = [k for k in shared if prior.names[k] not in differences]
    sentences = []
    for k, ends in zip(
        shared, np.transpose([*interval(run.sample[:, shared]).values()]), strict=True
    ):
        kind, before = prior.kinds[k], f"{prior.mean[k]:.3g} ± {prior.sd[k]:.2g}"
        if kind.startswith("ln factor"):  # A reader wants the factor, and not its logarithm.
            kind, ends = kind.removeprefix("ln "), np.exp(ends)
            low, middle, high = np.exp(prior.mean[k] + np.array([-Z_90, 0, Z_90]) * prior.sd[k])
            before = f"{middle:.3g} (90% interval: {low:.2g} to {high:.2g})"
        low, median, high = ends
        spread = f" ({run.claims.interval}: {low:.3g} to {high:.3g})" * run.claims.has_spread
        sentences.append(f"The fitted {kind} is {median:.3g}{spread}, from a prior of {before}.")
    return sentences


def _seed_blocks(runs: Sequence[RunView], agreement: pd.DataFrame) -> list[Block]:
    run, blocks = runs[0], list[Block]()
    if len(runs) > 1:
        others = ", ".join(other.label for other in runs[1:])
        blocks += [
            f"The same run with another seed lay beside this one when this was written: {others}.",
            *agreement_blocks(runs, agreement),
        ]
        advice = "To see their curves, particles and fluxes together:"
    else:
        blocks.append(one_seed_answer(run.claims, run.chains).detail)
        advice = "To test it, run another seed and compare the two:"
    return [*blocks, advice, Command(run.commands.compare)] if run.commands.compare else blocks
