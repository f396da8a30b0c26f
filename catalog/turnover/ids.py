"""From the ids in a user's table to a model's genes and directions."""

import pandas as pd

from catalog.tables import Table
from catalog.turnover.tables import GENE
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError, some


def matched(
    table: str, ids: pd.Series, keys: pd.Series, example: str, notes: list[str]
) -> pd.Series:
    """Mark the ids that the model knows, and note the others."""
    strangers = list(dict.fromkeys(ids[keys.isna() & (ids != "")]))
    if keys.isna().all():
        raise EtcflowError(
            f"{table}: none of its ids ({some(strangers, 3) or 'blank'}) is in the model,"
            f" whose ids look like {example}"
        )
    if strangers:
        notes.append(f"{table}: not in the model are {some(strangers, 20)}.")
    return keys.notna()


def directions_of(name: str, ids: pd.DataFrame, model: Metabolism, notes: list[str]) -> pd.Series:
    """The direction of each row that names one of the model's reactions."""
    keys = pd.Series(map(model.lookup.find, ids["reaction"], ids["backward"]), ids.index, object)
    example = model.enzymatic["reaction"].iloc[0]
    return keys[matched(name, ids["reaction"], keys, example, notes)]


def genes_of(table: Table, model: Metabolism, notes: list[str]) -> pd.Series:
    ids = pd.Series(table.require(*GENE).cells)
    keys = ids.str.casefold().map(model.gene_of)
    return keys[matched(table.name, ids, keys, next(iter(model.proteins)), notes)]
