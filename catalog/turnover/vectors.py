"""Turnover vectors for iML1515, by name or from a file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from catalog.turnover import ecoli
from catalog.turnover.ids import directions_of
from catalog.turnover.inputs import Inputs, prepare
from catalog.turnover.schmidt import published_vectors
from catalog.turnover.tables import per_chain, read_turnover
from etcmodel.turnover.examples import Mapper
from etcmodel.turnover.learning.predictions import final_ensemble, predict
from etcmodel.turnover.learning.training import examples_of
from etcmodel.turnover.learning.validation import cross_validate
from etcmodel.turnover.proteome.comparison import PUBLISHED
from solvers.errors import EtcflowError, unknown

LEARNED = "learned"


def _learned(mapper: Mapper) -> dict[str, pd.Series]:
    """kapp,max from the published features, with the measurements and then without them."""
    rows, training, _ = prepare(Inputs(environments=0))
    examples = examples_of(training, "kappmax")
    held_out = cross_validate(examples, "grouped", repeats=1, mapper=mapper)
    table = predict(final_ensemble(examples, 1, 0), rows, training, held_out).set_index(rows["key"])
    return {LEARNED: table["turnover"], f"{LEARNED}, out of fold": table["out_of_fold"]}


def _from_file(path: Path, notes: list[str], per_complex: bool) -> dict[str, pd.Series]:
    """A direction that the file lacks takes its median, as in the paper's plain vectors."""
    model, vectors = ecoli.metabolism(), {}
    table = read_turnover(path)
    per_s = table["per_s"] if per_complex else per_chain(table)
    table = table.assign(per_s=per_s, key=directions_of(path.name, table, model, notes))
    for kind, rows in table.dropna(subset="key").groupby("kind"):
        name = f"{path.stem} {kind}".strip()
        for column, title in (("per_s", name), ("out_of_fold", f"{name}, out of fold")):
            values = rows.groupby("key")[column].max().dropna()
            if len(values):
                vectors[title] = values.reindex(model.directions.index).fillna(values.median())
        if gaps := len(model.enzymatic.index.difference(rows["key"])):
            notes.append(f"{name}: {gaps} enzymatic directions have no value and take the median.")
    return vectors


def load_vectors(
    choices: Sequence[str], notes: list[str], mapper: Mapper = map, per_complex: bool = False
) -> dict[str, pd.Series]:
    """The paper's four, which every comparison has, and then the chosen ones.

    For a model that takes values `per_complex`, a file's are not divided among the subunits.
    """
    vectors = published_vectors()
    for choice in dict.fromkeys(choices):
        if choice in PUBLISHED:
            continue
        if choice != LEARNED and not Path(choice).is_absolute():
            raise EtcflowError(unknown("turnover vector or file", choice, (LEARNED, *PUBLISHED)))
        found = (
            _learned(mapper) if choice == LEARNED else _from_file(Path(choice), notes, per_complex)
        )
        for name, vector in found.items():
            vectors[f"{name} ({choice})" if name in vectors else name] = vector
    return vectors
