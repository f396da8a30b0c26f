import pytest

from catalog.turnover.features import read_features
from etcmodel.turnover.examples import FLUX
from solvers.errors import EtcflowError


def test_features_by_reaction_are_transformed(small, saved):
    text = "reaction,EC number,Km (µM),ΔG (kJ/mol),flux,kcat,own score\n"
    text += "GLY,EC 2.7.1.1,100,-1.718,10,5,7\nX,,,,,,1\n"
    notes = []
    table = read_features(saved(text), small, notes)
    expected = {"ec_class": 1, "log10_km": -4, "efficiency": 0.5, FLUX: 1, "own_score": 7}
    assert table.loc["GLY"].to_dict() == pytest.approx(expected, abs=1e-3)
    assert set(table.loc["GLY (backward)"].dropna().index) == {
        "ec_class",
        "efficiency",
        "own_score",
    }
    assert len(notes) == 2 and notes[0].endswith("table.csv: not in the model are X.")
    assert "'kcat' is no feature" in notes[1]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Km", "0.1 mM"),
        ("Km", "100 µM"),
        ("K_m (mM)", "0.1"),
        ("km_uM", "100"),
        ("Km [µmol/L]", "100"),
        ("Km (nM)", "1e5"),
        ("Km (M)", "1e-4"),
        ("Km (M)", "0.1 mM"),
        ("Km (mol/L)", "1e-4"),
    ],
)
def test_a_concentration_has_its_unit_in_the_header_or_the_cell(header, cell, small, saved):
    text = f"reaction,{header},substrate (mM),product\nGLY,{cell},10,pyruvate\n"
    found = read_features(saved(text), small, []).loc["GLY"].to_dict()
    assert found == pytest.approx({"log10_km": -4, "log10_substrate": -2})


def test_columns_made_from_a_label_are_no_features(small, saved):
    text = "reaction,kcat/Km,ln kcat,k_cat sd,kapp glucose,Vmax,score\nGLY,1,2,3,4,5,6\n"
    notes = []
    assert list(read_features(saved(text), small, notes)) == ["score"] and len(notes) == 5


def test_features_by_gene_and_by_metabolite(small, saved):
    by_gene = read_features(saved("gene,disorder\nP1,0.1\ngP2,0.3\n"), small, [])
    assert by_gene["disorder"]["GLY"] == pytest.approx(0.2)
    levels = read_features(
        saved("metabolite,concentration (mM)\nglc,15\nadp,5\npyr,1\n"), small, []
    )
    assert levels.loc["GLY"].tolist() == pytest.approx([-2, -3])
    for text, message in (
        ("reaction,Km\nGLY,1\n", "unit"),
        ("reaction,flux\nX,1\n", "look like GLY"),
    ):
        with pytest.raises(EtcflowError, match=message):
            read_features(saved(text), small, [])
