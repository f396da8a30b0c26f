"""Secondary structure from backbone hydrogen bonds (Kabsch and Sander 1983, Biopolymers 22:2577).

Biopython only wraps the DSSP program, which pip cannot install. Bulges are not bridged here.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from solvers.program import Floats

COUPLING = 0.084 * 332  # kcal·Å/mol
BOND_ENERGY = -0.5  # kcal/mol
BOND_SEARCH_ANGSTROM = 9.0  # Å between α carbons
PEPTIDE_BOND = 2.5  # Å; anything longer is a break in the chain
BEND_DEGREES = 70


def _length(vectors: Floats) -> Floats:
    return np.maximum(np.linalg.norm(vectors, axis=-1), 1e-3)


def _hydrogen_bonds(backbone: Floats, donors: NDArray[np.bool_]) -> set[tuple[int, int]]:
    """Pairs (i, j) where the C=O of i accepts the N-H of j."""
    n, alpha, c, o = backbone.transpose(1, 0, 2)
    h = n + np.roll((c - o) / _length(c - o)[:, None], 1, axis=0)
    pairs = KDTree(alpha).query_pairs(BOND_SEARCH_ANGSTROM, output_type="ndarray")
    i, j = np.concatenate((pairs, pairs[:, ::-1])).T
    inverse = [1 / _length(a[i] - b[j]) for a, b in ((o, n), (c, h), (o, h), (c, n))]
    energy = COUPLING * (inverse[0] + inverse[1] - inverse[2] - inverse[3])
    bonded = (energy < BOND_ENERGY) & donors[j] & (j != i + 1)
    return set(zip(i[bonded].tolist(), j[bonded].tolist(), strict=True))


def secondary_structure(backbone: Floats, sequence: str) -> NDArray[np.str_]:
    """H (any helix), E (strand), T (turn or bend) or "-", from (residue, N CA C O, xyz) in Å."""
    linked = np.append(False, _length(backbone[1:, 0] - backbone[:-1, 2]) < PEPTIDE_BOND)
    bonds = _hydrogen_bonds(backbone, linked & (np.array(list(sequence)) != "P"))
    states, alpha = np.full(len(sequence), "-"), backbone[:, 1]
    before, after = alpha[2:-2] - alpha[:-4], alpha[4:] - alpha[2:-2]
    cosine = np.sum(before * after, axis=1) / (_length(before) * _length(after))
    states[2:-2][cosine < np.cos(np.radians(BEND_DEGREES))] = "T"
    turns = [(i, j) for i, j in bonds if 3 <= j - i <= 5]
    for i, j in turns:
        states[i + 1 : j] = "T"
    for i, j in bonds:
        bridges = [
            ((j, i) in bonds, i, j),
            ((j - 2, i + 2) in bonds, i + 1, j - 1),
            ((j, i + 2) in bonds, i + 1, j),  # parallel
        ]
        for found, first, second in bridges:
            if found and abs(first - second) > 2:
                states[[first, second]] = "E"
    for i, j in turns:
        if (i - 1, j - 1) in bonds:
            states[i:j] = "H"
    return states
