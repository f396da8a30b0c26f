import numpy as np
import pandas as pd
import pytest

from catalog.turnover import ecoli as published
from catalog.turnover.features import read_features
from catalog.turnover.omics import read_kappmax
from catalog.turnover.tables import read_turnover
from etcmodel.turnover.examples import FLUX
from etcmodel.turnover.learning.training import ENOUGH_LABELS, training_table
from solvers.errors import EtcflowError


@pytest.mark.parametrize(
    "text",
    [
        "reaction,direction,kcat,temperature\nA,,1.5,30\nB,backward,20,30\nC,,0,30\n",
        "reaction,direction,kcat,T (°C)\nA,,1.5,30\nB,backward,20,30\n",
        "Assays\n\nRxn;Direction;kcat (1/min);Temp (K)\nA;fwd;90,0;303,15\nB;Rev;1200;303,15\n",
        "reaction\tdirection\tkind\tturnover\tcelsius\nA\tf\tkcat\t1.5\t30\nB\tb\tKcat\t20\t30\n",
    ],
)
def test_turnover_tables_as_people_save_them(text, saved):
    table = read_turnover(saved(text))
    assert table[["reaction", "backward", "kind"]].to_numpy().tolist() == [
        ["A", False, "kcat"],
        ["B", True, "kcat"],
    ]
    np.testing.assert_allclose(table[["per_s", "celsius"]], [[1.5, 30], [20, 30]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reaction,kcat\nA,-1\n", "row 2.*positive"),
        ("reaction,kcat,temperature\nA,1,303\nB,1,30\n", "looks like kelvin"),
        ("reaction,log10 kcat (1/min)\nA,1\n", "log10 of 1/s"),
        ("reaction,kcat,direction\nA,1,left\n", "'left' is none of"),
        ("reaction,kcat (mmol/gDW/h)\nA,1\n", "1/s"),
        ("reaction,speed\nA,1\n", "no column 'kcat'"),
        ("reaction,kcat\nA,1\n,2\n", "no reaction"),
    ],
)
def test_doubtful_turnover_tables_are_refused(text, message, saved):
    with pytest.raises(EtcflowError, match=message):
        read_turnover(saved(text))


def test_davidis_table_gives_the_published_labels(ecoli, data_dir):
    table = read_turnover(data_dir / "turnover" / "Davidi_2016_S01_kmax.csv")
    ours = np.log10(table["per_s"]).set_axis(table["reaction"].map(ecoli.lookup.find))
    theirs = published.labels().query("target == 'kappmax'").set_index("direction")["label"]
    shared = theirs.index.intersection(ours.index)
    assert len(shared) > 225
    np.testing.assert_allclose(ours[shared], theirs[shared], atol=1e-6)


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


@pytest.mark.parametrize("name", ["30", "30 °C", "NaCl 400 mM", "D 0.1 /h", "slow"])
def test_a_conditions_name_may_end_in_a_unit(name, small, saved):
    proteomics = saved(f"gene,{name} (mmol/gDW)\nP5,1e-4\n", "p.csv")
    fluxes = saved(f"Fluxes\n\nreaction,{name}\nGLY,1\nRESP,1\nFERM,1.8\n", "f.csv")
    assert 10 ** read_kappmax(proteomics, fluxes, small, [])["label"].item() == pytest.approx(5)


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


def test_kappmax_is_the_highest_flux_per_polypeptide(small, saved):
    proteomics = (
        "gene,slow (mmol/gDW),fast (mmol/gDW)\nP1,1e-5,3e-5\nP2,1e-5,\nP3,1,1\nP4,1,1\nP5,0,1e-4\n"
    )
    fluxes = "reaction,slow,fast\nGLY_EXP_1,1,3\nGLY_EXP_2,2.6,0\nRESP,1,1\nFERM,1,1.8\n"
    labels = read_kappmax(saved(proteomics, "p.csv"), saved(fluxes, "f.csv"), small, [])
    found = dict(zip(labels["direction"], 10 ** labels["label"], strict=True))
    assert found == pytest.approx({"GLY": 50, "FERM": 5})  # RESP is a complex
    with pytest.raises(EtcflowError, match="states no unit"):
        read_kappmax(saved("gene,slow\nP1,1\n", "p.csv"), saved(fluxes, "f.csv"), small, [])


def test_few_own_labels_join_the_published_ones_and_many_replace_them():
    def labels(count):
        names = [f"R{i}" for i in range(count)]
        rows = pd.DataFrame({"direction": names, "enzyme": names, "label": np.arange(count)})
        return pd.concat([rows.assign(target=target) for target in ("kappmax", "kcat")])

    def sizes(count, same_model):
        table = training_table(labels(100), labels(count), [], same_model).query("target == 'kcat'")
        return len(table), table["own"].sum(), table["direction"].nunique()

    assert sizes(3, True) == (100, 100, 100) and sizes(3, False) == (103, 3, 103)
    assert sizes(ENOUGH_LABELS, False) == (ENOUGH_LABELS,) * 3
