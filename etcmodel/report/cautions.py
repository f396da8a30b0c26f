"""What a reader must know before believing anything else."""

from collections.abc import Sequence

from etcmodel.analysis.claims import joint_cautions
from etcmodel.checks import protein_warning
from etcmodel.report.page import Block, Caution
from etcmodel.report.run_view import RunView


def claim_cautions(runs: Sequence[RunView]) -> list[Block]:
    """What limits every answer, to go above them."""
    return [Caution(text) for text in joint_cautions({run.label: run.claims for run in runs})]


def study_cautions(runs: Sequence[RunView]) -> list[Block]:
    """What is doubtful in the runs' studies."""
    texts = []
    for run in runs:
        if run.study and (warning := protein_warning(run.study, run.sample)):
            texts.append(f"{run.label}: {warning}." if len(runs) > 1 else f"{warning}.")
    if count := len({warning for run in runs for warning in run.warnings}):
        many = "one warning" if count == 1 else f"{count} warnings"
        where = "“What was fitted”" if len(runs) == 1 else "each run's own report"
        texts.append(f"The study's checks gave {many}: see {where}.")
    return [*synthetic_cautions(runs), *map(Caution, texts)]


def synthetic_cautions(runs: Sequence[RunView]) -> list[Block]:
    names = {d.name: 0 for run in runs if run.study for d in run.study.datasets if d.synthetic}
    text = f"Synthetic data, simulated and not measured: {', '.join(names)}."
    return [Caution(text)] if names else []
