"""The few lines that a command ends with."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from catalog.runs.run import open_run
from catalog.storage.files import read_parquet

MOST_ROWS = 30


def describe_scores(scores: pd.DataFrame) -> str:
    """The particles' median R² on each dataset, and the best particle's."""
    scored = scores.select_dtypes("number").dropna(subset="r2")
    if scored.empty:
        return "No particle has a score."
    lines = {f"median of {len(scored):,}": scored.median()} if len(scored) > 1 else {}
    lines["best particle"] = scored.iloc[scored["r2"].argmax()]
    table = pd.DataFrame(lines).T.rename(columns={"r2": "overall"}).rename_axis(columns="R²")
    return str(table.to_string(float_format="{:.4f}".format))


def describe_cautions(texts: Iterable[str]) -> list[str]:
    return [f"caution: {text}" for text in texts]


def describe_run(folder: Path, asked_generations: int) -> str:
    """What limits the run's claims, how far it went, and the misfit of each observable."""
    from catalog.results.analyses import assess
    from etcmodel.report.fit import misfit_rows

    run = open_run(folder)
    last, evaluations = run.history[["generation", "evaluations"]].iloc[-1]
    progress = f"At generation {last:,}, with {evaluations:,} particles evaluated"
    if last > asked_generations:
        progress += f" (the run already had more than the {asked_generations:,} asked for)"
    if run.scores["r2"].isna().all():
        return f"{progress}\nNo particle has a score: see {folder / 'failures'}"
    claims, misfit = assess(run)
    lines = [*describe_cautions(claims.cautions()), progress]
    if len(misfit):
        lines.append(misfit_rows(misfit).to_string(index=False, max_rows=MOST_ROWS))
    return "\n".join([*lines, describe_scores(run.scores), f"Results: {folder}"])


def describe_answers(folder: Path) -> list[str]:
    """The optimum, kcats, strains and doubtful exchanges, from the tables of AnalyseEnzymes."""
    from etcmodel.analysis.strains import TABLES
    from etcmodel.report.enzymes.growth import cardinal_answer
    from etcmodel.report.kcats import kcat_answer
    from etcmodel.report.strains import strain_answers

    asked = {"cardinal_temperatures": cardinal_answer, "kcat_changes": kcat_answer}
    tables = {name: read_parquet(folder / f"{name}.parquet") for name in asked}
    answers = [str(asked[name](table)) for name, table in tables.items() if len(table)]
    answers += map(str, strain_answers(*(read_parquet(folder / f"{n}.parquet") for n in TABLES)))
    doubts = read_parquet(folder / "exchanges.parquet").attrs["cautions"]
    return [*answers, *describe_cautions(doubts)]


def describe_evaluation(folder: Path) -> str:
    scores = read_parquet(folder / "scores.parquet")
    lines = [describe_scores(scores), f"Results: {folder}"]
    if failed := scores["r2"].isna().sum():
        lines.insert(
            0, f"The solver failed on {failed:,} of {len(scores):,}: see {folder / 'failures'}"
        )
    return "\n".join(lines)
