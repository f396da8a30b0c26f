"""Which headers of a table name strains, and which only count replicates."""

import pytest

from catalog.study.file import DatasetSpec
from catalog.study.measurements import HEADERS
from catalog.study.new_strains import StrainOptions, read_strains
from catalog.tables import read_table
from solvers.errors import EtcflowError

RATES = {"WT": [0.2, 0.25, 0.2], "mutant": [0.1, 0.2, 0.05]}


@pytest.fixture
def rates(tmp_path, demo):
    def rates(text, strains=(), **keys):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        table, spec = read_table(tmp_path / "t.csv", HEADERS), DatasetSpec(table="t", **keys)
        found = read_strains(table, spec, demo.datasets[0].network, StrainOptions(strains), [])
        return {d.spec.strain or "": [o.value for o in d.observations] for d in found.datasets}

    return rates


@pytest.mark.parametrize("names", [("E1", "E2"), ("A", "B"), ("I", "II")])
def test_letters_and_numbers_beside_a_named_strain_are_strains_too(rates, names):
    text = "T,WT,{},{}\n20,.2,.1,.15\n30,.25,.2,.3\n38,.2,.05,.1\n".format(*names)
    expected = {"WT": RATES["WT"], names[0]: RATES["mutant"], names[1]: [0.15, 0.3, 0.1]}
    assert rates(text) == expected


@pytest.mark.parametrize("headers", ["WT,R1,R2", "WT,1,2", "BY4741,E1,E2", "fitted,A,B"])
def test_columns_that_may_be_strains_or_replicates_are_settled_by_the_user(rates, headers):
    text = f"T,{headers}\n20,.2,.1,.15\n30,.25,.2,.3\n38,.2,.05,.1\n"
    first, *short = names = headers.split(",")
    with pytest.raises(EtcflowError, match=f"beside '{first}'.*strains or replicates"):
        rates(text)
    expected = dict(zip(names, [RATES["WT"], RATES["mutant"], [0.15, 0.3, 0.1]], strict=True))
    assert rates(text, strains=names) == expected
    means = pytest.approx([0.125, 0.25, 0.075])
    headed = text.replace(",".join(short), ",".join(f"ts {name}" for name in short), 1)
    assert rates(headed) == {first: RATES["WT"], "ts": means}
    assert rates(text, ignore=[first]) == {"": means}


@pytest.mark.parametrize("names", [("WT", "E1"), ("WT", "B"), ("BY4741 (WT)", "mutant 1")])
@pytest.mark.parametrize(
    "headers",
    [
        "T,{0},{0},{1},{1}",
        "T,{0} rep 1,{0} rep 2,{1} rep 1,{1} rep 2",
        "T,{0}-1,{0}-2,{1}-1,{1}-2",
        "T,{0} mean,{0} sd,{1} mean,{1} sd",
        "T,{0} growth rate (1/h),sd,{1} growth rate (1/h),sd",
        ",{0},,{1},\nT,Rep 1,Rep 2,Rep 1,Rep 2",
        ",growth rate,,,\nT,{0},sd,{1},sd",
    ],
)
def test_a_name_is_found_whatever_else_its_header_says(rates, headers, names):
    text = headers.format(*names) + "\n20,.2,.2,.1,.1\n30,.25,.25,.2,.2\n38,.2,.2,.05,.05\n"
    expected = dict(zip(names, RATES.values(), strict=True))
    assert rates(text) == expected
    assert rates(text, strains=names[::-1]) == expected


@pytest.mark.parametrize("headers", ["R1,R2,1000/K", "1,2,blank"])
def test_counted_columns_are_replicates_beside_any_other(rates, headers):
    text = f"T,{headers}\n20,.1,.3,3.41\n30,.2,.3,3.30\n38,.15,.25,3.21\n"
    assert rates(text) == {"": pytest.approx([0.2, 0.25, 0.2])}


def test_replicates_of_a_strain_called_mutant_are_averaged(rates):
    text = "T,WT,mutant rep 1,mutant rep 2\n20,.2,.05,.15\n30,.25,.1,.3\n38,.2,0,.1\n"
    found = rates(text)
    assert found == {name: pytest.approx(values) for name, values in RATES.items()}
