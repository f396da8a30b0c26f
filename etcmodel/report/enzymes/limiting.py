"""Which enzymes limit growth."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import Claims
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.report import style
from etcmodel.report.enzymes.growth import causes_blocks
from etcmodel.report.enzymes.words import MOST_PANELS, by_culture, culture_name, percent, spans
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

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINES, CURVES = 6, 6
CONDITION = ["dataset", "medium", "temperature"]
CONTROL = (
    "An enzyme's control coefficient is the percentage that growth gains when the enzyme gets 1% "
    "faster."
)
UNNAMED = 0.1  # placeholders with more of the control than this are worth a warning


def _hottest(limiting: pd.DataFrame) -> pd.DataFrame:
    """The first culture's rows at the highest temperature where growth has not nearly ended."""
    rows = by_culture(limiting)[0][1]
    rows = rows[rows["growing"] >= rows["growing"].max() / 2]
    return rows[rows["temperature"] == rows["temperature"].max()]


def limits_answer(limiting: pd.DataFrame, curve: pd.DataFrame) -> Answer:
    """From the tables `limiting_enzymes` and `growth_curve`."""
    if not len(limiting):
        if curve["failed"].any():
            return Answer("What limits growth?", "Not known", "The solver failed.")
        why = "No named enzyme has control at a fitted temperature where the culture grows."
        grows = curve["growing"].any()
        return Answer("What limits growth?", "No enzyme", why if grows else "Nothing grows.")
    claims, lead = Claims.of(limiting), _hottest(limiting).iloc[0]
    question = f"What limits growth at {lead['temperature']:g} °C ({culture_name(lead)})?"
    if pd.isna(lead["first"]):
        why = f"{lead['gene']} leads, but growing particles number only {lead['growing']}."
        return Answer(question, "Too few particles to tell", why)
    prior = "Under the prior alone, too few grow there to compare."
    if pd.notna(lead.get("prior_first")):
        prior = f"Under the prior alone it has most in {percent(lead['prior_first'])}."
    detail = (
        f"{lead['gene']} has most control in {percent(lead['first'])} of {lead['growing']} growing "
        f"particles, and {percent(lead['share'])} of the control on average. {prior} "
        f"{claims.doubt}"
    ).strip()
    if claims.may_name(lead["first"], lead["growing"]):
        return Answer(question, lead["gene"], detail)
    guess = f"Perhaps {lead['gene']}" if lead["first"] > 0.5 else "No one enzyme"
    return Answer(question, guess, detail)


def limits_section(answers: Answers, rescue_command: str = "") -> ReportSection:
    limiting, claims = answers.limiting_enzymes, answers.claims
    blocks: list[Block] = [limits_answer(limiting, answers.growth_curve).detail]
    if answers.cardinal_temperatures.empty:  # No temperature varies, so nothing here is thermal.
        if len(limiting):
            blocks = [CONTROL, *_control_blocks(limiting)]
        return ReportSection("What limits growth", blocks)
    if len(limiting):
        leading = _leading(_hottest(limiting), CURVES // 2) + _leading(limiting, CURVES)
        curves = partial(
            enzyme_curves_figure, answers.enzyme_curves, list(dict.fromkeys(leading))[:CURVES]
        )
        blocks = [
            f"{CONTROL} An enzyme can lead because heat or cold slows it, or because the "
            "model needs much of it at any temperature. Growth data tell little about which of the "
            "essential enzymes melts, so in the heat the lead owes much to the prior. Temperatures "
            "without growth, or outside the fitted range, are left out.",
            *_control_blocks(limiting),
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


def _control_blocks(limiting: pd.DataFrame) -> list[Block]:
    caption = "The enzymes that reach the largest share of control, averaged over the particles."
    plot = Plot("control", partial(control_figure, limiting), caption)
    return [*_unnamed(limiting), plot, _leaders(limiting)]


def _unnamed(limiting: pd.DataFrame) -> list[Caution]:
    rest = 1 - limiting.groupby(CONDITION)["share"].sum().min()
    text = (
        f"Up to {percent(rest)} of the control lies with no named enzyme: with placeholders in the "
        "model, or with uptake limits in particles where no enzyme limits growth."
    )
    return [Caution(text)] if rest > UNNAMED else []


def _leading(limiting: pd.DataFrame, count: int) -> list[str]:
    return list(limiting.groupby("enzyme")["share"].max().nlargest(count).index)


def control_figure(limiting: pd.DataFrame) -> "Figure":
    """The leading enzymes' shares of control, from the table `limiting_enzymes`."""
    # Media without a curve of their own stand side by side, in a panel for their dataset.
    temperatures = limiting.groupby(["dataset", "medium"])["temperature"].transform("nunique")
    apart = (limiting["medium"] != "") & (temperatures == 1)
    groups = [*by_culture(limiting[~apart]), *limiting[apart].groupby("dataset", sort=False)]
    groups, enzymes = groups[:MOST_PANELS], _leading(limiting, LINES)
    genes = dict(zip(limiting["enzyme"], limiting["gene"], strict=True))
    figure, panels = style.panels(len(groups), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        x = "medium" if apart[rows.index].all() else "temperature"
        shares = rows.pivot(index=x, columns="enzyme", values="share")
        shares = 100 * shares.reindex(columns=enzymes).fillna(0)
        for k, enzyme in enumerate(enzymes):
            line = "" if x == "medium" else "-"
            axes.plot(shares[enzyme], marker=style.marker(k), ms=4, ls=line, label=genes[enzyme])
        if x == "medium":
            style.name_media(axes, shares.index)
        style.label(axes, style.TEMPERATURE * (x != "medium"), "Share of control (%)", str(dataset))
    style.legend(figure, columns=LINES)
    return figure


def _leaders(limiting: pd.DataFrame) -> ReportTable:
    groups = limiting.groupby(CONDITION, sort=False)
    lead = groups.head(1)
    others = [
        ", ".join(
            f"{row.gene} {percent(row.top_five)}"
            for row in rows.iloc[1:].dropna(subset="top_five").nlargest(3, "top_five").itertuples()
        )
        for _, rows in groups
    ]
    columns = {
        "Dataset": [culture_name(row) for _, row in lead.iterrows()],
        "°C": lead["temperature"],
        "Growing": lead["growing"],
        "Most often first": lead["gene"],
        "First": lead["first"].map(percent),
        "Top five": lead["top_five"].map(percent),
        "Control coefficient": spans(lead, "control_", 2),
        "Also in the top five": others,
    }
    caption = (
        f"The shares of the growing particles that rank an enzyme first and among the top {TOP}. "
        f"Coefficients are the {Claims.of(limiting).summary}. Isozymes split their reaction's "
        "share, since each particle uses only its cheapest. A share is a probability only for "
        "converged chains of mcmc. Otherwise it shows how easily a fit reaches that enzyme."
    )
    return ReportTable(pd.DataFrame(columns), caption, "limiting_enzymes.parquet")


def enzyme_curves_figure(curves: pd.DataFrame, enzymes: Sequence[str]) -> "Figure":
    """These enzymes' native fractions and rates, from the table `enzyme_curves`."""
    figure, panels = style.panels(len(enzymes), size=(3.6, 2.3), sharex=True, sharey=True)
    names = {"native": "native fraction", "rate": "kcat / kcat at Topt"}
    for k, (axes, enzyme) in enumerate(zip(panels, enzymes, strict=True)):
        rows = curves[curves["enzyme"] == enzyme]
        for c, (column, name) in enumerate(names.items()):
            low, median, high = (rows[f"{column}_{end}"] for end in ("low", "median", "high"))
            style.band(axes, rows["temperature"], low, median, high, style.colour(c), name)
        title = rows["gene"].iloc[0] + " (Tm measured)" * bool(rows["tm_measured"].iloc[0])
        style.label(axes, style.TEMPERATURE * (k >= len(enzymes) - 3), "", title)
        axes.set_ylim(0, 1.5)
    style.legend(figure)
    return figure
