"""Whether runs give the same answer."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from etcmodel.analysis.agreement import separation
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Plot
from etcmodel.report.run_view import RunView

ALIKE = 0.65  # the AUC under which two sets of particles count as one
FEWEST = 10  # particles in a run, for a classifier to learn anything
ALL_PAIRS = 5  # beyond this many runs, only replicates are paired
MAX_PAIRS = 15  # drawn


def agreement_table(runs: Sequence[RunView]) -> pd.DataFrame:
    """A row for each pair of runs: how well a classifier tells their fitted particles apart.

    `chance` is the highest AUC that luck would commonly give with so few particles.
    """
    pairs = list(combinations(runs, 2))
    if len(runs) > ALL_PAIRS:
        pairs = [(a, b) for a, b in pairs if a.replicates(b)] or pairs[: len(runs) - 1]
    rows = []
    for a, b in pairs:
        m, n = len(a.sample), len(b.sample)
        auc = separation(a.sample, b.sample, a.prior) if min(m, n) >= FEWEST else np.nan
        chance = 0.5 + 3 * np.sqrt((m + n + 1) / (12 * m * n))  # Mann and Whitney's null sd
        rows.append((a.label, b.label, a.replicates(b), min(m, n), auc, min(chance, 1.0)))
    return pd.DataFrame(rows, columns=["run", "other", "replicates", "particles", "auc", "chance"])


def agreement_answer(agreement: pd.DataFrame) -> Answer:
    question = "Do the seeds agree?"
    if agreement.empty:
        return Answer(question, "Not tested", "This is one seed. See below for how to add another.")
    if agreement["replicates"].any():
        question = question if agreement["replicates"].all() else "Do the seeds of a method agree?"
        agreement = agreement[agreement["replicates"]]
    else:
        question = "Do the runs agree?"
    if agreement["auc"].isna().all():
        return Answer(question, "Cannot tell", f"A run has fewer than {FEWEST} fitted particles.")
    worst = agreement["auc"].max()
    score = f"(AUC {'at most ' * (len(agreement) > 1)}{worst:.2f}; 0.5 is chance)"
    if worst < ALIKE:
        return Answer(question, "Yes", f"A classifier cannot tell their particles apart {score}.")
    if (agreement["auc"] >= agreement["chance"].clip(lower=ALIKE)).any():
        return Answer(question, "No", f"A classifier tells their particles apart {score}.")
    return Answer(question, "Cannot tell", f"There are too few particles to rule out luck {score}.")


def agreement_blocks(runs: Sequence[RunView], agreement: pd.DataFrame) -> list[Block]:
    pairs = agreement.sort_values("replicates", ascending=False, kind="stable").head(MAX_PAIRS)
    figure, (shifts, scores) = style.panels(2, size=(5.2, max(3.3, 0.4 * len(pairs))))
    by_label = {run.label: run for run in runs}
    first, second = (by_label[label] for label in pairs[["run", "other"]].iloc[0])
    prior, free = first.prior, first.prior.sd > 0
    x, y = (
        (run.sample.mean(axis=0) - prior.mean)[free] / prior.sd[free] for run in (first, second)
    )
    ends = 1.05 * np.abs([x, y]).max() * np.array([-1, 1])
    shifts.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--")
    style.scatter(shifts, x, y)
    style.label(shifts, first.label, second.label, "Shift of each parameter (prior sd)")

    rows = np.arange(len(pairs))
    scores.axvspan(0.3, ALIKE, color=style.GREEN, alpha=0.12, linewidth=0)
    scores.axvline(0.5, color=style.GREY, linewidth=0.8, linestyle="--")
    style.scatter(scores, pairs["auc"], rows, style.BLACK, markersize=8, alpha=1)
    scores.set_yticks(rows, pairs["run"] + "\nand " + pairs["other"], fontsize=8)
    scores.set(
        xlim=(min(0.3, pairs["auc"].fillna(1).min() - 0.03), 1.03), ylim=(len(pairs) - 0.5, -0.5)
    )
    style.label(scores, "Cross-validated AUC", title="Can the runs be told apart?")
    caption = (
        "Left: how far the mean of each parameter lies from the prior's, in two runs. What the "
        "data decide falls on the diagonal; the scatter around it is the seed's doing. Right: a "
        "classifier's success at telling which run a fitted particle came from. Runs in the shaded "
        "part agree. That shows a stable method, not a right answer."
    )
    return [Plot("seed-agreement", figure, caption)]
