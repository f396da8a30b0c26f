"""What the fit made of the model's kcats."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import Claims
from etcmodel.network.naming import LONGEST_GENE, in_a_cell, shortened
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Command, Plot, ReportSection, ReportTable
from solvers.errors import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN, NAMED = 20, 3
LONGEST_REACTION = 44  # characters, in a headline or along an axis
LEAST_GAIN_SIGMAS, MOST_OF_THE_GAIN = 0.5, 0.5


def _figures(value: float, digits: int = 2) -> str:
    """A number to this many significant digits, with no exponent."""
    if not np.isfinite(value):
        return "–"
    return np.format_float_positional(value, digits, unique=False, fractional=False, trim="-")


def _with_interval(rows: pd.DataFrame, prefix: str = "") -> list[str]:
    ends = rows[[prefix + end for end in ("median", "low", "high")]].to_numpy(float)
    return [
        _figures(median) + f" ({_figures(low)} to {_figures(high)})" * bool(np.isfinite(low))
        for median, low, high in ends
    ]


def kcat_answer(changes: pd.DataFrame) -> Answer:
    """The headline on fitted kcats, from the table `kcat_changes`."""
    question, steps = "Which kcats had to change?", changes[1:]
    start, fitted = changes["rms_sigmas"].iloc[0], changes.attrs["fitted"]
    if not np.isfinite(start - fitted):
        return Answer(question, "Not known", "The solver failed.")
    gain = (
        f"The prior's kcats miss the data by {start:.1f} σ, and the fitted ones by {fitted:.1f} σ."
    )
    if start - fitted < LEAST_GAIN_SIGMAS:
        return Answer(question, "None helped", f"{gain} {Claims.of(changes).doubt}".strip())
    if steps.empty:
        return Answer(question, "Many together", f"{gain} No single change does much of that.")
    # A change in several genes goes by its reaction alone, since one gene would mislead.
    genes = (
        f" ({shortened(g, LONGEST_GENE)})" if g and "," not in g else "" for g in steps["genes"]
    )
    names = [
        f"{shortened(name, LONGEST_REACTION)}{gene} × {_figures(factor)}"
        for name, gene, factor in zip(steps["name"], genes, steps["factor"], strict=True)
    ]
    verdict = some(names, NAMED)
    if steps["explained"].iloc[-1] < MOST_OF_THE_GAIN:
        verdict = "Many together"
    which = "The best change gives" if len(steps) == 1 else f"The best {len(steps)} changes give"
    share = f"{which} {min(steps['explained'].iloc[-1], 1):.0%} of the gain."
    return Answer(question, verdict, f"{gain} {share} {Claims.of(changes).doubt}".strip())


def kcat_figure(kcats: pd.DataFrame) -> "Figure":
    """The factors on the kcats that the data moved most, from the table `kcats`."""
    rows = kcats.head(SHOWN).sort_values("factor_median")
    figure, (axes,) = style.panels(size=(9.0, 1.4 + 0.22 * len(rows)))
    places = np.arange(len(rows))
    ends = (rows[f"prior_{end}"] / rows["prior"] for end in ("low", "high"))
    if rows["prior_low"].notna().any():
        axes.hlines(places, *ends, color="#E6E6E6", linewidth=8, label="prior: 90% interval")
    axes.axvline(1, color=style.GREY, linewidth=0.8, linestyle="--")
    looks = (True, style.VERMILION, "moved by the data"), (False, style.GREY, "within chance")
    for moved, colour, name in looks:
        if (at := (rows["moved"] == moved).to_numpy()).any():
            axes.hlines(places[at], rows["factor_low"][at], rows["factor_high"][at], color=colour)
            style.scatter(axes, rows["factor_median"][at], places[at], colour, label=name, alpha=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(lambda value, _: _figures(value))
    pairs = zip(rows["gene"], rows["reaction_name"].fillna(""), strict=True)
    names = [
        f"{shortened(gene, LONGEST_GENE)} · {shortened(name, LONGEST_REACTION)}"
        for gene, name in pairs
    ]
    axes.set_yticks(places, names, fontsize=9)
    style.label(axes, "Fitted kcat / prior kcat")
    style.legend(figure)
    return figure


def kcat_section(answers: Answers, export_command: str = "") -> ReportSection:
    kcats, changes, claims = answers.kcats, answers.kcat_changes, answers.claims
    moved = kcats[kcats["moved"]]
    blocks: list[Block] = [
        f"Of {len(kcats):,} enzymes, the data moved the kcats of {len(moved)} by more than chance "
        f"gives in {claims.members} particles. The others follow the factor that all share, and "
        "keep most of their prior's uncertainty. A fitted kcat is what the model needs in order to "
        "match the cultures. It also stands in for saturation, regulation and errors in the "
        "network, so it is a value to check, and no measurement.",
        *([_change_table(changes)] if len(changes) > 1 else []),
        Plot(
            "kcats",
            partial(kcat_figure, kcats),
            f"The kcats with the clearest change ({claims.summary}), the shared factor included.",
        ),
    ]
    if len(moved):
        columns = {
            "Gene": moved["gene"].map(in_a_cell),
            "Enzyme": moved["enzyme"].map(in_a_cell),
            "Reaction": moved["reaction_name"].map(in_a_cell, na_action="ignore"),
            "Prior (1/s)": moved["prior"].map(_figures),
            "Fitted (1/s)": _with_interval(moved),
            "Factor": _with_interval(moved, "factor_"),
            "Mass (mg/gDW)": (1000 * moved["mass"]).map(_figures),
        }
        caption = (
            "The kcats that the data moved, for one chain at its optimum, in the reaction that "
            "takes most of the enzyme. Its other reactions change by the same factor. A kcat is "
            "also listed where the data only narrowed its interval, as by ruling out slow values."
        )
        blocks.append(ReportTable(pd.DataFrame(columns), caption, "kcats.parquet", SHOWN))
    if export_command:
        blocks += [
            "To get your model with these kcats, for COBRApy and GECKO:",
            Command(export_command),
        ]
    return ReportSection("Fitted kcats", blocks)


def _change_table(changes: pd.DataFrame) -> ReportTable:
    columns = {
        "Change": ["none: the prior's kcats", *changes["name"][1:].map(in_a_cell)],
        "Genes": changes["genes"].map(in_a_cell),
        "Factor": ["", *changes["factor"][1:].map(_figures)],
        "RMS misfit (σ)": changes["rms_sigmas"].round(1),
        "Gain so far": changes["explained"].clip(upper=1).map("{:.0%}".format),
    }
    caption = (
        "The few changes that explain most of the gain. Each row adds the one that helps most, on "
        "top of those above it, so a reaction's factor is in addition to any on all kcats. The "
        f"fitted particles reach {changes.attrs['fitted']:.1f} σ."
    )
    return ReportTable(pd.DataFrame(columns), caption, "kcat_changes.parquet")
