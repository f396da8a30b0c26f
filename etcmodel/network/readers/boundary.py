"""Boundary metabolites, which SBML and RAVEN flag to say that they are not balanced."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from etcmodel.network.readers.raw import RawModel
from solvers.errors import some


def without_boundary(
    raw: RawModel, flags: Sequence[bool], compartments: Sequence[Hashable]
) -> RawModel:
    """Remove the flagged rows, unless an exchange reaction limits them.

    ReFramed flags the whole compartment that has the exchanges, and means all of it to be balanced.
    """
    flagged = np.array(flags, bool)
    if not flagged.any():
        return raw
    exchanged = np.isin(
        np.arange(len(flagged)), raw.stoichiometry[:, raw.column_sizes == 1].indices
    )
    kept, uses = flagged & exchanged, np.diff(raw.by_row.indptr)
    members = defaultdict(list)
    for i, compartment in enumerate(compartments):
        members[compartment].append(i)
    for rows in members.values():
        # A true boundary compartment is different: each of its species ends one reaction.
        if flagged[rows].all() and exchanged[rows].any() and (uses[rows] > 1).mean() >= 0.5:
            kept[rows] = True
    note = (
        "These species are flagged as boundary species, but exchange reactions limit them or their"
        f" compartment, so they are balanced: {some(compress(raw.metabolites, kept))}."
    )
    inside = kept | ~flagged
    return replace(
        raw,
        metabolites=tuple(compress(raw.metabolites, inside)),
        stoichiometry=raw.stoichiometry[inside].tocsc(),
        notes=(*raw.notes, note) if kept.any() else raw.notes,
    )
