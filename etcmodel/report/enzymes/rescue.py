"""The report on which enzymes would rescue growth."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis import rescue as rule
from etcmodel.analysis.claims import FEWEST_TO_NAME, LEAST_FIRST, Claims, describe_extrapolation
from etcmodel.report import style
from etcmodel.report.enzymes.words import (
    cautions_of,
    culture_name,
    failed_solves,
    percent,
    sentence,
    span,
    spans,
)
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SOURCE = "rescue.parquet"


def rescue_answer(table: pd.DataFrame) -> Answer:
    about, alone = table.attrs, table[table["step"] == 1]
    question = (
        f"Which enzyme would raise growth at {about['temperature']:g} °C ({culture_name(about)})?"
    )
    if not len(alone):
        why = "In no particle does this change to any one enzyme raise growth."
        return Answer(question, "No enzyme", why)
    found = alone[alone["singled_out"]]
    lead = (found if len(found) else alone).iloc[0]
    gain = span(lead["gain_median"], lead["gain_low"], lead["gain_high"])
    if pd.isna(lead["first"]):
        why = f"{lead['gene']} gains {gain} 1/h, but an enzyme helps in only {lead['helped']}."
        return Answer(question, "Too few particles to tell", why)
    evidence = (
        f"{lead['gene']} gains {gain} 1/h. "
        f"{percent(lead['first'])} of particles rank it first, against "
        f"{percent(lead['prior_first'])} under the prior alone. "
        f"Its Tm was {'' if lead['tm_measured'] else 'not '}measured."
    )
    if len(found):
        return Answer(question, " or ".join(found["gene"]), evidence)
    by_prior = min(lead["first"], lead["prior_first"]) >= 0.5
    lead_in = "The prior already has a favourite" if by_prior else "The best guess"
    detail = f"{lead_in}: {evidence} {Claims.of(table).doubt}".strip()
    return Answer(question, "The data single out no enzyme", detail)


def rescue_cautions(table: pd.DataFrame) -> list[Caution]:
    asked = pd.DataFrame([table.attrs], columns=["dataset", "temperature", "extrapolated"])
    failed = int(max([table.attrs["failed"], *table["failed"]]))
    outside = map(Caution, describe_extrapolation(asked))
    return [*cautions_of(table), *outside, *failed_solves(failed)]


def rescue_report(table: pd.DataFrame, run: str) -> Report:
    about = table.attrs
    change = {
        "tm": f"Tm raised by {about['shift']:g} K",
        "tm-topt": f"Tm and Topt moved by {about['shift']:+g} K",
        "burden": "burden set to 1",
    }[about["change"]]
    claims, (low, median, high) = Claims.of(table), about["growth"]
    growth = span(median, low, high)
    summary: list[Block] = [
        *rescue_cautions(table),
        rescue_answer(table),
        Answer("Growth with no change", f"{growth} 1/h", sentence(claims.summary)),
    ]
    sections = [_alone(table)] if len(table) else []
    if table["step"].nunique() > 1:
        sections.append(_in_turn(table))
    subtitle = f"{run}: {about['members']} particles, with one enzyme's {change}"
    return Report("Rescue", sections, subtitle, summary)


def _columns(rows: pd.DataFrame) -> dict[str, object]:
    return {
        "Gene": rows["gene"],
        "Gain (1/h)": spans(rows, "gain_"),
        "First": rows["first"].map(percent),
        "First, prior": rows["prior_first"].map(percent),
        "Top five": rows["top_five"].map(percent),
        "Top five, prior": rows["prior_top_five"].map(percent),
        "Tm measured": rows["tm_measured"],
        "Singled out": rows["singled_out"],
    }


def rescue_figure(table: pd.DataFrame) -> "Figure":
    """Each enzyme's gain when it is changed alone, from the table of `rescue`."""
    rows = table[table["step"] == 1]
    figure, (gains, shares) = style.panels(2, size=(4.6, 1.2 + 0.2 * len(rows)), sharey=True)
    y = np.arange(len(rows))
    gains.hlines(y, rows["gain_low"], rows["gain_high"], color=style.SKY)
    style.scatter(gains, rows["gain_median"], y, label="fitted", alpha=1)
    style.scatter(shares, 100 * rows["top_five"], y, alpha=1)
    style.scatter(
        shares, 100 * rows["prior_top_five"], y, style.GREY, marker="D", label="prior alone"
    )
    gains.set_yticks(y, list(rows["gene"]))
    gains.invert_yaxis()
    shares.set_xlim(-3, 103)
    style.label(gains, "Gain in growth (1/h)")
    style.label(shares, "Particles that rank it in the top five (%)")
    style.legend(figure)
    return figure


def _alone(table: pd.DataFrame) -> ReportSection:
    rows, shown = table[table["step"] == 1], Claims.of(table).summary
    lead = rows.iloc[0]
    caption = (
        f"By mean gain. Shares are of the particles in which some enzyme helps: {lead['helped']} "
        f"fitted ones, and {lead['prior_helped']} drawn from the prior."
    )
    blocks: list[Block] = [
        Plot("rescue", rescue_figure(table), f"The gain with each enzyme changed alone: {shown}."),
        ReportTable(pd.DataFrame(_columns(rows)), caption, SOURCE),
        f"An enzyme is singled out when, of {FEWEST_TO_NAME} or more independently fitted "
        f"particles, at least {percent(LEAST_FIRST)} rank it first; that share is "
        f"{100 * rule.LEAST_OVER_PRIOR:.0f} points above the prior's; and its median gain is at "
        "least the noise of one growth measurement. The search must have finished, the model must "
        "fit the data, and the temperature must lie among those fitted. "
        "Short of that, the list holds guesses: growth "
        "data tell little about which of the essential enzymes melts, and the guess then falls on "
        "one that the prior holds least stable.",
    ]
    return ReportSection("Each enzyme alone", blocks)


def rescue_steps_figure(table: pd.DataFrame) -> "Figure":
    """Growth as enzymes are changed one after another, from the table of `rescue`."""
    rows, start = table[table["chosen"]], table.attrs["growth"]
    figure, (axes,) = style.panels(size=(7, 3.2))
    ends = zip(start, ("growth_low", "growth_median", "growth_high"), strict=True)
    low, median, high = ([first, *rows[column]] for first, column in ends)
    x = np.arange(len(rows) + 1)
    style.band(axes, x, low, median, high)
    axes.set_xticks(x, ["none", *("+ " + rows["gene"])], rotation=45 * (len(rows) > 6))
    style.label(axes, "Enzymes changed", style.GROWTH)
    return figure


def _in_turn(table: pd.DataFrame) -> ReportSection:
    rows, shown = table[table["chosen"]], Claims.of(table).summary
    columns = {"Step": rows["step"], **_columns(rows), "Growth (1/h)": spans(rows, "growth_")}
    caption = "Each step adds the enzyme with the best mean gain, and keeps those before it."
    blocks: list[Block] = [
        Plot(
            "rescue-steps", rescue_steps_figure(table), f"Growth as enzymes are changed: {shown}."
        ),
        ReportTable(pd.DataFrame(columns), caption, SOURCE),
    ]
    return ReportSection("One after another", blocks)
