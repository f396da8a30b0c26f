"""Which enzymes and steps may be named, and their places in each member's ranking."""

import numpy as np
import pandas as pd

from etcmodel.study import Study
from solvers.program import Floats

TOP = 5
STEP_COLUMNS = ("step", "name", "genes", "pathway", "ec_numbers", "label")


def enzyme_table(study: Study) -> pd.DataFrame:
    """The enzymes that may be named, indexed by their place in the study: no placeholders."""
    rows = {
        e: (enzyme.id, study.naming.symbol(enzyme.id), enzyme.id in study.measured_tm)
        for e, enzyme in enumerate(study.enzymes)
        if not enzyme.placeholder
    }
    table = pd.DataFrame(rows.values(), list(rows), ["enzyme", "gene", "tm_measured"])
    return table.set_axis(table.index.astype(int))


def step_table(study: Study) -> pd.DataFrame:
    """The steps that have a real enzyme, indexed by their place in `study.naming.steps`."""
    naming = study.naming
    rows = {
        s: (step.id, step.name, ", ".join(genes), step.pathway, ", ".join(step.ec_numbers))
        for s, step in enumerate(naming.steps)
        if (genes := naming.genes(step))
    }
    table = pd.DataFrame(rows.values(), list(rows), list(STEP_COLUMNS[:-1]))
    table["label"] = [naming.label(naming.steps[s]) for s in rows]
    return table.set_axis(table.index.astype(int))


def places(values: Floats, least: float) -> Floats:
    """The place of each value along the last axis, from 1 for the greatest.

    Values equal to 7 digits, as those of twin enzymes are, all take the best of their places.
    Those not above `least` get infinity.
    """
    found = np.full(values.shape, np.inf)
    for index in np.ndindex(values.shape[:-1]):
        row = values[index]
        counted = row > least
        ascending = np.sort(row[counted])
        at_most = np.searchsorted(ascending, row[counted] * (1 + 1e-7), "right")
        found[index][counted] = 1 + len(ascending) - at_most
    return found
