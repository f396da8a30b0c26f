"""What a reader must know before believing anything else."""

from collections.abc import Sequence

from etcmodel.checks import protein_warning
from etcmodel.inference.choice import METHODS
from etcmodel.report.page import Block, Caution
from etcmodel.report.run_view import RunView


def cautions(runs: Sequence[RunView]) -> list[Block]:
    texts = []
    for run in runs:
        prefix = f"{run.label}: " if len(runs) > 1 else ""
        if run.study and (warning := protein_warning(run.study, run.sample)):
            texts.append(f"{prefix}{warning}.")
        if run.settings["permute_prior"] is not None:
            texts.append(f"{prefix}The priors were shuffled among the enzymes, as a control.")
        if run.selection.below_threshold:
            advice = "" if run.ended else " A larger --generations continues the run."
            texts.append(f"{prefix}Fitted particles are {run.selection.description}.{advice}")
        if METHODS[run.settings["method"]].posterior and not run.ended:
            texts.append(
                f"{prefix}The run was stopped before its particles had settled, so they are no "
                "posterior and its intervals do not hold. A larger --generations continues it."
            )
        if run.ended and (left_out := run.settings["population"] - len(run.population)):
            texts.append(
                f"{prefix}{left_out:,} of {run.settings['population']:,} members were left out: "
                "after three restarts they still missed the data far more than the others."
            )
        if failed := run.history["failed"].sum():
            texts.append(
                f"{prefix}The solver failed on {failed:,} of {run.evaluations:,} particles, "
                "which were left out. Their programs are in the run's failures folder."
            )
    if count := len({warning for run in runs for warning in run.warnings}):
        many = "one warning" if count == 1 else f"{count} warnings"
        where = "“What was fitted”" if len(runs) == 1 else "each run's own report"
        texts.append(f"The study's checks gave {many}: see {where}.")
    return [*synthetic_cautions(runs), *map(Caution, texts)]


def synthetic_cautions(runs: Sequence[RunView]) -> list[Block]:
    names = {d.name: 0 for run in runs if run.study for d in run.study.datasets if d.synthetic}
    text = f"Synthetic data, simulated and not measured: {', '.join(names)}."
    return [Caution(text)] if names else []
