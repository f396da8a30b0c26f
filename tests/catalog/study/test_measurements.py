import numpy as np
import pytest

from solvers.errors import EtcflowError
from tests.study_files import edit, small_study

CELSIUS, RATES = [20, 30, 37.5], np.array([0.12, 0.36, 0.24])
CHEMOSTAT = 'kind = "chemostat"\nobservables = { co2 = "EX_co2" }\n'


def table(header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows])


def observed(folder, text, dataset=""):
    return small_study(folder, table=text, dataset=dataset).observations


SAME = {
    "other words": table("Temp. (°C),Specific Growth Rate (h-1)", CELSIUS, RATES),
    "kelvin": table("T (K),µ", np.add(CELSIUS, 273.15), RATES),
    "kelvin unstated": table("T,µmax", np.add(CELSIUS, 273.15), RATES),
    "Fahrenheit": table("temperature (°F),growth", [68, 86, 99.5], RATES),
    "per minute": table("temp_C,rate_per_min", CELSIUS, RATES / 60),
    "per day": table("temperature,µ [d⁻¹]", CELSIUS, RATES * 24),
    "doublings": table("temperature,rate (doublings/h)", CELSIUS, RATES / np.log(2)),
    "doubling time": table("temperature,Doubling time (min)", CELSIUS, 60 * np.log(2) / RATES),
    "rate and doubling time": table("temperature,td (h),rate", CELSIUS, [6, 2, 3], RATES),
    "unsorted": table("growth,temperature", RATES[::-1], CELSIUS[::-1]),
    "gaps": table("temperature,growth", [*CELSIUS, 40, 42], [*RATES, "", "NA"]),
    "beside the fit's R2": table("temperature,growth,R2,OD600", CELSIUS, RATES, [1] * 3, [2] * 3),
    "bare replicates": table("temperature,Rep 1,Rep 2", CELSIUS, RATES - 0.01, RATES + 0.01),
    "frame's replicates": table("temperature,mu,mu.1", CELSIUS, RATES - 0.01, RATES + 0.01),
    "unit on the mean": table("T,mean rate (1/d),R1,R2", CELSIUS, *[RATES * 24] * 3),
    "symbol and unit": table('Incubation temp,"Growth rate (µ, d-1)"', CELSIUS, RATES * 24),
    "generations": table("T,rate (gen/h)", CELSIUS, RATES / np.log(2)),
    "numbered flasks": table(
        "T,flask,lag,growth", CELSIUS * 2, "AAABBB", range(6), [*RATES - 0.01, *RATES + 0.01]
    ),
    "the header's unit, not the title's": "Fed once per day\n" + table("T,µ (1/h)", CELSIUS, RATES),
    "t with a unit": table("t (°C),growth", CELSIUS, RATES),
    "a time beside it": table("t (h),T (°C),growth", [24] * 3, CELSIUS, RATES),
    "only the unit": table("c,°C,growth", [1, 2, 3], CELSIUS, RATES),
    "named samples, outcomes and notes": table(
        "T,sample,lag (h),biomass,notes,growth",
        CELSIUS * 2,
        "ABCDEF",
        [2, 2, 2, 3, 2, 2],
        [1.1, 1.2, 1.3, 1.1, 1.5, 1.6],
        ["", "clumps", "", "", "clumps", ""],
        [*RATES - 0.01, *RATES + 0.01],
    ),
    "one strain, merged down the sheet": "strain,T,mu\nWT,20,.11\n,20,.13\n,30,.36\n,37.5,.24",
    "replicates and outcomes by other names": table(
        "T,BioRep,bioreactor,R^2,rsq,maxOD,final pH,growth",
        CELSIUS * 2,
        *["111222"] * 6,
        [*RATES - 0.01, *RATES + 0.01],
    ),
    "other things per minute": "Table S-1. Stirred at 800 rev/min, with 0.5 L/min of air\n"
    + table("T,µ", CELSIUS, RATES)
    + "\nn/d: not determined\nPrecultures were shaken at 200 min-1",
    "headed replicates": "T,mu\n# run 1\n20,.11\n30,.36\n# run 2\n20,.13\n37.5,.24",
    "across the sheet": "temperature,20,30,37.5\ngrowth rate,0.12,0.36,0.24",
    "preamble": "Temperature,see below\nStrain,K1\n\n"
    + table("temperature,growth", CELSIUS, RATES),
}


@pytest.mark.parametrize("form", SAME)
def test_growth_tables_as_people_write_them(tmp_path, form):
    seen = observed(tmp_path, SAME[form])
    assert seen.temperature.tolist() == CELSIUS
    np.testing.assert_allclose(seen.observed, RATES)


@pytest.mark.parametrize(
    ("text", "dataset", "message"),
    [
        ("Time (h),30 °C,37 °C\n0,0.1,0.1\n1,0.2,0.3", "", "optical densities over time"),
        ("temperature,time,OD600\n30,0,0.1\n30,1,0.2", "", "slope of ln"),
        ("temperature,doubling time\n30,90", "", "states no unit"),
        ("temperature,doubling time (h)\n30,0", "", "row 2.*no doubling time"),
        ("temperature,growth (1/week)\n30,1", "", "is in 1/week"),
        ("temperature,growth\n30,0.1\n310,0.2", "", "row 3.*looks like kelvin"),
        ("temperature (K),growth\n30,0.1", "", "looks like Celsius"),
        ("temperature,growth\n30,0.1\n,0.2", "", "row 3.*no temperature"),
        ("temperature,growth\n30,\n31,NA", "", "no value of growth"),
        ("temperature,growth,rate\n30,0.1,0.2", "", "seem to hold the same"),
        ("temperature,growth,sd\n30,0.1,-1", "", "negative deviation"),
        ("strain,temperature,growth\nA,30,0.1\nB,30,0.2", "", "'strain' has A, B"),
        ("T,sample,mu\n30,WT,.4\n30,ko,.1\n35,WT,.5\n35,ko,.2", "", "'sample' has WT, ko"),
        ("T,pH,mu\n30,5,.4\n30,7,.1\n35,5,.5\n35,7,.2", "", "'pH' has 5, 7"),
        ("t,growth\n0,.1\n12,.2\n24,.4", "", "'t' may hold times.*head it 'temperature'"),
        ("t (h),growth\n0,.1\n12,.2", "", "no column 'temperature'"),
        ("c,growth\n10,.1\n20,.2", "", "no column 'temperature'"),
        ("T,d,co2\n30,1,2\n35,2,3", CHEMOSTAT, "'d' may hold times"),
        ("T,t,growth\n30,0,.1\n30,1,.2\n35,2,.3", "", "ignore.*optical densities"),
        ("T,line,mu\n25,WT,.3\n30,WT,.4\n30,ko,.1\n35,ko,.2", "", "'line' has WT, ko"),
        ("T,line,mu\n25,WT,.3\n30,,.4\n20,ko,.1\n30,,.2", "", "'line' has WT, ko"),
        ("T,stress,mu\n25,,.3\n30,,.4\n30,salt,.1", "", "'stress' has blanks, salt"),
        ("T,N source,mu\n25,NH4,.3\n30,NH4,.4\n30,urea,.1", "", "'N source' has NH4, urea"),
        ("T,pH,mu\n25,5,.3\n30,5,.4\n30,7,.1\n35,7,.2", "", "'pH' has 5, 7"),
        ("T,NaCl,mu\n25,0,.3\n30,0,.4\n30,1,.3\n30,2,.2\n30,3,.1", "", "'NaCl' has 0, 1"),
        ("T,growth medium,mu\n25,LB,.3\n30,M9,.4", "", "'growth medium' has LB, M9"),
        ("T,mu\n# WT\n25,.3\n30,.4\n# ko\n30,.1", "", "'section' has WT, ko"),
        ("line,T,mu\nA,25,.3\n,30,.4\nA,35,.1", 'where = { line = "A" }', "row 3.*label every"),
        ("T,SD,growth\n30,0.5,0.3", "", "'SD' stands after 'T'.*'t sd' or 'growth sd'"),
        ("growth,temp,±\n0.3,30,0.5", "", "'±' stands after 'temp'"),
        ("T,D,SD,co2\n30,0.1,0.01,2", CHEMOSTAT, "'SD' stands after 'D'"),
        ("T,mutant,mu\n25,ko,.1\n25,,.3\n30,ko,.2\n30,,.4", "", "'mutant' has ko, blanks"),
        ("T,time,growth\n30,0,.1\n30,1,.2\n35,0,.1\n35,1,.3", "", "optical densities"),
        ("# WT\nT,mu\n30,.4\n# ko\nT,mu\n30,.1", "", "row 4: '# ko' starts a second table"),
        ("T,growth,,\n30,0.2,0.3,0.4", "", "after 'growth' has numbers but no header"),
        ("T,√µ\n30,0.6", "", "no column 'growth rate'"),
        ("T,growth 24,growth 48\n30,0.6,1.2", "", "columns for 24, 48"),
        ("T,% growth\n30,5", "", "is in %"),
        ("T,growth,% error\n30,0.5,5", "", "is in %"),
        ("temperature,growth\n30,0.1", "held_out = [31]", "no measurement at 31 °C"),
        ("temperature,growth\n30,0.1", "sd = { grwth = 1 }", "unknown observable 'grwth'"),
        ("temperature,co2\n30,1", CHEMOSTAT, "needs the key dilution"),
        ("temperature,D,co2\n30,0.2,1", CHEMOSTAT + "dilution = 0.1", "contradicts dilution"),
        ("temperature,co2 (g/L/h)\n30,1", CHEMOSTAT + "dilution = 0.1", "mmol/gDW/h"),
        ("temperature,enzyme,abundance\n30,FBA1,5000", "", "outweighs the cell"),
    ],
)
def test_unusable_tables_are_refused_at_the_start(tmp_path, text, dataset, message):
    with pytest.raises(EtcflowError, match=message):
        observed(tmp_path, text, dataset)


@pytest.mark.parametrize(
    "header", ["SD", "Std. dev.", "S.E.M.", "Standard error", "rate_sd_per_d", "±", "σ", "SD (n=3)"]
)
def test_a_stated_deviation_comes_before_the_default(tmp_path, header):
    text = f"temperature,rate (1/d),{header}\n20,2.4,0.24\n30,4.8,\n37,7.2,0"
    np.testing.assert_allclose(observed(tmp_path, text, "sd = 0.05").sd, [0.01, 0.05, 0.05])


@pytest.mark.parametrize(
    ("header", "sd"),
    [("lag,SD,n", 0.05), ("SD,lag,SD", 4), ("n,SD,lag", 2), ("SD,SEM,n", 2), ("td (h),SD,n", 0.05)],
)
def test_a_bare_deviation_is_that_of_the_numbers_on_its_left(tmp_path, header, sd):
    assert observed(tmp_path, f"T,growth,{header}\n30,0.3,4,2,1", "sd = 0.05").sd.item() == sd


@pytest.mark.parametrize(
    ("header", "sd"),
    [
        ("T,SD,growth,SD", 0.02),
        ("T,SD (°C),growth,n", 0.05),
        ("T,n,growth,SD (K)", 0.05),
        ("T,T sd,growth,n", 0.05),
        ("T,SD (1/h),growth,n", 0.5),
    ],
)
def test_the_temperatures_deviation_is_not_the_rates(tmp_path, header, sd):
    assert observed(tmp_path, f"{header}\n30,0.5,0.3,0.02", "sd = 0.05").sd.item() == sd


def test_replicates_give_the_error_of_their_mean(tmp_path):
    text = table(
        "temperature,growth", [*CELSIUS, *CELSIUS, 40], [*RATES - 0.01, *RATES + 0.01, 0.1]
    )
    seen = observed(tmp_path, text, "sd = 0.002")
    np.testing.assert_allclose(seen.observed, [*RATES, 0.1])
    np.testing.assert_allclose(seen.sd, [0.01, 0.01, 0.01, 0.01 * np.sqrt(2)])


def test_a_doubling_times_deviation_is_carried_over(tmp_path):
    seen = observed(tmp_path, "temperature,doubling time (min),sd\n30,120,12")
    assert seen.sd[0] == pytest.approx(0.1 * seen.observed[0])


def test_an_assumed_deviation_and_a_gap_are_noted(tmp_path):
    notes = " ".join(small_study(tmp_path, table=SAME["gaps"]).notes)
    assert "assumed to be 0.018" in notes
    assert "left out: 5, 6" in notes


def test_rows_and_columns_can_be_chosen(tmp_path):
    text = "strain,heat,speed\nA,30,0.1\nB,30,0.2"
    keys = 'where = { strain = "B" }\ncolumns = { temperature = "heat", growth = "speed" }'
    (seen,) = small_study(tmp_path, table=text, dataset=keys).datasets[0].observations
    assert (seen.value, seen.origin) == (0.2, f"{tmp_path / 'd.csv'}, row 3")


def test_rows_are_chosen_whatever_their_labels_case(tmp_path):
    text = "strain,T,growth\nWT,25,0.1\nko,30,0.2\nwt,35,0.3"
    assert observed(tmp_path, text, 'where = { strain = "WT" }').observed.tolist() == [0.1, 0.3]


def test_each_row_can_have_its_dilution_rate(tmp_path):
    text = "temperature,dilution rate (1/h),CO2,CO2 sd\n30,0.2,5,0.5\n30,0.1,2.5,0.1"
    seen = observed(tmp_path, text, CHEMOSTAT)[["dilution", "observed", "sd"]]
    assert seen.to_numpy().tolist() == [[0.1, 2.5, 0.1], [0.2, 5, 0.5]]


@pytest.mark.parametrize("between", ["n", "Reps", "median", "Max", "minimum"])
def test_a_deviation_after_another_statistic_is_still_the_rates(tmp_path, between):
    text = table(f"T,growth,{between},SD", CELSIUS, RATES, [3] * 3, [0.01, 0.02, 0.03])
    assert observed(tmp_path, text).sd.tolist() == [0.01, 0.02, 0.03]


def test_an_enzyme_capped_outside_the_pool_is_left_out(tmp_path):
    drawn = '{"prot_pool": -40, "prot_FBA1": 1}, "lower_bound": 0, "upper_bound": 1000'
    edit(tmp_path, "model.json", drawn, '{"prot_FBA1": 1}, "lower_bound": 0, "upper_bound": 1e-4')
    study = small_study(tmp_path, table="T,gene,abundance (g/gDW)\n30,FBA1,0.01\n30,TDH3,0.02")
    assert study.observations.observable.tolist() == ["TDH3"]
    assert any("1 proteins that name no one enzyme of the pool" in note for note in study.notes)


def test_abundances_become_masses_with_log_deviations(tmp_path):
    text = "T,gene,abundance (mmol/gDW),sd\n30,fba1,1e-4,1e-5\n30,TDH3,0\n30,ACT1,1\n35,FBA1,2e-4"
    seen = observed(tmp_path, text)
    assert seen.observable.tolist() == ["FBA1", "FBA1"]
    assert seen.ceiling.all()
    np.testing.assert_allclose(seen.observed, [40e-4, 80e-4])
    np.testing.assert_allclose(seen.sd, [0.1 / np.log(10), 0.3])
