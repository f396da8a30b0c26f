import pytest

from catalog.turnover.vectors import load_vectors
from solvers.errors import EtcflowError


def test_a_value_per_complex_is_divided_for_moment_alone(data_dir, saved):
    file = [str(saved("reaction,kcat,counts,subunits\nPFK,100,complexes,4\n"))]
    found = [load_vectors(file, [], per_complex=me)["table kcat"]["PFK"] for me in (False, True)]
    assert found == [25, 100]


def test_a_files_gaps_take_its_median(data_dir, saved):
    notes = []
    vector = load_vectors([str(saved("reaction,kcat\nPGI_b,1\nPFK,3\nCS,50\n"))], notes)[
        "table kcat"
    ]
    assert vector[["PGI (backward)", "PGI", "CS"]].tolist() == [1, 3, 50] and "median" in notes[0]
    with pytest.raises(EtcflowError, match="unknown turnover vector or file 'nope'"):
        load_vectors(["nope"], notes)
