"""The few lines that a command ends with."""

from pathlib import Path

import pandas as pd

from catalog.files import read_parquet
from catalog.runs.checkpoints import survey


def describe_scores(scores: pd.DataFrame) -> str:
    """The best particle's R² on each dataset, and the spread over all the particles."""
    scored = scores.select_dtypes("number").dropna(subset="r2")
    if scored.empty:
        return "No particle has a score."
    lines = {"best particle": scored.iloc[scored["r2"].argmax()]}
    if len(scored) > 1:
        lines[f"median of {len(scored):,}"] = scored.median()
    table = pd.DataFrame(lines).T.rename(columns={"r2": "overall"}).rename_axis(columns="R²")
    return str(table.to_string(float_format="{:.4f}".format))


def describe_run(folder: Path, asked_generations: int, members: int | None) -> str:
    """`members` is the size asked of an ensemble, which is usable only once it has ended."""
    scores = read_parquet(folder / "scores.parquet")
    history = read_parquet(folder / "history.parquet")
    last, evaluations = history[["generation", "evaluations"]].iloc[-1]
    lines = [f"At generation {last:,}, with {evaluations:,} particles evaluated"]
    if last > asked_generations:
        lines[0] += f" (the run already had more than the {asked_generations:,} asked for)"
    if members and not survey(folder).ended:
        lines.append("The ensemble has not settled, so it is no posterior: raise --generations")
    elif members and (left_out := members - len(scores)):
        lines.append(
            f"{left_out:,} of {members:,} members could not fit the data, and are left out"
        )
    if failed := history["failed"].sum():
        lines.append(
            f"The solver failed on {failed:,}, which were left out: see {folder / 'failures'}"
        )
    return "\n".join([*lines, describe_scores(scores), f"Results: {folder}"])


def describe_evaluation(folder: Path) -> str:
    scores = read_parquet(folder / "scores.parquet")
    lines = [describe_scores(scores), f"Results: {folder}"]
    if failed := scores["r2"].isna().sum():
        lines.insert(
            0, f"The solver failed on {failed:,} of {len(scores):,}: see {folder / 'failures'}"
        )
    return "\n".join(lines)
