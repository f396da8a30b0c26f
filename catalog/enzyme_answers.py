"""A stored run as an ensemble, and the tables of its enzyme analyses."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import pandas as pd

from catalog.analyses import sampled
from catalog.files import read_parquet, write_table
from catalog.runs.run import Run
from etcmodel.analysis.answers import Answers
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.fit import PARTICLES
from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.inference import METHODS


def ensemble_of(run: Run, evaluator: Evaluator | None = None, members: int = PARTICLES) -> Ensemble:
    """At most `members` of the particles that the run's analyses describe."""
    independent = METHODS[run.settings.method].threshold is None
    return Ensemble(evaluator or run.evaluator(), sampled(run, members), independent)


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        write_table(folder / f"{name}.parquet", table)


def read_answers(run: Run) -> Answers:
    """What AnalyseEnzymes wrote."""
    return Answers(*(read_parquet(run.folder / f"{f.name}.parquet") for f in fields(Answers)))
