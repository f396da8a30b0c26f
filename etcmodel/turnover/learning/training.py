"""Which measurements to learn from, and with which features."""

from collections.abc import Iterable

import pandas as pd

from etcmodel.turnover.examples import ASSAY, TARGETS, Examples
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError

ENOUGH_LABELS = 40  # of one kind, half of them of different enzymes, to do without E. coli's
ENOUGH_KNOWN = 0.05  # of a model's enzymatic directions, for it to count as having a feature
ABOUT = ["target", "direction", "enzyme", "label", "celsius", "own"]


def labelled(model: Metabolism, features: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Labels with their features and enzyme. A direction without genes is an enzyme of its own."""
    table = labels.join(features, on="direction")
    enzymes = table["direction"].map(model.enzymatic["enzyme"])
    return table.assign(enzyme=enzymes.fillna(table["direction"]))


def available(model: Metabolism, features: pd.DataFrame) -> list[str]:
    known = features.reindex(model.enzymatic.index).notna().mean()
    return list(known.index[known >= ENOUGH_KNOWN])


def training_table(
    reference: pd.DataFrame, own: pd.DataFrame, names: Iterable[str], same_model: bool
) -> pd.DataFrame:
    """Enough of the user's labels replace E. coli's of that kind; fewer join them.

    `own` marks the rows that were measured in the organism that the predictions are for.
    """
    parts, columns = [], [*ABOUT, *names, *ASSAY]
    for target in TARGETS:
        theirs = own[own["target"] == target].assign(own=True)
        published = reference[reference["target"] == target].assign(own=same_model)
        if same_model:
            published = published[~published["direction"].isin(theirs["direction"])]
        else:  # an id or a gene's name may recur in another organism
            marked = {name: "E. coli " + published[name] for name in ("direction", "enzyme")}
            published = published.assign(**marked)
        variety = min(theirs["enzyme"].nunique(), theirs["label"].nunique())
        enough = len(theirs) >= ENOUGH_LABELS and variety >= ENOUGH_LABELS / 2
        parts += [theirs] if enough else [published, theirs]
    return pd.concat([part for part in parts if len(part)], ignore_index=True).reindex(
        columns=columns
    )


def examples_of(training: pd.DataFrame, target: str) -> Examples:
    names = [name for name in training if name not in ABOUT]
    # Sorted, so that neither the folds nor the forests depend on the order of a table's rows.
    rows = training[training["target"] == target].sort_values(["direction", "label", *names])
    # A feature that few labelled rows have can teach nothing, however many others have it.
    examples = Examples.of(target, rows, (n for n in names if rows[n].count() >= ENOUGH_LABELS / 2))
    if not examples.names:
        raise EtcflowError(f"no feature varies among the reactions with a label of {target}")
    return examples
