"""What the data constrain, and what to measure next."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.enzymes import next_measurement as assumed
from etcmodel.analysis.intervals import LEVELS
from etcmodel.network.naming import in_a_cell
from etcmodel.noise import ASSUMED_SD
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Plot, ReportSection, ReportTable, Subheading
from etcmodel.report.words import about_culture, failed_solves, percent, spans
from etcmodel.thermal import THERMAL
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_DIRECTIONS, OF_A_KIND, APART_CELSIUS = 30, 3, 3.0
FLOOR = 0.01  # of the singular values' axis


def constraint_section(answers: Answers) -> ReportSection:
    parameters, directions = answers.constrained_parameters, answers.constrained_directions
    found, members = parameters[parameters["constrained"]], parameters.attrs["members"]
    near = (
        f"Near a fitted particle, the data constrain {directions['constrained'].sum()} "
        f"combinations of the {len(parameters):,} parameters more than the prior does."
        if directions["members"].any()
        else "The solver failed in every particle, so no combination of parameters was tested."
    )
    if not answers.claims.has_spread:
        alone = "There are too few particles to tell which parameters differ from their prior."
        return ReportSection("What the data constrain", [f"{near} {alone}"])
    caption = (
        "Left: each parameter against its prior. The grey cloud's size is mostly sampling noise. "
        "Right: singular values of the Jacobian in units of noise and prior sd, with the "
        "particles' spread. Above 1, the data outweigh the prior. constrained_directions.parquet "
        "names the leading parameters of each."
    )
    blocks: list[Block] = [
        f"{near} Taken one at a time, "
        f"{len(found)} parameters differ from their prior by more than chance gives in "
        f"{members} particles. The others may have changed by less than this ensemble can show.",
        *failed_solves(int(directions["failed"].max())),
        Plot("constrained", partial(constraint_figure, parameters, directions), caption),
    ]
    if len(steps := answers.constrained_steps.query("constrained > 0")):
        blocks += [*_by_step(steps), *_by_pathway(steps), Subheading("By parameter")]
    if len(found):
        columns = {
            "Parameter": found["label"].map(in_a_cell),
            "Prior": _plus_minus(found["prior_mean"], found["prior_sd"]),
            "Fitted": _plus_minus(found["mean"], found["sd"]),
            "Shift (prior sd)": found["shift"].round(1),
            "sd, fitted / prior": found["sd_ratio"].round(2),
            "Tm measured": found["tm_measured"].astype(object).where(found["kind"] == "Tm", None),
        }
        caption = "Mean ± sd. Tm and Topt are in K, dCpt in J/mol/K, and lnkcat is ln of a factor."
        if "shifted_median" in found:
            shifted = pd.Series(spans(found, "shifted_", 1), found.index)
            columns["With the shared shifts"] = shifted.where(found["kind"].isin(THERMAL), "")
            caption += f" The last column is what they come to ({answers.claims.summary})."
        blocks.append(
            ReportTable(pd.DataFrame(columns), caption, "constrained_parameters.parquet", 15)
        )
    return ReportSection("What the data constrain", blocks)


def _by_step(steps: pd.DataFrame) -> list[Block]:
    columns = {
        "Step": steps["label"],
        "Pathway": steps["pathway"].map(in_a_cell),
        "Constrained": [some(map(in_a_cell, which.split(", ")), 4) for which in steps["which"]],
        "Of parameters": steps["parameters"],
        "Least sd, fitted / prior": steps["sd_ratio"].round(2),
    }
    table = pd.DataFrame(columns).drop(columns=[] if steps["pathway"].any() else "Pathway")
    caption = (
        "The steps whose enzymes the data constrain, the clearest first. An enzyme of several "
        "steps is listed under the one with most control over growth."
    )
    return [Subheading("By step"), ReportTable(table, caption, "constrained_steps.parquet", 15)]


def _by_pathway(steps: pd.DataFrame) -> list[Block]:
    by_pathway = steps[steps["pathway"] != ""].groupby("pathway")["constrained"]
    counts = by_pathway.agg(["size", "sum"]).sort_values("sum", ascending=False, kind="stable")
    columns = {
        "Pathway": counts.index.map(in_a_cell),
        "Steps": counts["size"].to_numpy(),
        "Constrained parameters": counts["sum"].to_numpy(),
    }
    table = ReportTable(pd.DataFrame(columns), "The same steps, counted by pathway.", limit=10)
    return [Subheading("By pathway"), table] if len(counts) else []


def _plus_minus(means: pd.Series, sds: pd.Series) -> list[str]:
    digits = [0 if abs(mean) >= 1000 else 1 if abs(mean) >= 10 else 3 for mean in means]
    rows = zip(means, sds, digits, strict=True)
    return [f"{round(mean, d) + 0.0:.{d}f} ± {sd:.{d}f}" for mean, sd, d in rows]


def constraint_figure(parameters: pd.DataFrame, directions: pd.DataFrame) -> "Figure":
    """What the data constrain, from `constrained_parameters` and `constrained_directions`."""
    figure, (left, right) = style.panels(2)
    for constrained, rows in parameters.groupby("constrained"):
        colour, name = (
            (style.VERMILION, "constrained") if constrained else (style.GREY, "not told apart")
        )
        style.scatter(left, rows["shift"], rows["sd_ratio"], colour, label=name)
    style.label(left, "Shift of the mean (prior sd)", "sd, fitted / prior", "Parameters")
    shown = directions.head(SHOWN_DIRECTIONS)
    low, middle, high = (shown[f"singular_{e}"].clip(lower=FLOOR) for e in LEVELS)
    style.band(right, shown["direction"], low, middle, high)
    right.axhline(1, color=style.GREY, linewidth=0.8, linestyle="--")
    right.set_yscale("log")
    style.label(right, "Direction", "Singular value", "Directions")
    style.legend(figure)
    return figure


def _name(row: pd.Series) -> str:
    if row["kind"] == "Tm":
        return f"Tm of {in_a_cell(row['quantity'])}"
    what = f"{row['kind'].capitalize()} of {in_a_cell(row['quantity'])}"
    what = "Growth" if row["kind"] == "growth" else what
    return f"{what} at {row['temperature']:g} °C {about_culture(row)}"


def next_answer(answers: Answers) -> Answer:
    table, question = answers.next_measurements, "What to measure next?"
    if table.attrs["members"] < assumed.FEWEST_MEMBERS:
        why = f"A ranking needs at least {assumed.FEWEST_MEMBERS} particles."
        return Answer(question, "Too few particles to tell", why)
    if table.empty and answers.growth_curve["failed"].any():
        return Answer(question, "Not known", "The solver failed in too many particles.")
    if not table["reliable"].any():
        why = "No measurement promises more than chance correlations do in this ensemble."
        return Answer(question, "Nothing stands out", why)
    best = table.iloc[0]
    parts = {"growth": best["growth_reduction"], "flux": best["flux_reduction"]}
    gains = [f"{percent(max(v, 0))} of the {k}" for k, v in parts.items() if pd.notna(v)]
    detail = f"It would remove about {' and '.join(gains)} predictions' variance."
    return Answer(question, _name(best), f"{detail} {answers.claims.doubt}".strip())


def _distinct(rows: pd.DataFrame) -> pd.DataFrame:
    """The best few, without the same measurement at neighbouring temperatures."""
    kept: list[pd.Series] = []
    for _, row in rows.iterrows():
        what = ["quantity", "dataset", "medium"]
        same = (k for k in kept if k[what].equals(row[what]))
        if not any(abs(k["temperature"] - row["temperature"]) < APART_CELSIUS for k in same):
            kept.append(row)
        if len(kept) == OF_A_KIND:
            break
    return pd.DataFrame(kept)


def next_section(answers: Answers) -> ReportSection:
    table, title = answers.next_measurements, "What to measure next"
    if not len(table):
        return ReportSection(title, [next_answer(answers).detail])
    best = pd.concat(_distinct(rows) for _, rows in table.groupby("kind")).sort_index()
    columns = {
        "Measurement": [_name(row) for _, row in best.iterrows()],
        "Growth variance removed": best["growth_reduction"].clip(lower=0).map(percent),
        "Flux variance removed": best["flux_reduction"].clip(lower=0).map(percent),
        "Mean": best["reduction"].clip(lower=0).map(percent),
        "Beyond chance": best["reliable"],
    }
    caption = (
        f"The best of each kind, each on its own. Among {len(table):,} candidates, chance alone "
        f"gives a mean of up to {percent(table['chance'].iloc[0])}."
    )
    blocks: list[Block] = [
        "A measurement helps where the particles disagree on it by more than its noise, and that "
        "disagreement goes with theirs on the growth curves and the panel's fluxes.",
        ReportTable(pd.DataFrame(columns), caption, "next_measurements.parquet"),
        f"Assumed noise: the study's for growth, or else {percent(ASSUMED_SD)} of its peak; "
        f"{percent(assumed.FLUX_ERROR)} for a flux, "
        f"{percent(assumed.ABUNDANCE_ERROR)} for an abundance and {assumed.MEASURED_TM_SD} K for a "
        "Tm. An abundance's figure is a best case, as a cell may hold more than it uses.",
    ]
    return ReportSection(title, blocks)
