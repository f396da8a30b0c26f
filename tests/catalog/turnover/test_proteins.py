import pytest

from catalog.turnover.proteins import read_fasta, read_structures
from solvers.errors import EtcflowError


def test_an_active_site_may_be_listed_beside_a_file_named_for_its_gene(small, saved, data_dir):
    structure = (data_dir / "turnover" / "structures" / "1byi-A_clean.pdb").read_text()
    folder = saved(structure, "AF-P5-F1-model_v4.pdb").parent
    saved("gene,residues\ngP5,K15 K37\n", "active_sites.csv")
    assert read_structures(folder, small)[0]["site_residues"].to_dict() == {"gP5": 2}
    saved("gene,residues\ngP5,999\n", "active_sites.csv")
    with pytest.raises(EtcflowError, match="no residue 999"):
        read_structures(folder, small)


def test_fasta_titles_name_a_gene_or_its_protein(small, saved):
    text = "\ufeff>sp|P1|X_YEAST one\r\nMK\r\nV*\r\n>gp2\nmuk\n>other\nAAA\n"
    assert read_fasta(saved(text), small) == {"gP1": "MKV*", "gP2": "muk"}
    (path := saved("")).write_text(">P1\rMK\r", "utf-16")
    assert read_fasta(path, small) == {"gP1": "MK"}
    for text, message in (
        (">x\nMK", "no sequence"),
        (">P1\n" + "ACGT" * 20, "DNA"),
        (">P1\nM1", "'1'"),
    ):
        with pytest.raises(EtcflowError, match=message):
            read_fasta(saved(text), small)
