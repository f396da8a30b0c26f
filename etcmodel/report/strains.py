"""How the strains differ from the reference, in words, tables and a figure."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from etcmodel.analysis.claims import LEAST_FIRST, Claims
from etcmodel.analysis.datasets import FEWEST_FOR_CURVE, on_medium
from etcmodel.analysis.strains.causes import LEAST_SHARE
from etcmodel.analysis.strains.pairs import KNOCKOUTS, NAMED_GENES
from etcmodel.analysis.strains.shifts import HALF_GROWTH
from etcmodel.network.naming import shortened
from etcmodel.parameters import strains as kinds
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Plot, ReportSection, ReportTable
from etcmodel.report.words import (
    failed_solves,
    flux_digits,
    growth_digits,
    listing,
    percent,
    sentence,
    span,
)
from solvers.errors import some
from solvers.problem import GROWTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ANSWERS, MOST_FIGURE_ROWS, MOST_LETTERS = 4, 8, 30
MOST_OF_IT = 0.75  # Needed causes with a smaller share explain only part of a difference.
SERIES = ["observable", "medium", "dilution"]
BOTH = ["strain_median", "reference_median"]
OBSERVED = ["strain_observed", "reference_observed"]
SHIFTS = {
    "optimum": "optimum",
    HALF_GROWTH: "fall to half the peak",
    "upper_limit": "upper limit",
    "peak_growth": "peak growth",
}
CHANGES = {
    kinds.STABILITY: "every Tm",
    kinds.OPTIMUM: "every Topt",
    kinds.RATE: "every kcat",
    kinds.MAINTENANCE: "maintenance",
    kinds.SHIFT: "its Tm and Topt",
    kinds.KCAT: "its kcats",
}
CAUSES = {
    kinds.STABILITY: "a change in the enzymes' stability",
    kinds.OPTIMUM: "a change in the enzymes' optima",
    kinds.RATE: "a change in the enzymes' rate",
    KNOCKOUTS: "the knock-outs",
    NAMED_GENES: "a change in the named genes",
}


def _signed(row: Any, digits: int, unit: str) -> str:
    """A difference with its interval, as "+1.2 K (+0.4 to +2.0)"."""
    ends = (f"{round(row[end], digits) + 0.0:+.{digits}f}" for end in ("median", "low", "high"))
    median, low, high = ends
    if pd.isna(row["median"]):
        return "–"
    return f"{median} {unit}" + f" ({low} to {high})" * pd.notna(row["low"])


def _size(row: Any) -> str:
    if row["unit"] == "factor":
        return "× " + span(row["median"], row["low"], row["high"], 2)
    return _signed(row, 1, "K")


def _shift(row: Any) -> str:
    return _in_growth(row) if row["quantity"] == "peak_growth" else _signed(row, 1, "K")


def _in_growth(row: Any) -> str:
    return _signed(row, growth_digits(row[[*BOTH, "low", "high"]]), "/h")


def _difference(row: Any) -> str:
    if row["observable"] == GROWTH:
        return _in_growth(row)
    return _signed(row, flux_digits(row[[*BOTH, "low", "high"]]), style.FLUX_UNIT)


def _place(row: Any) -> str:
    dilution = f" and {row['dilution']:g} /h" if row["dilution"] else ""
    return f"at {row['temperature']:g} °C{dilution}{on_medium(row['medium'])}"


def _measured(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows at which either strain was measured, within the range of both."""
    seen = rows[OBSERVED].notna().any(axis=1)
    return rows[seen & ~rows["extrapolated"] & rows["median"].notna()]


def _verdict(rows: pd.DataFrame, claims: Claims) -> tuple[str, str]:
    """Whether one strain differs, and by how much at most."""
    if not claims.may_compare:
        return (
            "Cannot tell",
            "That takes a finished posterior, and enough particles for an interval.",
        )
    if (measured := _measured(rows)).empty:
        return "Cannot tell", "The two were measured in no common range of conditions."
    clear = rows[rows["clear"]]
    shown = measured[measured["clear"]] if len(clear) else measured
    shown = shown if len(shown) else clear
    if (shown["observable"] == GROWTH).any():
        shown = shown[shown["observable"] == GROWTH]
    if clear.empty:
        row = shown.loc[shown[["low", "high"]].abs().max(axis=1).idxmax()]
        room = f"The data leave most room for one in {row['observable']} {_place(row)}"
        # A fit that misses the data may have missed a difference.
        return (
            "Cannot tell" if claims.doubt else "No clear difference",
            f"{room}: {_difference(row)}.",
        )
    row = shown.loc[shown["median"].abs().idxmax()]
    most = f"The largest difference is in {row['observable']} {_place(row)}: {_difference(row)}."
    return "Perhaps" if claims.doubt else "Yes", most


def _shifted(shifts: pd.DataFrame) -> str:
    """The shifts of a strain's first curve, as far as the data show them."""
    if shifts.empty:
        return ""
    rows = shifts.drop_duplicates("quantity").set_index("quantity", drop=False)
    rows = rows.loc[list(SHIFTS)[:3]]
    known = ~rows["extrapolated"] & rows["median"].notna()
    moves = [f"the {SHIFTS[name]} {_shift(row)}" for name, row in rows[known].iterrows()]
    unknown = " or the ".join(SHIFTS[name] for name in rows.index[~known])
    texts = [f"Shifts: {'; '.join(moves)}."] * bool(moves)
    return " ".join(texts + [f"The data give no shift of the {unknown}."] * bool(unknown))


def _explanation(causes: pd.DataFrame) -> str:
    """What a clear difference needs, or else the candidates."""
    needed = causes[causes["needed"]]
    if needed["change"].isin([kinds.SHIFT, kinds.KCAT]).any():  # A gene says more than all of them.
        needed = needed[needed["cause"] != NAMED_GENES]
    named = []
    for cause, rows in needed.groupby("cause", sort=False):
        sizes = [f"{CHANGES[r['change']]} {_size(r)}" for _, r in rows.iterrows() if r["change"]]
        named.append(
            CAUSES.get(cause, f"a change in {cause}") + f": {', '.join(sizes)}" * bool(sizes)
        )
    if named:
        needs = f"the model needs {'; and '.join(named)}."
        if (share := needed.drop_duplicates("cause")["share_median"].sum()) >= MOST_OF_IT:
            return f"To explain it, {needs}"
        return (
            f"For about {percent(share)} of the difference over all conditions, {needs} The data "
            "cannot tell what explains the rest."
        )
    rivals = causes.drop_duplicates("cause").sort_values("first", ascending=False)
    shares = [f"{r.cause} in {percent(r.first)}" for r in rivals.itertuples() if r.first >= 0.05]
    leads = f" The largest cause is {listing(shares)} of the particles." if shares else ""
    return f"The data cannot tell what kind of change explains it.{leads}"


def answer_by_strain(
    differences: pd.DataFrame, shifts: pd.DataFrame, causes: pd.DataFrame
) -> dict[str, Answer]:
    claims, answers = Claims.of(differences), {}
    for strain, rows in differences.groupby("strain", sort=False):
        verdict, detail = _verdict(rows, claims)
        details = [detail]
        if verdict != "Cannot tell":
            details.append(_shifted(shifts[shifts["strain"] == strain]))
            if rows["clear"].any():
                details.append(_explanation(causes[causes["strain"] == strain]))
        question = f"Does {strain} differ from {rows['reference'].iloc[0]}?"
        answers[strain] = Answer(
            question, verdict, " ".join(filter(None, [*details, claims.doubt]))
        )
    return answers


def strain_answers(
    differences: pd.DataFrame, shifts: pd.DataFrame, causes: pd.DataFrame
) -> list[Answer]:
    """A headline for each strain, or one for all if there are many."""
    if differences.empty:
        return []
    answers = answer_by_strain(differences, shifts, causes)
    if len(answers) <= MOST_ANSWERS:
        return list(answers.values())
    claims, clear = Claims.of(differences), differences.loc[differences["clear"], "strain"].unique()
    question = (
        f"Which of the {len(answers)} strains differ from {differences['reference'].iloc[0]}?"
    )
    if not claims.may_compare or (claims.doubt and not len(clear)):
        return [Answer(question, "Cannot tell", next(iter(answers.values())).detail)]
    verdict = "Perhaps " * bool(claims.doubt) + some(clear, 6) if len(clear) else "None clearly"
    chance = "Each is judged on its own, so among many, one may stand out by chance."
    return [Answer(question, verdict, f"{chance} {claims.doubt}".strip())]


def _curves(differences: pd.DataFrame) -> list[pd.DataFrame]:
    groups = (rows for _, rows in differences.groupby(["dataset", *SERIES], sort=False))
    curves = [rows for rows in groups if len(rows) >= FEWEST_FOR_CURVE]
    return sorted(curves, key=lambda rows: rows["observable"].iloc[0] != GROWTH)


def _cut(name: str) -> str:
    return shortened(name, MOST_LETTERS)


def _draw_strain(axes: "Axes", rows: pd.DataFrame, whose: str, colour: str) -> None:
    x = rows["temperature"]
    style.interval_band(axes, x, rows, f"{whose}_", color=colour, label=_cut(rows[whose].iloc[0]))
    style.scatter(axes, x, rows[f"{whose}_observed"], colour, alpha=1)


def strains_figure(differences: pd.DataFrame) -> "Figure":
    """Each strain beside the reference, and their difference, from `strain_differences`."""
    curves = (_curves(differences) or [differences.head(1)])[:MOST_FIGURE_ROWS]
    figure, panels = style.panels(2 * len(curves), columns=2, size=(5.0, 3.0))
    strains, scales = list(differences["strain"].unique()), dict[str, "Axes"]()
    for rows, both, apart in zip(curves, panels[::2], panels[1::2], strict=True):
        seen = rows.loc[rows[OBSERVED].notna().any(axis=1)]
        x = seen["temperature"]
        rows = rows[rows["temperature"].between(x.min() - 3, x.max() + 3)]
        first, x = rows.iloc[0], rows["temperature"]
        colour = style.colour(strains.index(first["strain"]) % 6)  # The seventh is black.
        _draw_strain(both, rows, "reference", style.BLACK)
        _draw_strain(both, rows, "strain", colour)
        if (alike := scales.setdefault(first["observable"], apart)) is not apart:
            apart.sharey(alike)  # On a scale of its own, noise would look like a difference.
        apart.axhline(0, color=style.GREY, linewidth=0.8)
        style.interval_band(apart, x, rows, color=colour)
        clear = rows[rows["clear"]]
        if len(clear):
            look = {"marker": "|", "markeredgewidth": 1.5, "markersize": 7, "alpha": 1}
            look |= {"transform": apart.get_xaxis_transform(), "label": "clear difference"}
            style.scatter(apart, clear["temperature"], [0.03] * len(clear), style.GREY, **look)
        style.scatter(apart, x, rows["strain_observed"] - rows["reference_observed"], colour)
        inside = x[~rows["extrapolated"]]
        for ends in ((x.min(), inside.min()), (inside.max(), x.max())) if len(inside) else ():
            apart.axvspan(*ends, color="#F1F1F1", zorder=0, label="not measured in both")
        for axes in (both, apart):
            axes.margins(x=0)
        strain, reference = _cut(first["strain"]), _cut(first["reference"])
        title = _cut(first["dataset"]) + _cut(on_medium(first["medium"]))
        unit = "1/h" if first["observable"] == GROWTH else style.FLUX_UNIT
        style.label(both, style.TEMPERATURE, style.quantity(first["observable"]), title)
        style.label(apart, style.TEMPERATURE, f"Difference ({unit})", f"{strain} − {reference}")
    style.legend(figure)
    return figure


def _shift_blocks(shifts: pd.DataFrame, claims: Claims) -> list[Block]:
    if shifts.empty:
        return []
    rows = []
    for (dataset, medium), own in shifts.groupby(["dataset", "medium"], sort=False):
        shown = {r["quantity"]: _shift(r) + "*" * r["extrapolated"] for _, r in own.iterrows()}
        cells = {title.capitalize(): shown[name] for name, title in SHIFTS.items()}
        rows.append({"Dataset": dataset + on_medium(medium), **cells})
    caption = f"Each strain minus the reference: {claims.summary}."
    caveats = shifts.loc[shifts["extrapolated"], "caveat"].str.split("\n").explode().unique()
    blocks: list[Block] = [ReportTable(pd.DataFrame(rows), caption, "strain_shifts.parquet")]
    note = "* This comes from the model and its prior more than from the data, and is no finding."
    return blocks + [f"{note} {some(caveats, 6, ' ')}"] * bool(len(caveats))


def _cause_table(causes: pd.DataFrame, claims: Claims) -> ReportTable:
    ends = causes[["share_median", "share_low", "share_high"]].to_numpy() * 100
    columns = {
        "Strain": causes["strain"],
        "Cause": causes["cause"],
        "Change in": causes["change"].map(CHANGES).fillna(""),
        "Size": [_size(row) for _, row in causes.iterrows()],
        "Share of the difference (%)": [span(m, low, high, 0) for m, low, high in ends],
        "Largest in": causes["first"].map(percent),
        "Needed": causes["needed"].map({True: "yes", False: ""}),
    }
    caption = (
        f"{sentence(claims.summary)} A cause's share is the part of the difference that goes when "
        f"it alone is undone. It is needed if that passes {LEAST_SHARE:.0%} in "
        f"{LEAST_FIRST:.0%} of the particles. A change in every enzyme may stand for one in the "
        "few that limit growth."
    )
    return ReportTable(pd.DataFrame(columns), caption, "strain_causes.parquet", limit=60)


def _point_table(rows: pd.DataFrame, claims: Claims) -> ReportTable:
    rows = rows.sort_values("clear", ascending=False, kind="stable")
    columns = {
        "Strain": rows["strain"],
        "Measurement": [f"{row['observable']} {_place(row)}" for _, row in rows.iterrows()],
        "Difference": [_difference(row) for _, row in rows.iterrows()],
        "Clear": rows["clear"].map({True: "yes", False: ""}),
    }
    caption = f"Each strain minus the reference: {claims.summary}."
    return ReportTable(pd.DataFrame(columns), caption, "strain_differences.parquet")


def strain_sections(
    differences: pd.DataFrame, shifts: pd.DataFrame, causes: pd.DataFrame
) -> list[ReportSection]:
    """The section on strains, or an empty list if the study compares none."""
    if differences.empty:
        return []
    claims, curves = Claims.of(differences), _curves(differences)
    answers = answer_by_strain(differences, shifts, causes)
    blocks: list[Block] = [
        *failed_solves(int(differences["failed"].sum())),
        f"The strains share their parameters, and each differs from "
        f"{differences['reference'].iloc[0]} in a few. Differences are taken within each particle, "
        "so what the strains have in common cancels. A difference is clear if zero lies outside a "
        "band that holds 90% of the particles in all of a strain's conditions at once.",
        *(answers.values() if len(answers) > MOST_ANSWERS else ()),
    ]
    if curves:
        caption = f"{sentence(claims.summary)} Points are measurements."
        if len(curves) > MOST_FIGURE_ROWS:
            caption += f" These are the first {MOST_FIGURE_ROWS} of {len(curves)} curves."
        caption += " The numbers are in strain_differences.parquet."
        blocks.append(Plot("strain-differences", partial(strains_figure, differences), caption))
    drawn = [row for rows in curves for row in rows.index]
    if len(points := differences.drop(index=drawn)):
        blocks.append(_point_table(points, claims))
    blocks += _shift_blocks(shifts, claims)
    # Where strains do not clearly differ, there is nothing to explain.
    differing = causes["strain"].isin(differences.loc[differences["clear"], "strain"])
    blocks += [_cause_table(causes[differing], claims)] if differing.any() else []
    return [ReportSection("Strains", blocks)]
