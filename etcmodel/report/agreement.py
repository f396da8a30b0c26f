"""Whether runs give the same answer."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etcmodel.analysis.agreement import data_difference, separation
from etcmodel.analysis.claims import ALIKE, DIFFERENT_DATA, Claims, judge_agreement
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Plot
from etcmodel.report.run_view import RunView

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORDS = {"disagree": "No", "cannot tell": "Cannot tell", "agree": "Yes"}  # the worst first
FEWEST = 10  # particles in a run, for a classifier to learn anything
ALL_PAIRS = 5  # beyond this many runs, only replicates are paired
MAX_PAIRS = 15  # drawn


def agreement_table(runs: Sequence[RunView]) -> pd.DataFrame:
    """A row for each pair of runs: how well a classifier tells their fitted particles apart.

    `chance` is the highest AUC that luck would commonly give with so few particles. `verdict` is
    "agree", "disagree", "cannot tell" or "different data", and `reason` says why.
    """
    pairs = list(combinations(runs, 2))
    if len(runs) > ALL_PAIRS:
        pairs = [(a, b) for a, b in pairs if a.replicates(b)] or pairs[: len(runs) - 1]
    rows = []
    for a, b in pairs:
        m, n, auc = len(a.sample), len(b.sample), np.nan
        if min(m, n) >= FEWEST:
            paired = all(a.settings[key] == b.settings[key] for key in ("seed", "method"))
            auc = separation(a.sample, b.sample, a.prior, paired=paired)
        # This is three standard deviations of Mann and Whitney's statistic under the null.
        chance = min(0.5 + 3 * np.sqrt((m + n + 1) / (12 * m * n)), 1.0)
        judged = judge_agreement(auc, chance, [a.claims, b.claims])
        if not a.same_data(b):
            judged = DIFFERENT_DATA, _how_data_differ(a, b)
        rows.append((a.label, b.label, a.replicates(b), min(m, n), auc, chance, *judged))
    columns = ["run", "other", "replicates", "particles", "auc", "chance", "verdict", "reason"]
    return pd.DataFrame(rows, columns=columns)


def _how_data_differ(a: RunView, b: RunView) -> str:
    at = data_difference(a.observations, b.observations)
    text = f"{a.label} and {b.label} were fitted to different data"
    if at is None:
        return f"{text}, which have no condition in common."
    if not at["sigmas"]:
        return f"{text}: other conditions, media or noise."
    return (
        f"{text}. They are furthest apart in {at['observable']} at {at['temperature']:g} °C: "
        f"{at['observed']:.3g} against {at['observed_other']:.3g}, or {at['sigmas']:.1f} σ."
    )


def agreement_answers(agreement: pd.DataFrame) -> list[Answer]:
    """One answer on the pairs with different data, and one on the others."""
    apart, answers = agreement["verdict"] == DIFFERENT_DATA, []
    if apart.any():
        reasons = " ".join(agreement.loc[apart, "reason"].head(3))
        answers.append(Answer("Do the runs agree?", "They differ", reasons))
    if len(pairs := agreement[~apart]):
        question = "Do the runs on the same data agree?" if answers else "Do the runs agree?"
        if pairs["replicates"].any():
            question = f"Do the seeds {'' if pairs['replicates'].all() else 'of a method '}agree?"
            pairs = pairs[pairs["replicates"]]
        verdict = next(verdict for verdict in WORDS if verdict in set(pairs["verdict"]))
        worst = pairs[pairs["verdict"] == verdict].sort_values("auc", ascending=False).iloc[0]
        answers.append(Answer(question, WORDS[verdict], worst["reason"]))
    return answers


def one_seed_answer(claims: Claims, chains: str = "") -> Answer:
    """What a run shows of other seeds by itself. `chains` is `RunView.chains`."""
    question, count = "Would another seed agree?", claims.members
    if not claims.posterior:
        return Answer(question, "Not tested", "This is one seed, and another may well differ.")
    if not claims.finished:
        return Answer(question, "Cannot tell", "The search has not finished.")
    if not claims.has_spread:
        return Answer(question, "Cannot tell", "There are too few particles.")
    if chains:
        detail = f"Each started from its own fit. {chains}. That does not show a right model."
        return Answer(question, "Its chains agree", detail)
    # The standard error of a normal sample's median, over the width of its interval. That holds
    # 90%, or is the range of a small sample, whose expected ends are given by Blom's formula.
    width = 2 * NormalDist().inv_cdf(min(0.95, (count - 0.375) / (count + 0.25)))
    share = 1.253 / np.sqrt(count) / width
    detail = (
        "Each particle was fitted from its own draw of the prior, so their spread already shows "
        f"what the seed does. Another seed would move a median by about {np.sqrt(2) * share:.0%} "
        "of its interval. That says nothing of whether the model is right."
    )
    return Answer(question, f"These are {count} independent fits", detail)


def agreement_blocks(runs: Sequence[RunView], agreement: pd.DataFrame) -> list[Block]:
    first = agreement.sort_values("replicates", ascending=False, kind="stable").iloc[0]
    by_label, prior = {run.label: run for run in runs}, runs[0].prior
    shifts = {}
    for label in first[["run", "other"]]:
        moved = by_label[label].sample.mean(axis=0) - prior.mean
        shifts[label] = moved[prior.sd > 0] / prior.sd[prior.sd > 0]
    caption = "How far the mean of each parameter lies from the prior's, in two runs. "
    if first["verdict"] == DIFFERENT_DATA:
        caption += "Their data differ, so points off the diagonal may come from the data."
    else:
        caption += (
            "What the data decide falls on the diagonal; the scatter around it comes from the seed."
        )
    if (agreement["verdict"] != DIFFERENT_DATA).any():
        caption += (
            " Right: a classifier's success at telling which run a fitted particle came from, for "
            "runs on the same data. In the shaded part it cannot. That shows a stable method, not "
            "a right answer."
        )
    return [
        Plot("seed-agreement", partial(agreement_figure, pd.DataFrame(shifts), agreement), caption)
    ]


def agreement_figure(moved: pd.DataFrame, agreement: pd.DataFrame) -> "Figure":
    """Two runs' shifts of each parameter (the columns of `moved`), and each pair's AUC."""
    pairs = agreement[agreement["verdict"] != DIFFERENT_DATA]
    pairs = pairs.sort_values("replicates", ascending=False, kind="stable").head(MAX_PAIRS)
    size = 5.2, max(3.3, 0.4 * len(pairs))
    figure, (shifts, *others) = style.panels(2 if len(pairs) else 1, size=size)
    (first, second), (x, y) = moved.columns, moved.to_numpy().T
    ends = 1.05 * np.abs([x, y]).max() * np.array([-1, 1])
    shifts.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
    style.scatter(shifts, x, y)
    style.label(shifts, first, second, "Shift of each parameter (prior sd)")
    if not others:
        return figure

    (scores,), rows = others, np.arange(len(pairs))
    scores.axvspan(0.3, ALIKE, color=style.GREEN, alpha=0.12, linewidth=0)
    scores.axvline(0.5, color=style.GREY, linewidth=0.8, linestyle="--")
    style.scatter(scores, pairs["auc"], rows, style.BLACK, markersize=8, alpha=1)
    scores.set_yticks(rows, pairs["run"] + "\nand " + pairs["other"], fontsize=8)
    scores.set(
        xlim=(min(0.3, pairs["auc"].fillna(1).min() - 0.03), 1.03), ylim=(len(pairs) - 0.5, -0.5)
    )
    style.label(scores, "Cross-validated AUC", title="Can the runs be told apart?")
    return figure
