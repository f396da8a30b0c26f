"""What a rescue may change at once: an enzyme, a metabolic step, or a pathway."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.analysis.enzymes.ranking import enzyme_table
from etcmodel.network.steps import Step
from etcmodel.study import Study
from solvers.errors import EtcflowError, unknown

LEVELS = ("step", "pathway", "gene")


def candidates(study: Study, by: str) -> tuple[pd.DataFrame, sp.csr_array | None]:
    """A table of the candidates, and their (candidate, enzyme) matrix, or None for single genes.

    A step is all its isozymes and subunits. Steps with the same enzymes are one candidate, since
    no change to a protein can tell them apart. Placeholder enzymes are never changed.
    """
    if by not in LEVELS:
        raise EtcflowError(unknown("level", by, LEVELS))
    named, naming = enzyme_table(study), study.naming
    if by == "gene":
        steps = [naming.steps_of(enzyme) for enzyme in named["enzyme"]]
        return named.assign(reaction=_names(steps), pathway=_pathways(steps)), None
    real = dict(zip(named["enzyme"], named.index, strict=True))
    groups: dict[object, list[Step]] = {}
    for step in naming.steps:
        if enzymes := frozenset(step.enzymes).intersection(real):
            for key in [enzymes] if by == "step" else step.pathways:
                groups.setdefault(key, []).append(step)
    steps = list(groups.values())
    places = [sorted({real[e] for s in group for e in s.enzymes if e in real}) for group in steps]
    matrix = sp.lil_array((len(places), len(study.enzymes)))
    for k, enzymes_at in enumerate(places):
        matrix[k, enzymes_at] = 1.0
    genes, measured = named["gene"].to_dict(), named["tm_measured"].to_dict()
    table = pd.DataFrame(
        {
            "reaction": _names(steps) if by == "step" else "",
            "pathway": _pathways(steps) if by == "step" else list(groups),
            "gene": [", ".join(sorted({genes[e] for e in at})) for at in places],
            "enzymes": [len(at) for at in places],
            "tm_measured": np.array([all(measured[e] for e in at) for at in places], bool),
        }
    )
    return table, sp.csr_array(matrix)


def _names(groups: list[list[Step]]) -> list[str]:
    """For each group of steps, one name and a count of the others.

    An enzyme's side reactions mostly have longer names than the one that it is known for.
    """
    found = []
    for group in groups:
        ranked = sorted(group, key=lambda step: (step.name == step.id, len(step.name)))
        names = list(dict.fromkeys(step.name for step in ranked)) or [""]
        found.append(names[0] + f" +{len(names) - 1}" * (len(names) > 1))
    return found


def _pathways(groups: list[list[Step]]) -> list[str]:
    """For each group of steps, its first pathway."""
    return [next((name for step in group for name in step.pathways), "") for group in groups]
