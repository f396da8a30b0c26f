"""The report on which steps, pathways and enzymes would raise growth or a product."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from etcmodel.analysis import rescue as rule
from etcmodel.analysis.claims import FEWEST_TO_NAME, LEAST_FIRST, Claims, describe_extrapolation
from etcmodel.network.naming import LONGEST_GENE, LONGEST_NAME, MOST_GENES, shortened
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.report.words import (
    about_culture,
    cautions_of,
    failed_solves,
    growth_digits,
    percent,
    span,
    spans,
    telling_digits,
)
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOUNS = {"step": "step", "pathway": "pathway", "gene": "enzyme"}
SOURCES = {
    "step": "rescue_by_step.parquet",
    "pathway": "rescue_by_pathway.parquet",
    "gene": "rescue.parquet",
}
LONGEST_TICK = 44  # characters


def aim_of(about: dict[Any, Any]) -> tuple[str, str]:
    """What is to be raised, and its unit."""
    product = about.get("product")
    return (f"the rate of {product}", style.FLUX_UNIT) if product else ("growth", "1/h")


def change_of(about: dict[Any, Any]) -> str:
    return {
        "tm": f"Tm raised by {about['shift']:g} K",
        "tm-topt": f"Tm and Topt moved by {about['shift']:+g} K",
        "burden": "burden set to 1",
        "kcat": f"kcats multiplied by {about['fold']:g}",
    }[about["change"]]


def product_note(about: dict[Any, Any]) -> list[str]:
    """What a product's rate means here."""
    if not about["product"]:
        return []
    return [
        f"The rate of {about['product']} is the most that the cells can make while they grow at "
        f"{percent(about['growth_share'])} of today's rate. They need not make it unless forced to."
    ]


def _level(table: pd.DataFrame) -> str:
    return str(table.attrs.get("level", "gene"))  # The first release stored only genes.


def _genes(listed: str, most: int = MOST_GENES) -> str:
    return some((shortened(gene, LONGEST_GENE) for gene in listed.split(", ")), most)


def _names(rows: pd.DataFrame, length: int = LONGEST_NAME, genes: int = MOST_GENES) -> list[str]:
    """What each candidate is called. A step has its genes with it."""
    if _level(rows) != "step":
        return [shortened(name, length) for name in rows[_level(rows)]]
    pairs = zip(rows["reaction"], rows["gene"], strict=True)
    return [f"{shortened(name, length)} ({_genes(listed, genes)})" for name, listed in pairs]


def _digits(table: pd.DataFrame, values: Iterable[float] | None = None) -> int:
    """The decimals for the table's gains, or for other values in their unit."""
    values = table["gain_high"].fillna(table["gain_median"]) if values is None else values
    return telling_digits(values) if table.attrs.get("product") else growth_digits(values)


def rescue_answer(table: pd.DataFrame) -> Answer:
    about, alone, noun = table.attrs, table[table["step"] == 1], NOUNS[_level(table)]
    aim, unit = aim_of(about)
    question = (
        f"Which {noun} would raise {aim} at {about['temperature']:g} °C {about_culture(about)}?"
    )
    if not len(alone):
        why = f"In no particle does this change to any one {noun} raise {aim}."
        return Answer(question, f"No {noun}", why)
    found = alone[alone["singled_out"]]
    leading = (found if len(found) else alone).head(1)
    lead, (name,) = leading.iloc[0], _names(leading)
    gain = span(lead["gain_mean"], lead["gain_low"], lead["gain_high"], _digits(table))
    if pd.isna(lead["first"]):
        why = f"The best guess, {name}, gains {gain} {unit}, but only {lead['helped']} are helped."
        return Answer(question, "Too few particles to tell", why)
    evidence = (
        f"{name} gains {gain} {unit} on average. "
        f"{percent(lead['first'])} of particles rank it first, against "
        f"{percent(lead['prior_first'])} under the prior alone."
    )
    if noun == "enzyme" and about["change"] != "kcat":
        evidence += f" Its Tm was {'' if lead['tm_measured'] else 'not '}measured."
    if len(found):
        return Answer(question, " or ".join(_names(found)), evidence)
    by_prior = min(lead["first"], lead["prior_first"]) >= 0.5
    lead_in = "The prior already has a favourite" if by_prior else "The best guess"
    detail = f"{lead_in}: {evidence} {Claims.of(table).doubt}".strip()
    return Answer(question, f"The data single out no {noun}", detail)


def rescue_answers(by_gene: pd.DataFrame, *coarser: pd.DataFrame) -> list[Answer]:
    """A headline for each table that has rows, and last the one by gene."""
    return [*(rescue_answer(table) for table in coarser if len(table)), rescue_answer(by_gene)]


def rescue_cautions(table: pd.DataFrame) -> list[Caution]:
    asked = pd.DataFrame([table.attrs], columns=["dataset", "temperature", "extrapolated"])
    failed = int(max([table.attrs["failed"], *table["failed"]]))
    outside = map(Caution, describe_extrapolation(asked))
    return [*cautions_of(table), *outside, *failed_solves(failed)]


def rescue_report(table: pd.DataFrame, run: str, *coarser: pd.DataFrame) -> Report:
    """The report on a rescue. `table` is by gene, and `coarser` are by step and by pathway."""
    about, claims = table.attrs, Claims.of(table)
    (aim, unit), (low, median, high) = aim_of(about), about[_value(table)]
    today = span(median, low, high, _digits(table, [median]))
    summary: list[Block] = [
        *rescue_cautions(table),
        *rescue_answers(table, *coarser),
        f"With no change, {aim} is {today} {unit}: {claims.summary}.",
        *product_note(about),
    ]
    sections = [_alone(level) for level in (*coarser, table) if len(level)]
    if table["step"].nunique() > 1:
        sections.append(_in_turn(table))
    subtitle = f"{run}: {about['members']} particles, with enzymes' {change_of(about)}"
    return Report("Rescue", sections, subtitle, summary)


def _value(table: pd.DataFrame) -> str:
    """The prefix of the columns that hold what is raised."""
    return "rate" if table.attrs.get("product") else "growth"


def named_columns(rows: pd.DataFrame, level: str) -> dict[str, Any]:
    """A candidate's names, with its own kind first."""
    columns = {
        "step": ("Step", [shortened(name, LONGEST_NAME) for name in rows["reaction"]]),
        "gene": ("Gene" if level == "gene" else "Genes", [_genes(text) for text in rows["gene"]]),
        "pathway": ("Pathway", [shortened(name, LONGEST_NAME) for name in rows["pathway"]]),
    }
    shown = ["pathway", "gene"] if level == "pathway" else dict.fromkeys([level, *columns])
    return dict(columns[kind] for kind in shown if any(columns[kind][1]))


def _columns(rows: pd.DataFrame) -> dict[str, object]:
    def with_prior(share: str) -> list[str]:
        pairs = zip(rows[share], rows[f"prior_{share}"], strict=True)
        return [f"{percent(fitted)} ({percent(prior)})" for fitted, prior in pairs]

    return {
        **named_columns(rows, _level(rows)),
        f"Mean gain ({aim_of(rows.attrs)[1]})": spans(
            rows.assign(gain_median=rows["gain_mean"]), "gain_", _digits(rows)
        ),
        "First (prior)": with_prior("first"),
        "Top five (prior)": with_prior("top_five"),
        **({"Tm measured": rows["tm_measured"]} if _level(rows) == "gene" else {}),
        "Singled out": rows["singled_out"],
    }


def rescue_figure(table: pd.DataFrame) -> "Figure":
    """Each candidate's gain when it is changed alone, from the table of `rescue`."""
    rows = table[table["step"] == 1]
    figure, (gains, shares) = style.panels(2, size=(5.2, 1.2 + 0.2 * len(rows)), sharey=True)
    y = np.arange(len(rows))
    gains.hlines(y, rows["gain_low"], rows["gain_high"], color=style.SKY)
    style.scatter(gains, rows["gain_mean"], y, label="fitted", alpha=1)
    style.scatter(shares, 100 * rows["top_five"], y, alpha=1)
    style.scatter(
        shares, 100 * rows["prior_top_five"], y, style.GREY, marker="D", label="prior alone"
    )
    gains.set_yticks(y, _names(rows, LONGEST_TICK, 1), fontsize=9)
    shares.tick_params(labelleft=False)
    gains.invert_yaxis()
    shares.set_xlim(-3, 103)
    style.label(gains, f"Gain in {_value(table)} ({aim_of(table.attrs)[1]})")
    style.label(shares, "In the top five (% of particles)")
    style.legend(figure)
    return figure


def _alone(table: pd.DataFrame) -> ReportSection:
    rows, shown = table[table["step"] == 1], Claims.of(table).summary.replace("median", "mean")
    lead, level = rows.iloc[0], _level(table)
    noun = NOUNS[level]
    caption = (
        f"By mean gain. Shares are of the particles in which some {noun} helps: {lead['helped']} "
        f"fitted ones, and {lead['prior_helped']} drawn from the prior. +2 after a step counts "
        "the other steps that change with it."
    )
    what = "each enzyme changed alone" if level == "gene" else f"all of a {noun}'s enzymes changed"
    blocks: list[Block] = [
        Plot(
            SOURCES[level].removesuffix(".parquet").replace("_", "-"),
            partial(rescue_figure, table),
            f"The gain with {what}: {shown}.",
        ),
        ReportTable(pd.DataFrame(_columns(rows)), caption, SOURCES[level]),
    ]
    if level != "gene":
        return ReportSection(f"By {noun}", blocks)
    blocks += [
        f"A candidate is singled out when, of {FEWEST_TO_NAME} or more independently fitted "
        f"particles, at least {percent(LEAST_FIRST)} rank it first; that share is "
        f"{100 * rule.LEAST_OVER_PRIOR:.0f} points above the prior's; and its median gain is at "
        f"least the noise of one growth measurement, or {percent(rule.PRODUCT_NOISE)} of a "
        "product's rate. The search must have finished, the model must fit the data, and the "
        "temperature must lie among those fitted. Short of that, the list holds guesses: growth "
        "data tell little about which of the essential enzymes melts, and the guess then falls on "
        "one that the prior holds least stable.",
    ]
    return ReportSection("Each enzyme alone", blocks)


def rescue_steps_figure(table: pd.DataFrame) -> "Figure":
    """Growth as enzymes are changed one after another, from the table of `rescue`."""
    rows, start = table[table["chosen"]], table.attrs[value := _value(table)]
    figure, (axes,) = style.panels(size=(7, 3.2))
    ends = zip(start, (f"{value}_low", f"{value}_median", f"{value}_high"), strict=True)
    low, median, high = ([first, *rows[column]] for first, column in ends)
    x = np.arange(len(rows) + 1)
    style.band(axes, x, low, median, high)
    axes.set_xticks(
        x, ["none", *(f"+ {name}" for name in _names(rows, 16))], rotation=45 * (len(rows) > 4)
    )
    style.label(axes, "Enzymes changed", f"{value.capitalize()} ({aim_of(table.attrs)[1]})")
    return figure


def _in_turn(table: pd.DataFrame) -> ReportSection:
    rows, shown = table[table["chosen"]], Claims.of(table).summary
    value = _value(table)
    reached = {
        f"{value.capitalize()} ({aim_of(table.attrs)[1]})": spans(rows, f"{value}_", _digits(rows))
    }
    columns = {"Turn": rows["step"], **_columns(rows), **reached}
    caption = "Each turn adds the enzyme with the best mean gain, and keeps those before it."
    blocks: list[Block] = [
        Plot(
            "rescue-steps", partial(rescue_steps_figure, table), f"As enzymes are changed: {shown}."
        ),
        ReportTable(pd.DataFrame(columns), caption, SOURCES["gene"]),
    ]
    return ReportSection("One after another", blocks)
