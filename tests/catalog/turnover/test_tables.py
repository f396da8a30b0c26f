import numpy as np
import pytest

from catalog.turnover import ecoli as published
from catalog.turnover.tables import read_turnover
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
