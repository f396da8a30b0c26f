"""The report on a set of changes that is to reach a goal."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims, describe_extrapolation
from etcmodel.analysis.design import ENOUGH
from etcmodel.network.naming import shortened
from etcmodel.report import style
from etcmodel.report.enzymes.rescue import aim_of, change_of, named_columns, product_note
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.report.words import about_culture, cautions_of, failed_solves, percent
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 6
MOST_TICKS = 30


def _goal(about: dict[Any, Any]) -> str:
    """The goal in words, such as "today's growth at 37 °C, 3 °C hotter"."""
    goal, hotter = about["goal"], about["hotter"]
    what = f"rate of {about['product']}" if about["product"] else "growth"
    where = f", {abs(hotter):g} °C {'hotter' if hotter > 0 else 'colder'}" * bool(hotter)
    return f"{f'{goal:g} times ' * (goal != 1)}today's {what} at {about['temperature']:g} °C{where}"


def _share(row: Any, name: str) -> str:
    """A share with its interval, from the columns that begin with `name`."""
    middle = percent(row[name] if name in row else row[f"{name}_median"])
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return middle if pd.isna(low) else f"{middle} ({percent(low)} to {percent(high)})"


def design_answer(table: pd.DataFrame) -> Answer:
    about, last, doubt = table.attrs, table.iloc[-1], Claims.of(table).doubt
    question = f"Which changes give {_goal(about)} {about_culture(about)}?"
    genes = [shortened(gene, 24) for gene in table["gene"][1:]]
    if pd.isna(last["reached"]):
        why = f"Only {last['members']} particles are left to test the set: {some(genes) or 'none'}."
        return Answer(question, "Too few particles to tell", why)
    tested = (
        f"{_share(last, 'reached')} of the {last['members']} particles that had no part in choosing"
    )
    if about["needless"]:
        return Answer(question, "None are needed", f"The goal is met already in {tested}.")
    best = about["best_case"]
    limit = (
        f"With every enzyme's {change_of(about)}, {percent(best['reached'])} reach it, and the "
        f"median particle gets {percent(best['attained_median'])} of it."
    )
    if not genes:
        return Answer(question, "No set was found", limit)
    result = (
        f"the goal is reached in {tested}. The median one gets {percent(last['attained_median'])} "
        f"of it, against {percent(table['attained_median'].iloc[0])} with no change."
    )
    if last["proposed"]:
        listed = "Perhaps " * bool(doubt) + some(genes, MOST_NAMED)
        return Answer(question, listed, f"With their {change_of(about)}, {result} {doubt}".strip())
    detail = f"The best found is {some(genes, MOST_NAMED)}. With that, {result} {limit} {doubt}"
    return Answer(question, "No set that is likely to", detail.strip())


def design_cautions(table: pd.DataFrame) -> list[Caution]:
    about = table.attrs
    outside = pd.DataFrame({"temperature": about["outside"]})
    texts = describe_extrapolation(outside.assign(dataset=about["dataset"], extrapolated=True))
    if len(table) > 1 and about["change"] != "kcat":
        texts.append(
            "The share that reaches the goal is of the fitted particles, and no chance of success "
            "in the organism. Growth data do not show which enzyme melts: if that is one which the "
            "prior holds stable, the set misses it. Measure Tm before you build a strain."
        )
    return [*cautions_of(table), *map(Caution, texts), *failed_solves(about["failed"])]


def design_figure(table: pd.DataFrame) -> "Figure":
    """How far each further change goes towards the goal, from the table of `design`."""
    figure, (values, shares) = style.panels(2, 1, (9.0, 3.0), sharex=True)
    x, best = np.arange(len(table)), table.attrs["best_case"]
    low, median, high = (100 * table[f"attained_{end}"] for end in ("low", "median", "high"))
    style.band(values, x, low, median, high, label="testing particles")
    values.axhline(100, color=style.BLACK, linewidth=0.8, label="goal")
    ends = (100 * table[name] for name in ("reached_low", "reached", "reached_high"))
    style.band(shares, x, *ends)
    shares.plot(x, 100 * table["reached_choosing"], color=style.ORANGE, label="choosing particles")
    shares.axhline(
        100 * best["reached"], color=style.GREY, linestyle="--", label="every enzyme changed"
    )
    if len(table) <= MOST_TICKS:
        names = ["none", *(f"+ {shortened(gene, 16)}" for gene in table["gene"][1:])]
        shares.set_xticks(x, names, rotation=45, ha="right", fontsize=9)
    values.tick_params(labelbottom=False)
    values.set_ylim(bottom=0)
    shares.set_ylim(-3, 103)
    style.label(values, "", "Attained (% of the goal)")
    style.label(shares, "Enzymes changed", "Reach the goal (%)")
    style.legend(figure)
    return figure


def design_report(table: pd.DataFrame, run: str) -> Report:
    about, rows = table.attrs, table.to_dict("records")
    aim, unit = aim_of(about)
    columns = {
        "Changes": table["changes"],
        **named_columns(table, "gene"),
        "Reach the goal": [_share(row, "reached") for row in rows],
        "Of those choosing": table["reached_choosing"].map(percent),
        "Attained": [_share(row, "attained") for row in rows],
    }
    caption = (
        "Each row has the changes of the rows above it too. The share that reaches the goal is of "
        "the testing particles, with a 90% interval for their small number. Attained is their "
        "value as a share of the goal. "
        "+2 after a step counts the enzyme's other steps."
    )
    blocks: list[Block] = [
        f"Each particle's goal is set by its own value today: {aim} has a median of "
        f"{about['today']:.3g} {unit}. Particles disagree on which enzyme gives way, so one set is "
        f"chosen for {about['choosing']} of them, until {percent(ENOUGH)} reach the goal or the "
        f"set can grow no further. The other {table['members'].iloc[0]} test it. A smaller set "
        "may exist.",
        *product_note(about),
        Plot("design", partial(design_figure, table), "Each change is added to those before it."),
        ReportTable(pd.DataFrame(columns), caption, "design.parquet", len(table)),
    ]
    subtitle = f"{run}: enzymes with their {change_of(about)}"
    summary: list[Block] = [*design_cautions(table), design_answer(table)]
    return Report("Rescue to a goal", [ReportSection("The set", blocks)], subtitle, summary)
