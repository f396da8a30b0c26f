"""The report on which enzymes would rescue growth."""

import numpy as np
import pandas as pd

from etcmodel.analysis import rescue as rule
from etcmodel.report import style
from etcmodel.report.enzymes.words import (
    failed_solves,
    percent,
    related_particles,
    span,
    spans,
)
from etcmodel.report.page import Answer, Block, Plot, Report, Section, Table

SOURCE = "rescue.parquet"


def rescue_answer(table: pd.DataFrame) -> Answer:
    about, alone = table.attrs, table[table["step"] == 1]
    question = (
        f"Which enzyme would raise growth at {about['temperature']:g} °C ({about['dataset']})?"
    )
    if not len(alone):
        why = "In no particle does this change to any one enzyme raise growth."
        return Answer(question, "No enzyme", why)
    found = alone[alone["singled_out"]]
    lead = (found if len(found) else alone).iloc[0]
    gain = span(lead["gain_median"], lead["gain_low"], lead["gain_high"])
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
    return Answer(question, "The data single out no enzyme", f"{lead_in}: {evidence}")


def rescue_report(table: pd.DataFrame, run: str) -> Report:
    about = table.attrs
    change = {
        "tm": f"Tm raised by {about['shift']:g} K",
        "tm-topt": f"Tm and Topt moved by {about['shift']:+g} K",
        "burden": "burden set to 1",
    }[about["change"]]
    low, median, high = about["growth"]
    summary: list[Block] = [
        rescue_answer(table),
        Answer(
            "Growth with no change", f"{span(median, low, high)} 1/h", "Median and 90% interval."
        ),
        *related_particles(table),
        *failed_solves(int(max([about["failed"], *table["failed"]]))),
    ]
    sections = [_alone(table[table["step"] == 1])] if len(table) else []
    if table["step"].nunique() > 1:
        sections.append(_in_turn(table[table["chosen"]], about["growth"]))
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


def _alone(rows: pd.DataFrame) -> Section:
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
    lead = rows.iloc[0]
    caption = (
        f"By mean gain. Shares are of the particles in which some enzyme helps: {lead['helped']} "
        f"fitted ones, and {lead['prior_helped']} drawn from the prior."
    )
    blocks: list[Block] = [
        Plot("rescue", figure, "Each enzyme changed alone: median gain and 90% of particles."),
        Table(pd.DataFrame(_columns(rows)), caption, SOURCE),
        f"An enzyme is singled out when, of {rule.FEWEST_MEMBERS} or more independently fitted "
        f"particles, at least {percent(rule.LEAST_FIRST)} rank it first; that share is "
        f"{100 * rule.LEAST_OVER_PRIOR:.0f} points above the prior's; and its median gain is at "
        "least the noise of one growth measurement. Short of that, the list holds guesses: growth "
        "data tell little about which of the essential enzymes melts, and the guess then falls on "
        "one that the prior holds least stable.",
    ]
    return Section("Each enzyme alone", blocks)


def _in_turn(rows: pd.DataFrame, start: list[float]) -> Section:
    figure, (axes,) = style.panels(size=(7, 3.2))
    ends = zip(start, ("growth_low", "growth_median", "growth_high"), strict=True)
    low, median, high = ([first, *rows[column]] for first, column in ends)
    x = np.arange(len(rows) + 1)
    style.band(axes, x, low, median, high)
    axes.set_xticks(x, ["none", *("+ " + rows["gene"])], rotation=45 * (len(rows) > 6))
    style.label(axes, "Enzymes changed", style.GROWTH)
    columns = {"Step": rows["step"], **_columns(rows), "Growth (1/h)": spans(rows, "growth_")}
    caption = "Each step adds the enzyme with the best mean gain, and keeps those before it."
    blocks: list[Block] = [
        Plot(
            "rescue-steps", figure, "Growth as enzymes are changed (median and 90% of particles)."
        ),
        Table(pd.DataFrame(columns), caption, SOURCE),
    ]
    return Section("One after another", blocks)
