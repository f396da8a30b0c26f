"""A user's table of orthologs: a column for each species, and a row for each group of genes."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, read_table
from catalog.tables.headers import name_key
from etcmodel.network.counterparts import Orthologs
from etcmodel.network.naming import Naming
from solvers.errors import EtcflowError, some, unknown


def read_orthologs(
    source: str | Path | pd.DataFrame, namings: Mapping[str, Naming]
) -> tuple[dict[str, Orthologs], list[str]]:
    """Each run's orthologs, by its label, and a note on what was read for each model.

    A model takes the column that is headed with its run's label, or else the one that names most
    of its enzymes. A cell may list several genes, as OrthoFinder's do.
    """
    from scipy.optimize import linear_sum_assignment

    table, models = read_table(source, namings), dict[tuple[str, ...], list[str]]()
    for label, naming in namings.items():
        models.setdefault(tuple(enzyme.id for enzyme in naming.enzymes), []).append(label)
    if len(table.columns) < max(len(models), 2):
        raise EtcflowError(
            f"{table.name} needs a column of genes for each model, and has only {table.listing()}"
        )
    runs = list(models.values())
    found = [[_groups(column, namings[own[0]]) for column in table.columns] for own in runs]
    headed = [[c.name in map(name_key, own) for c in table.columns] for own in runs]
    counts = np.array([[len(groups) for groups in row] for row in found])
    choice = linear_sum_assignment(counts + (counts.sum() + 1) * np.array(headed), maximize=True)
    orthologs, notes = dict[str, Orthologs](), []
    for m, c in zip(*choice, strict=True):
        label, column = runs[m][0], table.columns[c]
        naming, place = namings[label], f"{table.name}, column {column.header!r}"
        strangers = [cell for cell in column.cells if cell and not _enzymes(cell, naming)]
        first = unknown("gene", strangers[0][:80], naming.known()) if strangers else "it is empty"
        if not found[m][c]:
            examples = some(dict.fromkeys(naming.names(naming.enzymes[0].id)))
            raise EtcflowError(
                f"{place} names no enzyme of {label}, whose names are like {examples}: {first}"
            )
        orthologs |= dict.fromkeys(runs[m], found[m][c])
        notes.append(f"{place} gives orthologs for {len(found[m][c]):,} enzymes of {label}.")
        if strangers:
            notes[-1] += f" In {len(strangers):,} rows it names none ({first})."
    return orthologs, notes


def _enzymes(cell: str, naming: Naming) -> list[str]:
    """A gene may come with its database or its version, as in sce:YAL038W and sp|P00549.2|."""

    def of_gene(gene: str) -> list[str]:
        parts = re.split(r"\.\d+\b|[|:/]", gene)
        return naming.matches(gene) or [e for part in parts for e in naming.matches(part)]

    return naming.matches(cell) or [e for gene in re.split(r"[\s;,]+", cell) for e in of_gene(gene)]


def _groups(column: Column, naming: Naming) -> dict[str, set[int]]:
    """The header counts as a row too, since a list of pairs often has none."""
    groups: dict[str, set[int]] = {}
    for row, cell in enumerate((column.header, *column.cells)):
        for enzyme in _enzymes(cell, naming):
            groups.setdefault(enzyme, set()).add(row)
    return groups
