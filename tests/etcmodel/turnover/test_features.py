import numpy as np
import pandas as pd
import pytest
from Bio.PDB import PDBParser, ShrakeRupley

from catalog.turnover import ecoli as published
from catalog.turnover.inputs import read_metabolism
from catalog.turnover.proteins import read_chain, read_structures
from etcmodel.turnover.examples import MASS
from etcmodel.turnover.features import model_features, network_features, summarise
from etcmodel.turnover.features.structures import residue_areas
from etcmodel.turnover.rules import isozymes
from solvers.errors import EtcflowError
from tests.model_toys import DIALECTS, document, reaction, toy, write


def test_rules_become_isozymes():
    assert isozymes("(b OR a) and c or d") == (("b", "c"), ("a", "c"), ("d",))
    assert isozymes("a or s0001") == (("a",), ()) and isozymes(" ") == ()
    for rule in ("(a or b", "a) or b", " and ".join(f"(a{i} or b{i})" for i in range(40))):
        with pytest.raises(EtcflowError, match="gene rule"):
            isozymes(rule)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_plain_reactions(dialect, tmp_path):
    model = read_metabolism(write(toy(dialect), tmp_path))
    assert set(model.isozymes["GLY"]) == {("gP1",), ("gP2",)}
    assert model.isozymes["RESP"] == (("gP3", "gP4"),)
    assert network_features(model).loc["GLY"].tolist() == [1, 2]
    assert model.network.stoichiometry[:, [model.network.column("GLY")]].nnz == 4


def test_columns_that_only_look_related_stay_apart(tmp_path):
    reactions = [
        reaction("A", {"x": -1, "y": 1}, rule="g"),
        reaction("A_REV", {"y": -1, "z": 1}, rule="h"),
        reaction("B_b", {"x": -1, "z": 1}, -5, rule="g"),
        reaction("growth", {"z": -1}, objective_coefficient=1),
    ]
    model = read_metabolism(write(document(reactions), tmp_path))
    found = [model.lookup.find(name) for name in ("A_REV", "B_b", "B_b_b", "R_A_f", "C")]
    assert found == ["A_REV", "B_b", "B_b (backward)", "A", None]


def test_mass_is_summed_over_subunits_and_averaged_over_isozymes(small):
    masses = {"gP1": 50.0, "gP2": 80.0, "gP3": 120.0, "gP4": 35.0}
    table = summarise(small, pd.DataFrame({"kilodaltons": masses, "disorder": {"gP3": 0.2}}))
    assert (10 ** table[MASS]).dropna().to_dict() == pytest.approx({"GLY": 65, "RESP": 155})
    assert table["disorder"].dropna().to_dict() == {"RESP": 0.2}


def test_computed_features_are_the_published_ones(ecoli):
    ours = model_features(ecoli, pd.Series(dtype=float))
    theirs = published.features().reindex(ours.index).dropna(subset=MASS)
    ours = ours.loc[theirs.index]
    assert len(theirs) == 2830 and (ours["generalist"] == theirs["generalist"]).all()
    assert (ours["substrates"] == theirs["substrates"]).mean() > 0.995
    # The published masses keep a water for each peptide bond.
    assert 10 ** (theirs[MASS] - ours[MASS]).median() == pytest.approx(1.16, abs=0.01)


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
