"""Properties of a protein's fold and of its active site."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from etcmodel.network.network import Enzyme
from etcmodel.turnover.examples import LEVELS
from etcmodel.turnover.features.dssp import secondary_structure
from etcmodel.turnover.features.sequences import local_hydropathy
from solvers.program import Floats, Indices

PROBE = 1.4  # Å, a water molecule
DOTS = 100
EXPOSED = 0.25  # of a residue's greatest accessible area
SHARED_RESIDUES = 8  # residues that a structure and a sequence must share to count as evidence


@dataclass(frozen=True, eq=False)
class Chain:
    """One polypeptide, without ligands, water or hydrogens. Lengths are in Å."""

    sequence: str
    backbone: Floats  # (residue, N CA C O, xyz)
    atoms: Floats
    radii: Floats
    residue_of_atom: Indices
    site: tuple[int, ...] = ()  # the catalytic residues, as positions in `sequence`


def residue_areas(chain: Chain) -> tuple[Floats, Floats]:
    """Each residue's accessible area in Å², and the depth of its α carbon under the surface.

    The surface is Shrake and Rupley's: the dots around each atom where a probe's centre fits.
    """
    turn = np.arange(DOTS) * np.pi * (3 - 5**0.5)
    z = 1 - (2 * np.arange(DOTS) + 1) / DOTS
    sphere = np.column_stack(
        (np.cos(turn) * (1 - z**2) ** 0.5, np.sin(turn) * (1 - z**2) ** 0.5, z)
    )
    reach = chain.radii + PROBE
    dots = (chain.atoms[:, None] + reach[:, None, None] * sphere).reshape(-1, 3)
    free = np.arange(len(dots))
    for radius in np.unique(reach):
        tree = KDTree(chain.atoms[reach == radius])
        free = free[np.isinf(tree.query(dots[free], distance_upper_bound=radius - 1e-6)[0])]
    areas = 4 * np.pi * reach**2 * np.bincount(free // DOTS, minlength=len(reach)) / DOTS
    depth = KDTree(dots[free]).query(chain.backbone[:, 1])[0] - PROBE
    return np.bincount(chain.residue_of_atom, areas).astype(float), depth


def structure_properties(chain: Chain) -> dict[str, float]:
    """`disorder` is the share of residues with no secondary structure, turn or bend."""
    from Bio.Data.IUPACData import protein_letters_1to3
    from Bio.PDB.DSSP import residue_max_acc

    states = secondary_structure(chain.backbone, chain.sequence)
    found = {"disorder": float(np.mean(states == "-"))}
    if not chain.site:
        return found
    site = list(chain.site)
    area, depth = residue_areas(chain)
    names = (protein_letters_1to3[chain.sequence[i]].upper() for i in site)
    relative = area[site] / [residue_max_acc["Sander"][name] for name in names]
    kinds = Counter({"H": "helix", "E": "strand"}.get(state, "coil") for state in states[site])
    return found | {
        "site_residues": len(site),
        "site_hydropathy": local_hydropathy(chain.sequence)[site].mean(),
        "site_depth": depth[site].mean(),
        "site_accessibility": area[site].mean(),
        "site_exposed": float(np.mean(relative > EXPOSED) > 0.5),
        "site_structure": LEVELS["site_structure"].index(kinds.most_common(1)[0][0]),
    }


class SequenceIndex:
    """Finds the gene of a structure whose file name does not give it."""

    def __init__(self, proteins: Mapping[str, Enzyme]) -> None:
        self._genes: dict[str, list[str]] = {}
        for gene, protein in proteins.items():
            for word in _words(protein.sequence):
                self._genes.setdefault(word, []).append(gene)

    def gene(self, sequence: str) -> str | None:
        words = _words(sequence)
        votes = Counter(gene for word in sorted(words) for gene in self._genes.get(word, ()))
        return next((gene for gene, n in votes.most_common(1) if 2 * n > len(words)), None)


def _words(sequence: str) -> set[str]:
    return {sequence[i : i + SHARED_RESIDUES] for i in range(len(sequence) - SHARED_RESIDUES + 1)}
