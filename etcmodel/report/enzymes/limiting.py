"""Which steps, pathways and enzymes limit growth."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import Claims
from etcmodel.analysis.enzymes.limiting import CONDITION, in_the_heat
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.network.naming import in_a_cell, shortened
from etcmodel.report import style
from etcmodel.report.enzymes.growth import causes_blocks
from etcmodel.report.page import (
    Answer,
    Block,
    Caution,
    Command,
    Plot,
    ReportSection,
    ReportTable,
    Subheading,
)
from etcmodel.report.words import (
    MOST_PANELS,
    about_culture,
    by_culture,
    culture_name,
    percent,
    spans,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINES, CURVES = 6, 6
CONTROL = (
    "A step is a reaction with all its isozymes and subunits. Its control coefficient is the "
    "percentage that growth gains when it gets 1% faster."
)
ELSEWHERE = (
    "lies with no named enzyme, but with a limit on uptake or growth, or with placeholders in the "
    "model."
)
UNNAMED = 0.1  # More of the control than this, lying elsewhere, is worth a warning.
LEAST_NAMED = 0.1  # If the named enzymes have less of the control, none of them is the answer.
WORTH_TELLING = 0.1  # how much more often than the leading step a gene or pathway must lead
IN_A_LEGEND = 64  # characters


class Level(NamedTuple):
    """One of the three tables of control."""

    noun: str
    key: str  # the column that tells its rows apart
    label: str  # the column that names them for a reader


STEP, PATHWAY = Level("step", "step", "label"), Level("pathway", "pathway", "pathway")
ENZYME = Level("enzyme", "enzyme", "gene")


def _level(limiting: pd.DataFrame) -> Level:
    return next(level for level in (STEP, ENZYME, PATHWAY) if level.key in limiting)


def _hottest(limiting: pd.DataFrame) -> pd.DataFrame:
    return in_the_heat(by_culture(limiting)[0][1])


def limits_answer(answers: Answers) -> Answer:
    """What limits growth in the heat: a step, or else a gene or a pathway if that is surer."""
    if not len(answers.limiting_steps):
        curve = answers.growth_curve
        if curve["failed"].any():
            return Answer("What limits growth?", "Not known", "The solver failed.")
        why = "No named enzyme has control at a fitted temperature where the culture grows."
        grows = curve["growing"].any()
        return Answer("What limits growth?", "No enzyme", why if grows else "Nothing grows.")
    claims, hottest = answers.claims, _hottest(answers.limiting_steps)
    lead = _most_often_first(hottest)
    question = f"What limits growth at {lead['temperature']:g} °C {about_culture(lead)}?"
    if (named := hottest["share"].sum()) < LEAST_NAMED:
        return Answer(question, "No enzyme", f"Of all control, {percent(1 - named)} {ELSEWHERE}")
    if pd.isna(lead["first"]):
        why = f"{lead['label']} has most control, but only {lead['growing']} particles grow."
        return Answer(question, "Too few particles to tell", why)
    leaders = {lead["label"]: lead}
    detail = (
        f"The step {lead['label']} has most control in {percent(lead['first'])} of "
        f"{lead['growing']} growing particles, and {percent(lead['share'])} of the control on "
        f"average. {_under_the_prior(lead)}"
    )
    for table, level in (answers.limiting_enzymes, ENZYME), (answers.limiting_pathways, PATHWAY):
        same = table[(table[CONDITION] == lead[CONDITION]).all(axis=1)]
        if (
            len(same)
            and (other := _most_often_first(same))["first"] > lead["first"] + WORTH_TELLING
        ):
            name = in_a_cell(other[level.label])
            leaders[name] = other
            detail += f" Among {level.noun}s, {name} leads in {percent(other['first'])}. "
            detail += _under_the_prior(other)
    sure = (name for name, row in leaders.items() if claims.may_name(row["first"], row["growing"]))
    likely = (f"Perhaps {name}" for name, row in leaders.items() if row["first"] > 0.5)
    verdict = next(chain(sure, likely), "No one step")
    return Answer(question, verdict, f"{detail} {claims.doubt}".strip())


def _most_often_first(rows: pd.DataFrame) -> pd.Series:
    return rows.sort_values(["first", "share"], ascending=False).iloc[0]


def _under_the_prior(lead: pd.Series) -> str:
    if pd.isna(lead["prior_first"]):
        return "Under the prior alone, too few grow there to compare."
    return f"Under the prior alone it has most in {percent(lead['prior_first'])}."


def limits_section(answers: Answers, rescue_command: str = "") -> ReportSection:
    limiting, claims = answers.limiting_enzymes, answers.claims
    blocks: list[Block] = [limits_answer(answers).detail]
    if answers.cardinal_temperatures.empty:  # No temperature varies, so nothing here is thermal.
        if len(limiting):
            blocks = [CONTROL, *_control_blocks(answers)]
        return ReportSection("What limits growth", blocks)
    if len(limiting):
        leading = _leading(_hottest(limiting), CURVES // 2) + _leading(limiting, CURVES)
        curves = partial(
            enzyme_curves_figure, answers.enzyme_curves, list(dict.fromkeys(leading))[:CURVES]
        )
        blocks = [
            f"{CONTROL} A step can lead because heat or cold slows it, or because the "
            "model needs much of its enzymes at any temperature. Growth data tell little about "
            "which of the essential enzymes melts, so in the heat the lead owes much to the prior. "
            "Temperatures without growth, or outside the fitted range, are left out.",
            *_control_blocks(answers),
            Plot(
                "enzyme-curves",
                curves,
                f"Thermal curves of the enzymes with most control ({claims.summary}). "
                "enzyme_curves.parquet has every enzyme's.",
            ),
        ]
    blocks += [
        Subheading("Why growth drops"),
        *causes_blocks(answers.drop_causes),
        "An enzyme that has melted so far that its route is avoided has no control, yet may be "
        "the best one to stabilise. Rescue finds the enzymes that would raise growth.",
        *([Command(rescue_command)] if rescue_command else []),
    ]
    return ReportSection("What limits growth", blocks)


def _control_blocks(answers: Answers) -> list[Block]:
    steps, pathways = answers.limiting_steps, answers.limiting_pathways
    largest = "that reach the largest share of control, averaged over the particles."
    blocks: list[Block] = [
        *_unnamed(steps),
        Subheading("By step"),
        Plot("control", partial(control_figure, steps), f"The steps {largest}"),
        _leading_steps(steps),
        Subheading("By pathway"),
    ]
    if len(pathways):
        caption = (
            f"The pathways {largest} A step counts for the first pathway that is listed for it. "
            "The numbers are in limiting_pathways.parquet."
        )
        blocks.append(Plot("control-by-pathway", partial(control_figure, pathways), caption))
    else:
        blocks.append(
            "The model names no pathway for these steps. NewStudy --enzymes takes them from a "
            "UniProt table with the column Pathway."
        )
    return [*blocks, Subheading("By gene"), _leading_genes(answers.limiting_enzymes)]


def _unnamed(limiting: pd.DataFrame) -> list[Caution]:
    """A caution if much of the control in some condition lies with no step of the table."""
    least = limiting.groupby(CONDITION, as_index=False)["share"].sum().nsmallest(1, "share").iloc[0]
    text = (
        f"At {least['temperature']:g} °C {about_culture(least)}, {percent(1 - least['share'])} of "
        f"the control {ELSEWHERE}"
    )
    return [Caution(text)] if 1 - least["share"] > UNNAMED else []


def _leading(limiting: pd.DataFrame, count: int) -> list[str]:
    return list(limiting.groupby(_level(limiting).key)["share"].max().nlargest(count).index)


def control_figure(limiting: pd.DataFrame) -> "Figure":
    """The leading shares of control, from the table of limiting steps, pathways or enzymes."""
    # Media without a curve of their own stand side by side, in a panel for their dataset.
    temperatures = limiting.groupby(["dataset", "medium"])["temperature"].transform("nunique")
    apart = (limiting["medium"] != "") & (temperatures == 1)
    groups = [*by_culture(limiting[~apart]), *limiting[apart].groupby("dataset", sort=False)]
    groups, leading, level = groups[:MOST_PANELS], _leading(limiting, LINES), _level(limiting)
    names = limiting.drop_duplicates(level.key).set_index(level.key, drop=False)[level.label][
        leading
    ]
    names = names.map(partial(shortened, length=IN_A_LEGEND))
    # Names that differed only in what was cut are numbered, as the legend needs distinct ones.
    copy = (names.groupby(names).cumcount() + 1).astype(str)
    names = names.mask(names.duplicated(keep=False), names + " #" + copy)
    size = 7.0 if len(groups) == 1 else 5.5, 3.8
    figure, panels = style.panels(len(groups), size=size, sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        x = "medium" if apart[rows.index].all() else "temperature"
        shares = rows.pivot(index=x, columns=level.key, values="share")
        shares = 100 * shares.reindex(columns=leading).fillna(0)
        for k, key in enumerate(leading):
            line = "" if x == "medium" else "-"
            axes.plot(shares[key], marker=style.marker(k), ms=4, ls=line, label=names[key])
        if x == "medium":
            style.name_media(axes, shares.index)
        style.label(axes, style.TEMPERATURE * (x != "medium"), "Share of control (%)", str(dataset))
    style.legend(figure, columns=LINES)
    return figure


def _conditions(lead: pd.DataFrame) -> dict[str, Any]:
    names = [culture_name(row) for _, row in lead.iterrows()]
    return {"Dataset": names, "°C": lead["temperature"], "Growing": lead["growing"]}


def _others(limiting: pd.DataFrame, count: int) -> list[str]:
    """After each condition's first row, those that are most often first."""
    label, texts = _level(limiting).label, []
    for _, rows in limiting.groupby(CONDITION, sort=False):
        others = rows.iloc[1:].query("first > 0").nlargest(count, "first")
        pairs = zip(others[label], others["first"], strict=True)
        texts.append(", ".join(f"{in_a_cell(name)} {percent(first)}" for name, first in pairs))
    return texts


def _leading_steps(steps: pd.DataFrame) -> ReportTable:
    lead = steps.groupby(CONDITION, sort=False).head(1)
    columns = _conditions(lead) | {
        "Step with most control": lead["label"].map(in_a_cell),
        "Control coefficient": spans(lead, "control_", 3),
        "First": lead["first"].map(percent),
        "Other step most often first": _others(steps, 1),
    }
    caption = (
        f"Coefficients are the {Claims.of(steps).summary}. “First” is the share of the growing "
        "particles in which the step has most control. That is a probability only for converged "
        "chains of mcmc. Otherwise it shows how easily a fit reaches that step."
    )
    return ReportTable(pd.DataFrame(columns), caption, "limiting_steps.parquet")


def _leading_genes(enzymes: pd.DataFrame) -> ReportTable:
    lead = enzymes.groupby(CONDITION, sort=False).head(1)
    columns = _conditions(lead) | {
        "Most often first": lead["gene"].map(in_a_cell),
        "First": lead["first"].map(percent),
        "Top five": lead["top_five"].map(percent),
        "Coefficient where first": lead["control_when_first"].round(3),
        "Others that are first": _others(enzymes, 3),
    }
    caption = (
        f"The shares of the growing particles that rank an enzyme first and among the top {TOP}. "
        "Isozymes split their step's share, since each particle uses only its cheapest. So the "
        "coefficient is the median in the particles that rank it first."
    )
    return ReportTable(pd.DataFrame(columns), caption, "limiting_enzymes.parquet")


def enzyme_curves_figure(curves: pd.DataFrame, enzymes: Sequence[str]) -> "Figure":
    """These enzymes' native fractions and rates, from the table `enzyme_curves`."""
    figure, panels = style.panels(len(enzymes), size=(3.6, 2.3), sharex=True, sharey=True)
    names = {"native": "native fraction", "rate": "kcat / kcat at Topt"}
    for k, (axes, enzyme) in enumerate(zip(panels, enzymes, strict=True)):
        rows = curves[curves["enzyme"] == enzyme]
        for c, (column, name) in enumerate(names.items()):
            style.interval_band(
                axes, rows["temperature"], rows, f"{column}_", style.colour(c), name
            )
        title = shortened(rows["gene"].iloc[0], 22)
        title += " (Tm measured)" * bool(rows["tm_measured"].iloc[0])
        style.label(axes, style.TEMPERATURE * (k >= len(enzymes) - 3), "", title)
        axes.set_ylim(0, 1.5)
    style.legend(figure)
    return figure
