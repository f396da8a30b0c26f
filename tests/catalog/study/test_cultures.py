"""Tables with a row for each culture, on the demo's model."""

import math

import pytest

from solvers.errors import EtcflowError
from tests.study_files import small_study

CLEAN = """carbon source,temperature,growth rate,glucose uptake,ethanol,oxygen uptake
glucose,30,0.35,12,15,6
ethanol,30,0.12,,4,8
"""
EXPECTED = {
    ("glucose", "growth"): 0.35,
    ("glucose", "glucose uptake"): 12,
    ("glucose", "ethanol secretion"): 15,
    ("glucose", "oxygen uptake"): 6,
    ("ethanol", "growth"): 0.12,
    ("ethanol", "ethanol uptake"): 4,
    ("ethanol", "oxygen uptake"): 8,
}


def read(folder, table, keys="", top=""):
    return small_study(folder, top, f"cultures = true\n{keys}", table).datasets[0]


def values(dataset):
    return {(o.condition.medium, o.observable): o.value for o in dataset.observations}


def uptake_limit(dataset, medium, reaction):
    network = dataset.in_medium(medium).network
    return -network.real_bounds()[0][network.column(reaction)]


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "Condition,T (°C),grRate,glucose (EX_glc),ethanol (EX_etoh),oxygen (EX_o2)\n"
        "glucose,30,0.35,-12,15,-6\nethanol,30,0.12,0,-4,-8\n",
        "substrate,temp,µ,EX_glc,EX_etoh,O2\nglc,30,0.35,12,-15,6\nEtOH,30,0.12,NaN,4,8\n",
        "Medium;Temperature;Growth rate (1/h);qS (mmol/gDW/h);Ethanol production rate;OUR\n"
        "M9 + 2% Glucose;30;0,35;12;15;6\nVerduyn ethanol (10 g/L);30;0,12;4;;8\n",
        "temperature,growth,glucose uptake,ethanol uptake,ethanol secretion,qO2\n"
        "30,0.35,-12,,15,-6\n30,0.12,0,-4,,-8\n",
        "temperature,growth,glucose,ethanol,oxygen\n30,0.35,-12,15,-6\n30,0.12,,-4,-8\n",
        "Our cultures\n\n,,,Uptake,,,Secretion\ncarbon source,temperature,growth,glucose,ethanol,"
        "oxygen,ethanol\nglucose,30,0.35,12,,6,15\nethanol,30,0.12,,4,8,\n",
    ],
)
def test_every_way_of_writing_gives_the_same_cultures(tmp_path, table):
    dataset = read(tmp_path, table)
    assert values(dataset) == EXPECTED
    assert dataset.observables["glucose uptake"] == {"EX_glc": -1}
    assert dataset.observables["ethanol secretion"] == {"EX_etoh": 1}
    assert uptake_limit(dataset, "ethanol", "EX_glc") == 0
    assert uptake_limit(dataset, "ethanol", "EX_etoh") == math.inf
    assert uptake_limit(dataset, "glucose", "EX_etoh") == 0


def test_one_row_is_a_study(tmp_path):
    dataset = read(tmp_path, "growth rate,glucose uptake\n0.3,10\n", "celsius = 30")
    assert values(dataset) == {("glucose", "growth"): 0.3, ("glucose", "glucose uptake"): 10}
    assert dataset.conditions[0].celsius == 30
    assert [o.sd for o in dataset.observations] == pytest.approx([0.018, 1.02], abs=1e-3)


def test_an_uptake_is_imposed_row_by_row(tmp_path):
    table = "temperature,growth,glucose,uptake\n30,0.2,5,imposed\n30,0.3,9,predicted\n30,0.25,7,\n"
    dataset = read(tmp_path, table, 'uptake = "imposed"')
    assert values(dataset) == {
        ("glucose, glucose ≤ 5", "growth"): 0.2,
        ("glucose, glucose ≤ 7", "growth"): 0.25,
        ("glucose", "growth"): 0.3,
        ("glucose", "glucose uptake"): 9,
    }
    assert uptake_limit(dataset, "glucose, glucose ≤ 5", "EX_glc") == 5
    assert {medium.group for medium in dataset.media.values()} == {"glucose"}


def test_a_column_of_limits_and_the_models_word_for_none(tmp_path):
    table = "temperature,growth,glucose,oxygen limit\n30,0.2,-1000,2\n30,0.3,-1000,\n"
    dataset = read(tmp_path, table)
    assert values(dataset) == {("glucose, oxygen ≤ 2", "growth"): 0.2, ("glucose", "growth"): 0.3}


@pytest.mark.parametrize(
    "header, cells",
    [
        ("oxygen", ("aerobic", "Anaerobic")),
        ("aerobic", ("yes", "no")),
        ("anaerobic", ("0", "1")),
        ("O2", ("+", "-")),
        ("oxygen", ("", "0")),
        ("medium", ("glucose", "anaerobic glucose")),
    ],
)
def test_rows_without_oxygen(tmp_path, header, cells):
    table = "temperature,{},growth\n30,{},0.35\n30,{},0.3\n".format(header, *cells)
    dataset = read(tmp_path, table, "media.anaerobic = { glycerol = 0.1 }")
    assert values(dataset) == {("glucose", "growth"): 0.35, ("glucose, anaerobic", "growth"): 0.3}
    assert uptake_limit(dataset, "glucose, anaerobic", "EX_o2") == 0
    assert uptake_limit(dataset, "glucose, anaerobic", "EX_glyc") == 0.1
    assert uptake_limit(dataset, "glucose", "EX_o2") == math.inf


@pytest.mark.parametrize(
    "table",
    [
        "temperature,growth,dilution rate,glucose\n30,0.35,,12\n30,,0.1,1.1\n30,0.2,0.2,2.3\n",
        "temperature,mode,growth or dilution rate,glucose\n"
        "30,batch,0.35,12\n30,chemostat,0.1,1.1\n30,Continuous,0.2,2.3\n",
    ],
)
def test_batch_and_chemostat_rows_share_a_table(tmp_path, table):
    both = '[datasets.c]\ntable = "d.csv"\ncultures = true\nkind = "chemostat"'
    batch, chemostat = small_study(tmp_path, "", f"cultures = true\n{both}", table).datasets
    assert values(batch) == {("glucose", "growth"): 0.35, ("glucose", "glucose uptake"): 12}
    seen = [(o.condition.dilution, o.value) for o in chemostat.observations]
    assert seen == [(0.1, 1.1), (0.2, 2.3)] and chemostat.drives("glucose uptake")
    notes = small_study(tmp_path, "", "cultures = true", table).notes
    assert any("2 of the table's rows are chemostat cultures" in note for note in notes)


def test_replicates_are_averaged_but_sources_are_not(tmp_path):
    table = "temperature,growth,glucose,glucose sd,reference\n"
    table += "30,0.3,10,0.3,A\n30,0.32,12,0.4,A\n30,0.4,15,,B\n"
    dataset = read(tmp_path, table, 'group = "reference"\nsd = { glucose = 2 }')
    uptakes = [o for o in dataset.observations if o.observable == "glucose uptake"]
    assert [(o.value, o.sd) for o in uptakes] == [(11, pytest.approx(0.25)), (15, 2)]
    assert [medium.group for medium in dataset.media.values()] == ["A", "B"]


def test_named_and_mixed_media(tmp_path):
    table = "medium,temperature,growth\nYPE,30,0.2\nglucose + glycerol,30,0.35\n"
    dataset = read(tmp_path, table, "media.YPE = { ethanol = 7 }", "medium = { glucose = 9 }")
    limits = [
        [uptake_limit(dataset, medium, r) for r in ("EX_glc", "EX_etoh", "EX_glyc")]
        for medium in dataset.media
    ]
    assert limits == [[0, 7, 0], [9, 0, math.inf]]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("ethanol,30", "ethanl,30", "row 3: unknown carbon source 'ethanl'"),
        ("ethanol,30", "LB,30", r"row 3: unknown carbon source 'LB'.*media"),
        (
            "4,8\n",
            "-4,8\nglucose,35,0.3,9,-7,\nglucose,37,0.3,9,7,\n",
            "row 4, 'ethanol'.*wrong sign",
        ),
        ("4,8\n", "4,8\nglycerol,30,0.1,,,-7\n", "row 4, 'oxygen uptake': -7 has the wrong sign"),
        ("0.12,,", "0.12,3,", r"row 3, 'glucose uptake': 3 says .* '\+ glucose'"),
        ("glucose uptake", "glucos uptake", "column 'glucos uptake': unknown exchange 'glucos'"),
        ("glucose uptake", "glucose (EX_etoh)", "EX_etoh is the exchange of ethanol"),
        ("glucose uptake", "glucose uptake (g/g/h)", "is in g/g/h"),
        ("temperature", "pH", "no column 'temperature'.*celsius"),
        ("ethanol,30", "anaerobic ethanol,30", "row 3: .*both aerobic and anaerobic"),
    ],
)
def test_a_fault_is_one_message_with_its_row(tmp_path, old, new, message):
    with pytest.raises(EtcflowError, match=message) as caught:
        read(tmp_path, CLEAN.replace(old, new))
    assert len(str(caught.value).splitlines()) == 1


@pytest.mark.parametrize("header, carbon", [("strain", "ethanol"), ("pH", "glucose")])
def test_other_experiments_are_never_mixed_in(tmp_path, header, carbon):
    table = f"carbon source,{header},temperature,growth\nglucose,5,30,0.3\n{carbon},7,30,0.1\n"
    with pytest.raises(EtcflowError, match=f"row 3 differs from row 2 in '{header}'"):
        read(tmp_path, table)
    assert values(read(tmp_path, table, f'where.{header} = "7"')) == {(carbon, "growth"): 0.1}
