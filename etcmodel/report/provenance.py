"""What was fitted, whether the solver coped, and how to get the same result again."""

from collections.abc import Sequence

import pandas as pd

from etcmodel.checks import describe_experiments
from etcmodel.report.fit import dataset_title
from etcmodel.report.page import Block, Caution, Command, ReportSection, ReportTable, Subheading
from etcmodel.report.run_view import RunView
from etcmodel.status import Status
from etcmodel.study import Study

EVERY_ROW = 1000
MEANINGS = {
    Status.OPTIMAL: "A steady state was found and checked",
    Status.NO_GROWTH: "The protein pool cannot pay for maintenance and growth",
    Status.WASHOUT: "The dilution rate is out of reach",
    Status.SHORTFALL: "The dilution rate is out of reach; the nearest state was used",
    Status.INFEASIBLE: "A forced flux cannot be met",
    Status.FAILED: "The solver gave no checked answer; the particle was left out",
}


def experiment_section(study: Study, warnings: Sequence[str]) -> ReportSection:
    columns = {
        dataset_title(study.dataset(name)): dict(line.split(": ", 1) for line in lines)
        for name, lines in describe_experiments(study).items()
    }
    table = pd.DataFrame(columns).fillna("").rename_axis(" ")
    blocks: list[Block] = [
        *map(Caution, warnings),
        f"The study has {len(study.enzymes):,} enzymes, {len(study.measured_tm):,} of them with a "
        f"measured melting temperature, and {len(study.prior.names):,} parameters.",
        *(table.iloc[:, k : k + 3] for k in range(0, len(columns), 3)),
    ]
    if study.notes:
        blocks += [Subheading("Assumptions"), *study.notes]
    if credits := [f"{d.name}: {d.credit}" for d in study.datasets if d.credit]:
        blocks += [Subheading("Sources of the data"), *credits]
    return ReportSection("What was fitted", blocks)


def health_section(runs: Sequence[RunView]) -> ReportSection:
    totals = pd.concat([run.history for run in runs]).filter(regex="^(status|recovery)_").sum()
    counts = {status: int(totals[f"status_{status.label}"]) for status in Status}
    rows = [
        {"Outcome": status.label, "Conditions": count, "Meaning": MEANINGS[status]}
        for status, count in counts.items()
        if count or status is Status.FAILED
    ]
    steps = totals.filter(like="recovery_")
    taken = ", ".join(f"{name.removeprefix('recovery_')} {n:,.0f}" for name, n in steps.items())
    recovery = f"Recovery steps taken: {taken}." if taken else "No solve needed a recovery step."
    caption = f"Every condition that the search simulated. {recovery}"
    return ReportSection("Solver health", [ReportTable(pd.DataFrame(rows), caption)])


def provenance_section(runs: Sequence[RunView]) -> ReportSection:
    inputs = sorted({(name, sha[:16]) for run in runs for name, sha in run.inputs.items()})
    versions = (", ".join(map(" ".join, run.versions.items())) for run in runs)
    lines = [run.commands.repeat for run in runs if run.commands.repeat]
    blocks: list[Block] = [Command("\n".join(lines))] if lines else []
    keys = ("formulation", "solver", "engine")
    solving = (", ".join(f"{key} {run.settings[key]}" for key in keys) for run in runs if run.study)
    blocks += [f"Solved with {text}." for text in dict.fromkeys(solving)]
    blocks += [f"Computed with {text}." for text in dict.fromkeys(versions)]
    if inputs:
        table = pd.DataFrame(inputs, columns=["Input", "Start of its SHA-256"])
        blocks.append(ReportTable(table, source="run.json", limit=EVERY_ROW))
    return ReportSection("Provenance", blocks)
