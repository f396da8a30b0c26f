"""Properties of a protein's sequence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from etcmodel.network.network import Enzyme
from etcmodel.turnover.examples import SEQUENCE
from solvers.program import Floats

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
WINDOW = 7
# Selenocysteine, pyrrolysine and the ambiguity codes count as their nearest standard residue.
_NEAREST = str.maketrans("UOBZJX", "CKDELS", "*-. ")


def standard(sequence: str) -> str:
    return sequence.upper().translate(_NEAREST)


def kilodaltons(sequence: str) -> float:
    from Bio.SeqUtils import molecular_weight

    return float(molecular_weight(standard(sequence), "protein")) / 1000


def local_hydropathy(sequence: str) -> Floats:
    """Kyte and Doolittle's scale, averaged over the seven residues around each one."""
    from Bio.SeqUtils.ProtParamData import kd

    scale = pd.Series([kd[letter] for letter in standard(sequence)])
    return scale.rolling(WINDOW, center=True, min_periods=1).mean().to_numpy()


def sequence_properties(proteins: Mapping[str, Enzyme]) -> pd.DataFrame:
    """A row a gene. A protein without a sequence keeps the mass that its model file gives."""
    from Bio.SeqUtils.ProtParam import ProteinAnalysis

    rows = {}
    for gene, protein in proteins.items():
        rows[gene] = [protein.kilodaltons or np.nan, np.nan, np.nan, np.nan]
        if letters := standard(protein.sequence):
            found = ProteinAnalysis(letters)
            rows[gene] = [
                kilodaltons(letters),
                found.gravy(),
                found.isoelectric_point(),
                found.aromaticity(),
            ]
    return pd.DataFrame.from_dict(rows, "index", float, ["kilodaltons", *SEQUENCE])
