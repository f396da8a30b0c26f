"""The report of a comparison of formulations, solvers and engines."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FLUX_AGREEMENT = 2e-3  # mmol/gDW/h
METHOD = (
    "Every condition was solved twice: as it stands, and then with rows and columns in another "
    "order, another solver seed and cold starts. None of these should change an answer. "
    "The particles include ones bisected onto the edge of washout. With highs on the reduced "
    "engine, the compiled kernel answers all but three-stage. Every other row is solved as "
    "written, with the protein pool as a constraint. Runs always have recovery on."
)
TERMS = (
    "A failure is a solve with no answer that passed the checks. A verdict flip is a condition "
    "that was feasible in one repeat and not in another. Where a change of one part in a million "
    "in the enzymes' burdens changes the verdict, either one is right: those are edge flips. "
    "The flux spread is the widest range of a prediction over the repeats."
)


def _name(row: pd.Series) -> str:
    return f"{row['formulation']}, {row['solver']}, {row['engine']}"


def _best(table: pd.DataFrame) -> pd.Series:
    """The settings to advise: the fewest failures and flips, then the default, then speed."""
    ranked = table.assign(
        trouble=(table["failures"] + table["verdict_flips"]) / table["solves"],
        other=~table["default"],
        seconds_per_solve=table["seconds"] / table["solves"],
    )
    return (
        ranked[table["selectable"]].sort_values(["trouble", "other", "seconds_per_solve"]).iloc[0]
    )


def advice(table: pd.DataFrame) -> str:
    best = _best(table)
    record = (
        f"failed in {best['failures']:,} and changed its verdict in {best['verdict_flips']:,} of"
        if best["trouble"]
        else "had no failure and no changed verdict in"
    )
    options = "--formulation {formulation} --solver {solver} --engine {engine}".format(**best)
    choice = f"the default ({options})" if best["default"] else options
    least = ", the least of any that a run can use" * bool(best["trouble"])
    flips = f", but for {best['edge_flips']:,} on the very edge, where either verdict is right"
    return (
        f"Use {choice}: it {record} {best['solves']:,} solves{least}"
        f"{flips if best['edge_flips'] else ''}."
    )


def formulations_figure(table: pd.DataFrame) -> "Figure":
    """Failures, flips, spread and time, from the table `comparison`."""
    names = table.apply(_name, axis=1)
    order = list(dict.fromkeys(names))
    share = 100 / table["solves"]
    measures = {
        "Failures (% of solves)": table["failures"] * share,
        "Verdict flips (conditions)": table["verdict_flips"],
        "Largest flux spread": np.maximum(table["max_flux_spread"], 1e-12),
        "Time a solve (ms)": 1e3 * table["seconds"] / table["solves"],
    }
    figure, panels = style.panels(4, 4, (2.75, 1.3 + 0.27 * len(order)), sharey=True)
    for k, (axes, (title, values)) in enumerate(zip(panels, measures.items(), strict=True)):
        for recovery, colour, shift in ((False, style.VERMILION, -0.15), (True, style.BLUE, 0.15)):
            chosen = table["recovery"] == recovery
            rows = names[chosen].map(order.index) + shift
            key = f"recovery {'on' if recovery else 'off'}"
            shape = style.marker(recovery)
            style.scatter(axes, values[chosen], rows, colour, marker=shape, label=key)
        if k < 2:
            top = max(1.0, values.max())
            axes.set_xlim(-0.06 * top, 1.06 * top)
        else:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_yticks(range(len(order)), order)
        axes.set_ylim(len(order) - 0.5, -0.5)
        axes.tick_params(labelleft=k == 0, labelsize=8)
        axes.grid(axis="y", color=style.LIGHT_GREY, linewidth=0.5)
        axes.set_xlabel(title, fontsize=9)
    style.legend(figure)
    return figure


def _cautions(table: pd.DataFrame) -> list[Block]:
    apart = table["max_flux_gap_to_default"] > FLUX_AGREEMENT
    differing = table[table["recovery"] & (apart | (table["verdicts_unlike_default"] > 0))]
    if differing.empty:
        return []
    names = "; ".join(differing.apply(_name, axis=1))
    return [
        Caution(
            f"These differ from the default by a verdict, or by more than {FLUX_AGREEMENT:g} in a "
            f"flux: {names}. An observable that the optimum does not determine has this effect, "
            "and CheckStudy finds those. So does a particle within a hair of washout."
        )
    ]


def formulations_report(table: pd.DataFrame, study: Study) -> Report:
    scope = (
        "Only the chemostat datasets were solved, since formulations differ nowhere else."
        if any(dataset.kind == "chemostat" for dataset in study.datasets)
        else "No chemostat dataset is in use, so only solvers and engines are compared, "
        "and the edge is that of growth."
    )
    sampled = table["particles"].nunique() > 1
    scope += " Slow combinations got fewer particles: see the table." * sampled
    shown = table.drop(columns="commonest_failure").rename(columns=lambda n: n.replace("_", " "))
    caption = "Each formulation, solver and engine. Spreads below 1e-12 are drawn at 1e-12."
    plot = Plot("formulations", formulations_figure(table), caption)
    blocks: list[Block] = [METHOD, scope, plot, TERMS]
    blocks.append(ReportTable(shown, "Every combination.", "comparison.parquet", len(table)))
    sections = [ReportSection("Comparison", blocks)]
    if len(failing := table[table["failures"] > 0]):
        columns = ["formulation", "solver", "engine", "recovery", "failures", "commonest_failure"]
        sections.append(
            ReportSection("Why solves failed", [ReportTable(failing[columns], limit=len(table))])
        )
    if not_run := table.attrs.get("not_run"):
        sections.append(ReportSection("Not run", list(not_run)))
    best = Answer("Which formulation?", _best(table)["formulation"], advice(table))
    return Report("Formulations compared", sections, study.name, [best, *_cautions(table)])
