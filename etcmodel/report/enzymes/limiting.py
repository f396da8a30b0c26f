"""Which enzymes limit growth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import Claims
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.report import style
from etcmodel.report.enzymes.growth import causes_blocks
from etcmodel.report.enzymes.words import by_dataset, percent, spans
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
UNNAMED = 0.1  # placeholders with more of the control than this are worth a warning


def _hottest(limiting: pd.DataFrame) -> pd.DataFrame:
    """The first dataset's rows at the highest temperature where growth has not nearly ended."""
    rows = limiting[limiting["dataset"] == limiting["dataset"].iloc[0]]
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
    question = f"What limits growth at {lead['temperature']:g} °C ({lead['dataset']})?"
    if pd.isna(lead["first"]):
        why = f"{lead['gene']} leads, but growing particles number only {lead['growing']}."
        return Answer(question, "Too few particles to tell", why)
    detail = (
        f"{lead['gene']} has most control in {percent(lead['first'])} of {lead['growing']} growing "
        f"particles, and {percent(lead['share'])} of the control on average. {claims.doubt}"
    ).strip()
    if claims.may_name(lead["first"], lead["growing"]):
        return Answer(question, lead["gene"], detail)
    guess = f"Perhaps {lead['gene']}" if lead["first"] > 0.5 else "No one enzyme"
    return Answer(question, guess, detail)


def limits_section(answers: Answers, rescue_command: str = "") -> ReportSection:
    limiting, claims = answers.limiting_enzymes, answers.claims
    blocks: list[Block] = [limits_answer(limiting, answers.growth_curve).detail]
    if len(limiting):
        leading = _leading(_hottest(limiting), CURVES // 2) + _leading(limiting, CURVES)
        curves = enzyme_curves_figure(answers.enzyme_curves, list(dict.fromkeys(leading))[:CURVES])
        blocks = [
            "An enzyme's control coefficient is the percentage that growth gains when the enzyme "
            "gets 1% faster. An enzyme can lead because heat or cold slows it, or because the "
            "model needs much of it at any temperature. Growth data tell little about which of the "
            "essential enzymes melts, so in the heat the lead owes much to the prior. Temperatures "
            "without growth, or outside the fitted range, are left out.",
            *_unnamed(limiting),
            Plot(
                "control",
                control_figure(limiting),
                "The enzymes that reach the largest share of control, averaged over the particles.",
            ),
            _leaders(limiting),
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


def _unnamed(limiting: pd.DataFrame) -> list[Caution]:
    rest = 1 - limiting.groupby(["dataset", "temperature"])["share"].sum().min()
    text = (
        f"Up to {percent(rest)} of the control lies with no named enzyme: with placeholders in the "
        "model, or with uptake limits in particles where no enzyme limits growth."
    )
    return [Caution(text)] if rest > UNNAMED else []


def _leading(limiting: pd.DataFrame, count: int) -> list[str]:
    return list(limiting.groupby("enzyme")["share"].max().nlargest(count).index)


def control_figure(limiting: pd.DataFrame) -> "Figure":
    """The leading enzymes' shares of control, from the table `limiting_enzymes`."""
    groups, enzymes = by_dataset(limiting), _leading(limiting, LINES)
    genes = dict(zip(limiting["enzyme"], limiting["gene"], strict=True))
    figure, panels = style.panels(len(groups), sharey=True)
    for axes, (dataset, rows) in zip(panels, groups, strict=True):
        shares = rows.pivot(index="temperature", columns="enzyme", values="share")
        shares = 100 * shares.reindex(columns=enzymes).fillna(0)
        for k, enzyme in enumerate(enzymes):
            axes.plot(shares[enzyme], marker=style.marker(k), markersize=4, label=genes[enzyme])
        style.label(axes, style.TEMPERATURE, "Share of control (%)", dataset)
    style.legend(figure, columns=LINES)
    return figure


def _leaders(limiting: pd.DataFrame) -> ReportTable:
    groups = limiting.groupby(["dataset", "temperature"], sort=False)
    lead = groups.head(1)
    others = [
        ", ".join(
            f"{row.gene} {percent(row.top_five)}"
            for row in rows.iloc[1:].dropna(subset="top_five").nlargest(3, "top_five").itertuples()
        )
        for _, rows in groups
    ]
    columns = {
        "Dataset": lead["dataset"],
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
        "share, since each particle uses only its cheapest."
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
