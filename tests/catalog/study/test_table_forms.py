"""Growth tables as biologists type them: the right numbers, or a message that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest

from catalog.study.file import DatasetSpec
from catalog.study.measurements import HEADERS, read_experiment, read_experiments
from catalog.tables import read_table
from solvers.errors import EtcflowError

LN2 = np.log(2)
FLUXES = {"kind": "chemostat", "observables": {"glucose": "a", "co2": "b"}}


@pytest.fixture
def read(tmp_path):
    def read(text, reader=read_experiment, **keys):
        """A bar in `text` ends a row."""
        (tmp_path / "t.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
        return reader(read_table(tmp_path / "t.csv", HEADERS), DatasetSpec(table="t", **keys))

    return read


def curve(experiment):
    return {o.condition.celsius: o.value for o in experiment.observations}


def two_by_two(header, *labels):
    """Rates of 0.2 at 25 °C and 0.4 at 30 °C, each measured twice."""
    labels = np.repeat(labels, 4 // len(labels))
    values = zip(labels, [25, 30, 25, 30], [0.19, 0.39, 0.21, 0.41], strict=True)
    return f"{header},T,growth|" + "|".join(",".join(map(str, row)) for row in values)


PLAIN = [
    "T,Rep A,Rep B,Rep C,Rep D|25,.1,.2,.2,.3|30,.3,.4,.3,.6",
    "T,A,B,C|25,.1,.1,.4|30,.3,.3,.6",
    "T,1,2,3|25,.1,.1,.4|30,.3,.3,.6",
    "T,A1,B2,C3|25,.1,.1,.4|30,.3,.3,.6",
    "T,growth_A,growth_B,growth_C,growth_D|25,.1,.2,.2,.3|30,.3,.4,.3,.6",
    ",Growth of E. coli in M9,|T,Rep 1,Rep 2|25,.1,.3|30,.3,.5",
    ",Replicates,|T,1,2|25,.1,.3|30,.3,.5",
    "T,Trial I,Trial II|25,.1,.3|30,.3,.5",
    "T,Rep 1,Rep 2,R2|25,.1,.3,.99|30,.3,.5,.98",
    "T,growth,K,A|25,.2,1,2|30,.4,1.1,2",
    "T,flask 1,flask 2|25,.1,.3|30,.3,.5",
    "T,growth,growth|25,.1,.3|30,.3,.5",
    "T,µ_rep1,µ_rep2,mean,SD|25,.1,.3,.2,.1|30,.3,.5,.4,.1",
    "T,OD600,Rep 1,Rep 2,growth rate|25,1,1.1,1.2,.2|30,1,1.3,1.4,.4",
    ",Final OD,,Growth rate (1/h),|T,Rep 1,Rep 2,Rep 1,Rep 2|25,1.2,1.3,.1,.3|30,1.4,1.5,.3,.5",
    "T,Growth rate,,Lag (h),|,mean,sd,mean,sd|25,.2,.01,3,1|30,.4,.01,2,1",
    "T,Growth rate (1/d),,|,1,2,3|25,2.4,4.8,7.2|30,9.6,9.6,9.6",
    "Temperature,Growth rate,|°C,mean,sd|,1/d,1/d|25,4.8,1|30,9.6,1",
    ",Growth rate,,|T,Rep 1,Rep 2,Remarks|25,.1,.3,checked|30,.3,.5,checked",
    ",WT,|T,growth,sd|25,.2,.01|30,.4,.01",
    "Temp F,growth|77,.2|86,.4",
    "Temperatures in °F|temperature,growth|77,.2|86,.4",
    "T,unit,growth|77,°F,.2|86,°F,.4",
    f"Growth rates in doublings per hour|T,growth rate|25,{0.2 / LN2}|30,{0.4 / LN2}",
    f",td (h),|T,mean,sd|25,{LN2 / 0.2},.1|30,{LN2 / 0.4},.1",
    "T,growth rate,growth rate unit|25,4.8,1/day|30,9.6,1/day",
    "T,rate,unit|25,4.8,per day|30,9.6,per day",
    "T,rate|25,4.8|30,9.6|Rates are per day.",
    "Table 2. Growth rates (h-1) of strain K1 in 20 g/L glucose|T,µ|25,.2|30,.4",
    "Growth in MM with 2% glucose at 200 rev/min|T,µ|25,.2|30,.4",
    '"temp" "mu" "se"|"1" 25 0.2 0.01|"2" 30 0.4 0.02',
    "temp\tmu|1\t25\t0.2|2\t30\t0.4",
    "T,growth|25,0.2*|30,4×10^-1|* one flask only",
    "T;growth|25;0,20 ± 0,02|30;0,40 +/- 0,02",
    "T,µ (mean ± SD)|25,0.20 ± 0.02a|30,0.40 ± 0.02 b",
    "T,growth|25,.1|,.3|30,.3|,.5",
    "replicate,25 °C,30 °C|1,.1,.3|2,.3,.5",
    "T,growth|Run 1,|25,.1|30,.3|Run 2,|25,.3|30,.5",
    "At a relative humidity of 80%, in 5% of CO2|T,growth|25,.2|30,.4",
    two_by_two("replicate", "Ana", "Bo"),
    two_by_two("reactor", "DASGIP 1", "DASGIP 2"),
    two_by_two("culture", "A", "B"),
    two_by_two("Biological replicate", "I", "II"),
    two_by_two("well", "A1", "B7", "C12", "H3"),
    two_by_two("date", "2024-03-01", "12 Apr 2024"),
    two_by_two("sample", "WT_25_1", "WT_30_1", "WT_25_2", "WT_30_2"),
    two_by_two("sample ID", "S101", "S102", "S103", "S104"),
    two_by_two("", 0, 1, 2, 3),
    two_by_two("sample", "25C-1", "30C-1", "25C-2", "30C-2"),
]


@pytest.mark.parametrize("text", PLAIN)
def test_forms_that_mean_one_curve(read, text):
    assert curve(read(text)) == pytest.approx({25: 0.2, 30: 0.4})


SEVERAL = [
    (two_by_two("culture", "aerobic", "anaerobic"), "culture", "aerobic", "anaerobic"),
    (two_by_two("experiment", "control", "salt"), "experiment", "control", "salt"),
    (two_by_two("replicate", "WT 1", "KO 1"), "replicate", "WT", "KO"),
    (two_by_two("biomass", "straw", "wood"), "biomass", "straw", "wood"),
    (two_by_two("culture", "N", "P"), "culture", "N", "P"),
    (two_by_two("sample", "C41", "C43"), "sample", "C41", "C43"),
    ("T,µ N2,µ O2|25,.19,.21|30,.39,.41", "column", "N2", "O2"),
    (two_by_two("N", 10, 1), "N", "10", "1"),
    (two_by_two("OD", 0.05, 0.5), "OD", "0.05", "0.5"),
    (two_by_two("day", 0, 100), "day", "0", "100"),
    (two_by_two("sample", "ΔA", "ΔB"), "sample", "ΔA", "ΔB"),
    (two_by_two("sample", "mut1", "mut2"), "sample", "mut1", "mut2"),
    (two_by_two("sample", "strain A", "strain B"), "sample", "strain A", "strain B"),
    (two_by_two("run", "0.1 M", "0.5 M"), "run", "0.1 M", "0.5 M"),
    (two_by_two("flask", "pH 5", "pH 7"), "flask", "pH 5", "pH 7"),
    (two_by_two("N (mM)", 10, 1), "N (mM)", "10", "1"),
    (two_by_two("glucose", 1, 2), "glucose", "1", "2"),
    (two_by_two("strain", 1, 2), "strain", "1", "2"),
    (two_by_two("condition", "A", "B"), "condition", "A", "B"),
    (two_by_two("initial OD", 0.05, 0.5), "initial OD", "0.05", "0.5"),
    (two_by_two("sample", "BY4741", "BY4742"), "sample", "BY4741", "BY4742"),
    (two_by_two("sample", "+N", "-N"), "sample", "+N", "-N"),
    (two_by_two("sample", "WT_25", "WT_30", "KO_25", "KO_30"), "sample", "WT", "KO"),
    (two_by_two("sample", "pH5_25", "pH5_30", "pH7_25", "pH7_30"), "sample", "pH5", "pH7"),
    (two_by_two("flask", "WT-1", "WT-2", "KO-3", "KO-4"), "flask", "WT", "KO"),
    (two_by_two("strain", "WT", "", "KO", ""), "strain", "WT", "KO"),
    (two_by_two("notes", "air", "N2"), "notes", "air", "N2"),
    (two_by_two("", "WT", "KO"), "unnamed", "WT", "KO"),
    ("T,growth|WT,|25,.19|30,.39|KO,|25,.21|30,.41", "section", "WT", "KO"),
    ("T,WT,mutant|25,.19,.21|30,.39,.41", "column", "WT", "mutant"),
    ("T,WT,SD,Δhsp104,SD|25,.19,.1,.21,.1|30,.39,.1,.41,.1", "column", "WT", "Δhsp104"),
    ("T,µ +O2,µ -O2|25,.19,.21|30,.39,.41", "column", "+O2", "-O2"),
    ("T,strain A,strain B|25,.19,.21|30,.39,.41", "column", "strain A", "strain B"),
    ("T,WT 1,WT 2,KO 1,KO 2|25,.18,.2,.2,.22|30,.38,.4,.4,.42", "column", "WT", "KO"),
    (",WT,,KO,|T,Rep 1,Rep 2,Rep 1,Rep 2|25,.18,.2,.2,.22|30,.38,.4,.4,.42", "column", "WT", "KO"),
    ("T,Growth rate (1/h),|,LB,M9|25,.19,.21|30,.39,.41", "column", "LB", "M9"),
    ("strain,25 °C,30 °C|WT,.19,.39|KO,.21,.41", "column", "WT", "KO"),
    ("temperature,25,30|WT,.19,.39|KO,.21,.41", "column", "WT", "KO"),
]


@pytest.mark.parametrize(("text", "name", "one", "other"), SEVERAL)
def test_experiments_are_kept_apart_named_and_can_be_chosen(read, text, name, one, other):
    first, second = read(text, read_experiments)
    assert (first.reading.labels, second.reading.labels) == ({name: one}, {name: other})
    assert curve(first) == pytest.approx({25: 0.19, 30: 0.39})
    with pytest.raises(EtcflowError) as refusal:
        read(text)
    assert f"{one}, {other}" in str(refusal.value)
    assert f'--where "{name}={one}"' in str(refusal.value)
    assert curve(read(text, where={name: other})) == pytest.approx({25: 0.21, 30: 0.41})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T,line,mu|20,WT,.1|25,ko,.1|30,WT,.3|35,ko,.2", "'line' has WT, ko"),
        (two_by_two("DO", 20.1, 19.8, 80.3, 79.6), "'DO' has"),
        (two_by_two("replicate", "A", "mean"), "'replicate' has"),
        (two_by_two("aw", 0.997, 0.996, 0.951, 0.949), "'aw' has"),
        ("T,mu,notes|25,.2,|25,.05,contaminated|30,.4,", "'notes' has blanks, contaminated"),
        ("T,mu,k,t0|25,.2,1.1,3|25,.21,1.2,4", r'ignore = \["k", "t0"\]'),
        ("T,mu|25,.2|30,.4|Anaerobic,|35,.1|40,.05", "'section' has .*Anaerobic"),
        ("T,Rep 1,Rep 2,Rep 1,Rep 2|25,1.2,1.3,.1,.3", "seem to hold the same"),
        ("T,growth 1,growth 2,OD,Rep 1,Rep 2|25,.1,.3,1,1.2,1.3", "seem to hold the same"),
        ("Doubling time (h)|T,Rep 1,Rep 2|25,3,3.2", "says 'Doubling time"),
        ("Table 2. Growth rates (d-1) of K1|T,µ|25,4.8", "says 'Table 2"),
        ("Growth (OD600 after 24 h)|T,growth|25,1.2", "says 'Growth"),
        ("T,growth,time unit|25,2.4,day|30,4.8,day", "says 'time unit day'"),
        ("Colony diameter|T,growth|25,20", "too fast for 1/h"),
        ("replicate,µ at 25°C,µ at 30°C|1,.1,.3", "no column 'temperature'"),
        ("T,growth|25,.2|30,<", "is not a number"),
        ("T,growth rate (h)|25,.2", "is in h"),
        ("Growth rate (mm/h)|T,growth|25,.2", "is in mm/h"),
        ("Growth rates ×1000|T,µ (1/h)|25,200", "says 'Growth rates ×1000'"),
        ("Growth relative to 30 °C|T,growth|25,.2", "says 'Growth relative"),
        ("Diluted once per day|T,growth|25,.2", "says 'Diluted once per day'"),
        ("Incubators read °F|T,growth|77,.2", "says 'Incubators read °F'"),
        ("Final OD600|T,Rep 1,Rep 2|25,1.2,1.3", "says 'Final OD600'"),
        (",Final OD600,|T,Rep 1,Rep 2|25,1.2,1.3", "no column 'growth rate'"),
        ("T,µ (1/h),unit|25,.2,1/d", "in 1/d and in 1/h"),
        ("T,µ,unit|25,.2,1/h|30,4.8,1/d", "in 1/d and in 1/h"),
        ("T,sample,mu|20,WT_20,.1|25,WT_25,.2|30,KO_30,.3|35,KO_35,.2", "'sample' has WT, KO"),
        ("T,K|25,1.2", "no column 'growth rate'"),
        ("T,A|25,1.2", "no column 'growth rate'"),
        (",,OD,,,Growth rate,|T,A,B,C,A,B,C|25,1,1,1,.2,.2,.2", "which columns 'OD' stands over"),
        ("T,slope|25,.2", "column=slope"),
        ("T,growth|25,0.2 (3)", "is not a number"),
        ("T,growth|25,0.2-0.3", "is not a number"),
        ("T,growth|25,<0.1|25,>0.3", "cannot be averaged"),
        ("T (C) mu sd|25 0.2 0.01|30 0.4 0.01", "has 3 cells but the header has 4"),
    ],
)
def test_doubt_is_named(read, text, message):
    with pytest.raises(EtcflowError, match=message):
        read(text)


def test_a_comment_between_different_temperatures_is_only_quoted(read):
    experiment = read("T,mu|20,.1|# new incubator|25,.2|30,.3|# old one|35,.4|40,.2")
    assert len(experiment.observations) == 5
    assert experiment.reading.unread_text == ("# new incubator", "# old one")


def test_rows_with_a_note_can_be_left_out(read):
    text = "T,mu,notes|25,.2,|25,.05,contaminated|30,.4,"
    assert curve(read(text, where={"notes": ""})) == {25: 0.2, 30: 0.4}


def test_a_column_can_be_declared_harmless(read):
    text = two_by_two("operator", "Ana", "Bo")
    assert curve(read(text, ignore=["operator"])) == pytest.approx({25: 0.2, 30: 0.4})


@pytest.mark.parametrize(
    "text",
    [
        "T,growth|25,0.20 ± 0.01|30,0.40±0.02",
        "T,growth rate (SD)|25,0.20 (0.01)|30,0.40 (0.02)",
        "T,growth rate (1/h),|,mean,sd|25,.2,.01|30,.4,.02",
        "T,growth,sigma|25,.2,.01|30,.4,.02",
        "sd,growth,T|.01,.2,25|.02,.4,30",
        ",Measured,Statistics|T,growth,sd|25,.2,.01|30,.4,.02",
        "T,growth,error|25,.2,± 0.01|30,.4,± 0.02",
        "T,growth,sd|25,.2,.01|25,.2,.01|30,.4,.02|30,.4,.02",
    ],
)
def test_deviations_beside_their_rates(read, text):
    assert [o.sd for o in read(text).observations] == pytest.approx([0.01, 0.02])


def test_each_bare_deviation_belongs_to_the_flux_on_its_left(read):
    seen = read("T,D (1/h),glucose,SD,CO2,SD|30,.1,1.2,.3,2.7,.6", **FLUXES).observations
    assert [(o.observable, o.value, o.sd) for o in seen] == [
        ("glucose", 1.2, 0.3),
        ("co2", 2.7, 0.6),
    ]


def test_a_column_of_flux_units_is_not_the_dilution_rates(read):
    seen = read("T,D,glucose,CO2,unit|30,.1,1.2,2.7,mmol/gDW/h", **FLUXES).observations
    assert [(o.condition.dilution, o.value) for o in seen] == [(0.1, 1.2), (0.1, 2.7)]


def test_deviations_that_stand_before_their_fluxes_are_refused(read):
    with pytest.raises(EtcflowError, match="'SD' stands first"):
        read("SD,glucose,SD,CO2,T,D (1/h)|.3,1.2,.6,2.7,30,.1", **FLUXES)


@pytest.mark.parametrize("above", [",,Fluxes (g/gDW/h),", "Fluxes in g/gDW/h", "All in C-mol/h"])
def test_fluxes_in_another_unit_are_refused(read, above):
    with pytest.raises(EtcflowError, match=r"(?i)g/gdw/h|c-mol"):
        read(f"{above}|T,D (1/h),glucose,CO2|30,.1,.22,.12", **FLUXES)


def test_no_growth_and_limits(read):
    text = "T,growth|20,<0.01|20,<0.03|25,<0.02|25,0.03|30,>0.5|30,0.3|45,no growth"
    seen = read(text).observations
    assert [o.relation for o in seen] == ["<", "=", ">", "="]
    assert [o.value for o in seen] == pytest.approx([0.02, 0.02, 0.4, 0])
    slow, dead = read("T,doubling time (h)|40,>24|45,NG").observations
    assert (slow.relation, slow.value, dead.value) == ("<", pytest.approx(LN2 / 24), 0)


def test_copies_of_rows_are_no_evidence(read):
    rng = np.random.default_rng(0)
    rows = "".join(f"|{t},{rng.normal(0.3, 0.05):.4f}" for t in np.repeat([20, 25, 30, 35], 3))
    once, thrice = (read("T,growth" + rows * n).observations for n in (1, 3))
    assert [o.sd for o in thrice] == pytest.approx([o.sd for o in once])
    assert 0.01 < once[0].sd < 0.05


@pytest.mark.parametrize(("keys", "sd"), [({}, 0.02 * 0.4005), ({"sd": 0.03}, 0.03)])
def test_replicates_that_agree_too_well_do_not_shrink_the_noise(read, keys, sd):
    text = "T,growth|20,.2|20,.201|25,.3|25,.301|30,.4|30,.401|35,.3|35,.3"
    assert [o.sd for o in read(text, **keys).observations] == pytest.approx([sd] * 4)


def test_rows_typed_twice_keep_the_studys_deviation(read):
    text = "T,growth|20,.2|20,.2|25,.3|25,.3|30,.39|30,.39|40,.28|40,.281"
    assert [o.sd for o in read(text, sd=0.02).observations] == [0.02] * 4


def test_the_account_names_every_part_of_the_table(read):
    text = "Strain K1|Temp F,rate (1/d),lag,notes|77,2.4,3,|77,7.2,4,|86,9.6,2,clumps"
    assert read(text).reading.lines() == [
        "Table: t.csv",
        "Read temperature: from 'Temp F': 25 to 30 °C (converted from °F)",
        "Read growth: from 'rate (1/d)': 0.2 to 0.4 1/h (converted from 1/d); sd assumed",
        "Averaged: 2 values of growth into 1 mean, the first from rows 3, 4",
        "Columns not read: 'lag', 'notes (clumps)'",
        "Text in the table: 'Strain K1'",
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("T,growth|25,.2|30,.4", {}),
        ("T,growth|25,.2|30,.4", {"index_col": 0}),
        ("T,growth|25,.2|30,.4", {"header": None}),
        ("Rates are per day,|T,growth|25,4.8|30,9.6", {}),
        ("T,growth,growth|25,.1,.3|30,.3,.5", {}),
        (",OD,growth rate|T,mean,mean|25,1.2,.2|30,1.3,.4", {"header": [0, 1]}),
    ],
)
def test_a_data_frame_is_read_as_its_file_would_be(text, options):
    frame = pd.read_csv(io.StringIO(text.replace("|", "\n")), **options)
    experiment = read_experiment(read_table(frame, HEADERS), DatasetSpec(table="t"))
    assert curve(experiment) == pytest.approx({25: 0.2, 30: 0.4})
