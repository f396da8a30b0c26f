import numpy as np
import pytest
from Bio.PDB import PDBParser, ShrakeRupley

from catalog.turnover import ecoli as published
from catalog.turnover.proteins import read_chain, read_structures
from etcmodel.turnover.features import summarise
from etcmodel.turnover.features.structures import residue_areas


def test_structures_find_their_genes_and_agree_with_dssp_and_msms(ecoli, data_dir):
    by_gene, strangers = read_structures(data_dir / "turnover" / "structures", ecoli)
    names = ["DBTS", "UAMAGS", "BTS5", "GTHS", "GMPS", "SUCBZS"]
    ours, theirs = summarise(ecoli, by_gene).loc[names], published.features().loc[names]
    assert not strangers
    np.testing.assert_allclose(ours["disorder"], theirs["disorder"], atol=0.025)
    # Only this template lists as many residues as the published table.
    for name in ("site_residues", "site_hydropathy", "site_depth", "site_structure"):
        assert ours[name]["UAMAGS"] == pytest.approx(theirs[name]["UAMAGS"], abs=0.05)


def test_accessible_areas_are_biopythons(data_dir):
    path = data_dir / "turnover" / "structures" / "1byi-A_clean.pdb"
    structure = PDBParser(QUIET=True).get_structure("", path)
    ShrakeRupley().compute(structure, level="R")
    theirs = np.array([residue.sasa for residue in structure.get_residues()])
    ours = residue_areas(read_chain(path)[0])[0]
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.01)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99
