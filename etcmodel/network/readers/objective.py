"""Which reaction is growth. Files are often saved with another objective, or none."""

import re
from collections.abc import Sequence

import numpy as np

from etcmodel.network.names import MAINTENANCE_NAME
from etcmodel.network.readers.raw import RawModel
from solvers.errors import EtcflowError, some, unknown

_GROWTH = re.compile(r"biomass|(?<!non.)(?<!non)growth(?!.(associated|factor|hormone))", re.I)


def find_growth(raw: RawModel, columns: Sequence[int], named: str | None) -> tuple[str, list[str]]:
    """The growth reaction among these columns, and a note if it had to be assumed."""
    labels = {
        j: f"{raw.reactions[j]} {raw.reaction_names.get(raw.reactions[j], '')}" for j in columns
    }
    if named is not None:
        reactions = [raw.reactions[j] for j in columns]
        if named not in reactions:
            raise EtcflowError(unknown("growth reaction", named, reactions))
        return named, []
    likely = [j for j, label in labels.items() if _GROWTH.search(label) and raw.upper[j] > 0]
    goals = [j for j in np.flatnonzero(raw.objective > 0).tolist() if j in labels]
    if len(goals) == 1:
        j, goal = goals[0], raw.reactions[goals[0]]
        chemical = raw.column_sizes[j] == 1 and _is_chemical(raw, raw.column(j)[0][0], likely)
        unlike = chemical or goal in raw.rules or MAINTENANCE_NAME.search(labels[j])
        if j in likely or not likely or not unlike:
            notes = []
            if others := [raw.reactions[k] for k in np.flatnonzero(raw.objective) if k != j]:
                notes.append(
                    f"Growth is {goal}; the objective's terms in {some(others)} are dropped."
                )
            if j not in likely and (unlike or likely):
                notes.append(
                    f"The file's objective, {goal}, is taken as growth, although its name does not"
                    " say so. If it is not, name another as growth_reaction."
                )
            return goal, notes
    drains = [j for j in likely if raw.column_sizes[j] == 1 and raw.column(j)[1][0] < 0]
    choices = [raw.reactions[j] for j in drains or likely]
    if len(choices) != 1:
        raise EtcflowError(
            f"cannot tell which reaction is growth (candidates: {some(choices) or 'none'}):"
            " save the model with it as the only objective, or name it as growth_reaction in the"
            " study file (`growth` in Python)"
        )
    terms = (
        f"{'maximises' if raw.objective[j] > 0 else 'minimises'} {raw.reactions[j]}"
        for j in np.flatnonzero(raw.objective)
    )
    stated = some(terms, 3) or "has none"
    return choices[0], [
        f"The file's objective is not growth (it {stated}): {choices[0]} is used, by its name."
    ]


def _is_chemical(raw: RawModel, row: int, likely: Sequence[int]) -> bool:
    """Whether a metabolite is no biomass, given the reactions that are named like growth."""
    name, (columns, values) = raw.metabolites[row], raw.row(row)
    named = _GROWTH.search(f"{name} {raw.metabolite_names.get(name, '')}")
    made_by_growth = np.isin(columns[values > 0], likely).any()
    return name in raw.formulas or bool(likely and not (named or made_by_growth))
