"""How runs differ in growth and in what limits it, whether or not they share a model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.network.naming import in_a_cell, shortened
from etcmodel.report import style
from etcmodel.report.enzymes.growth import cardinal_table
from etcmodel.report.page import Answer, Block, Plot, ReportSection, ReportTable, Subheading
from etcmodel.report.run_view import RunView
from etcmodel.report.words import culture_name, percent, span
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CULTURE = ["run", "dataset", "medium"]
MOST_CURVES, MOST_NAMED, MOST_GROUPS = 6, 4, 12
TITLES = {"heat": "In the heat", "optimum": "Near the optimum", "cold": "In the cold"}
QUESTIONS = {"optimum": "Where is growth fastest?", "upper_limit": "Where does growth end?"}


class GrowthComparison(NamedTuple):
    """The tables that compare growth. The first two stack the runs' own, with a column `run`."""

    growth_curve: pd.DataFrame
    cardinal_temperatures: pd.DataFrame
    matched_steps: pd.DataFrame


def growth_answers(growth: GrowthComparison, claims: Mapping[str, Claims]) -> list[Answer]:
    """The headlines on the optimum, upper limit and limiting step of each run's first curve."""
    cardinal = growth.cardinal_temperatures.drop_duplicates(["run", "quantity"])
    answers = [
        _cardinal_answer(question, rows, claims)
        for quantity, question in QUESTIONS.items()
        if len(rows := cardinal[cardinal["quantity"] == quantity])
    ]
    return [*answers, *_step_answers(growth.matched_steps, claims)]


def _cardinal_answer(question: str, rows: pd.DataFrame, claims: Mapping[str, Claims]) -> Answer:
    stated = rows[~rows["extrapolated"].astype(bool) & rows["median"].notna()]
    details = [
        f"{row['run']} ({culture_name(row)}): "
        + (f"{span(row['median'], row['low'], row['high'], 1)} °C. " if k in stated.index else "")
        + (row["caveat"] or "No particle has one." * (k not in stated.index))
        for k, row in rows.head(MOST_NAMED).iterrows()
    ]
    detail = " ".join(text.strip() for text in details)
    if len(stated) < max(len(rows), 2):
        return Answer(question, "The data do not show it for every run", detail)
    low, high = (stated.loc[k] for k in stated["median"].sort_values().index[[0, -1]])
    doubt = claims[low["run"]].doubt or claims[high["run"]].doubt
    if not high["low"] > low["high"]:
        # A fit that is in doubt may have missed a difference.
        verdict = "Cannot tell" if doubt else "No clear difference"
        return Answer(question, verdict, f"{detail} {doubt or 'The intervals overlap.'}")
    verdict = f"{high['median'] - low['median']:.1f} °C higher in {high['run']}"
    verdict += f" than in {low['run']}" * (len(stated) > 2)
    return Answer(question, "Perhaps " * bool(doubt) + verdict, f"{detail} {doubt}".strip())


def _step_answers(steps: pd.DataFrame, claims: Mapping[str, Claims]) -> list[Answer]:
    if steps.empty:
        return []
    regime = steps["regime"].iloc[0]
    question = f"Does the same step limit growth {TITLES[regime].lower()}?"
    rows = steps[steps["regime"] == regime].sort_values(["first", "share"], ascending=False)
    leaders = rows.drop_duplicates("run").sort_index()
    if leaders["first"].isna().any():
        return [Answer(question, "Too few particles to tell")]
    details = [
        f"{row.run} at {row.temperature:g} °C: {row.label} leads in {percent(row.first)} of the "
        f"particles, and in {percent(row.prior_first)} under the prior alone."
        if pd.notna(row.prior_first)
        else f"{row.run} at {row.temperature:g} °C: {row.label} leads in {percent(row.first)}."
        for row in leaders.head(MOST_NAMED).itertuples()
    ]
    same = leaders["group"].nunique() == 1
    # Leaders differ only if each is known to be a step of the other model too.
    comparable = rows.loc[rows["group"].isin(leaders["group"]), "share"].notna().all()
    if not comparable:
        details.append("A leading step has no known counterpart.")
    if not comparable or (leaders["first"] <= 0.5).any():
        verdict = "Cannot tell"
    elif all(claims[row.run].may_name(row.first, row.growing) for row in leaders.itertuples()):
        verdict = "Yes" if same else "No"
    else:
        verdict = "Perhaps" if same else "Perhaps not"
    return [Answer(question, verdict, " ".join(details))]


def curves_figure(curves: pd.DataFrame, measured: Mapping[str, pd.DataFrame]) -> "Figure":
    """The runs' growth curves on one axis, with their observations, which are by run."""
    groups = [g for g in curves.groupby(CULTURE, sort=False) if len(g[1]) > 1]
    if len(groups) > MOST_CURVES:
        groups = list({key[0]: (key, rows) for key, rows in reversed(groups)}.values())[::-1]
    figure, (rates, shapes) = style.panels(2, size=(5.5, 3.8), sharex=True)
    for k, ((run, dataset, medium), rows) in enumerate(groups):
        name = shortened(f"{run}: {culture_name(rows.iloc[0])}", 60)
        seen = measured[str(run)]
        seen = seen[(seen["dataset"] == dataset) & (seen["medium"] == medium)]
        seen = seen[(seen["observable"] == "growth") & (seen["dilution"] == 0)]
        inside = ~rows["extrapolated"].astype(bool)
        for axes, unit in (rates, 1.0), (shapes, (rows["median"].max() or 1.0) / 100):
            colour, ends = style.colour(k), rows[["low", "median", "high"]].T.to_numpy() / unit
            low, median, high = ends[:, inside]
            style.band(axes, rows["temperature"][inside], low, median, high, colour, name)
            axes.plot(rows["temperature"], ends[1], ":", color=colour, linewidth=1)
            points = seen["temperature"], seen["observed"] / unit
            style.scatter(axes, *points, colour, marker=style.marker(k), alpha=1)
    style.label(rates, style.TEMPERATURE, style.GROWTH)
    style.label(shapes, style.TEMPERATURE, "Share of its own peak (%)")
    style.legend(figure)
    return figure


def steps_figure(steps: pd.DataFrame) -> "Figure":
    """Each run's share of control in each group, from one regime of the table `matched_steps`."""
    steps, runs = steps[steps["group"] < MOST_GROUPS], list(steps["run"].unique())
    labels = steps[steps["steps"] != ""].groupby("group")["label"]
    names = [min(own, key=len) for _, own in labels]
    height, inches = 0.8 / len(runs), len(names) * min(0.16 * len(runs), 0.8)
    figure, (axes,) = style.panels(size=(10.5, 1.3 + inches))
    for k, run in enumerate(runs):
        rows = steps[steps["run"] == run]
        y = rows["group"].to_numpy() + (k + 0.5) * height - 0.4
        name = f"{shortened(run, 40)}, {rows['temperature'].iloc[0]:g} °C"
        axes.barh(y, 100 * rows["share"].fillna(0), height, color=style.colour(k), label=name)
        for place in y[rows["share"].isna()]:
            axes.text(0, place, " no counterpart", va="center", fontsize=7, color=style.colour(k))
    axes.set_yticks(np.arange(len(names)), [shortened(name, 64) for name in names], fontsize=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    style.label(axes, "Share of control (%)")
    style.legend(figure)
    return figure


def growth_sections(runs: Sequence[RunView], growth: GrowthComparison) -> list[ReportSection]:
    """The sections on growth curves and limiting steps, if the runs have any."""
    sections = []
    if len(cardinal := growth.cardinal_temperatures):
        measured = {run.label: run.observations for run in runs}
        bands = " or ".join(dict.fromkeys(run.claims.summary for run in runs))
        caption = (
            f"The highest growth rate ({bands}), over the measurements. A curve is dotted outside "
            "the fitted range, where it comes from the model and its prior."
        )
        plot = Plot("growth-curves", partial(curves_figure, growth.growth_curve, measured), caption)
        caveats = cardinal[cardinal["caveat"] != ""].drop_duplicates([*CULTURE, "caveat"])
        notes = [f"{r['run']} ({culture_name(r)}): {r['caveat']}" for _, r in caveats.iterrows()]
        sections.append(ReportSection("Growth", [plot, cardinal_table(cardinal, bands), *notes]))
    if len(growth.matched_steps):
        sections.append(ReportSection("What limits growth", _step_blocks(growth.matched_steps)))
    return sections


def _step_blocks(steps: pd.DataFrame) -> list[Block]:
    cultures = (
        f"{culture_name(r)} in {r['run']}" for _, r in steps.drop_duplicates("run").iterrows()
    )
    blocks: list[Block] = [
        "These are the steps with most control over growth in each run, beside their "
        f"counterparts in the others ({some(cultures)}). Each run is taken at its own "
        "temperatures. A share also reflects how a model was built and the kcats that it was "
        "given, and in the heat it owes much to the prior. So a difference is a lead to follow up, "
        "and no proof that the organisms differ.",
        *steps.attrs.get("notes", ()),
    ]
    if steps["share"].isna().any():
        blocks.append(
            "Where no counterpart was found, the other model lacks the step, gives it no enzyme, "
            "or does not annotate it. A table of orthologs (--orthologs) can match more."
        )
    for regime, rows in steps.groupby("regime", sort=False):
        caption = "Each step's share of the control over growth, averaged over the particles."
        blocks += [
            Subheading(TITLES[str(regime)]),
            Plot(f"steps-{regime}", partial(steps_figure, rows), caption),
        ]
        if not rows["matched_by"].isin(["", "same reaction"]).all() or rows["share"].isna().any():
            blocks.append(_counterparts(rows))
    return blocks


def _counterparts(steps: pd.DataFrame) -> ReportTable:
    rows = []
    for _, group in steps.groupby("group"):
        found = {
            f"In {row.run}": f"{row.label}: {row.share:.1%}" if row.steps else "none found"
            for row in group.itertuples()
        }
        pathway = next(filter(None, group["pathway"]), "")
        evidence = "; ".join(dict.fromkeys(filter(None, group["matched_by"])))
        rows.append(found | {"Pathway": in_a_cell(pathway), "Matched by": evidence})
    caption = "The same steps in each model's words. Those that cannot be told apart are summed."
    return ReportTable(pd.DataFrame(rows), caption, "matched_steps.parquet", MOST_GROUPS)
