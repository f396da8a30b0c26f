"""Runs on two models: the demo's, and a copy with other ids whose data lie 8 °C higher."""

import html
import json
import re

import pandas as pd
import pytest

import etcflow
from etcmodel.analysis.claims import Claims
from etcmodel.inference.choice import METHODS
from etcmodel.report.methods import SEARCHES
from etcmodel.report.references import REFERENCES
from etcmodel.report.species import GrowthComparison, growth_answers
from tasks.compare_runs import GROWTH_FILES, CompareRuns
from tests.runs import build
from tests.study_files import DEMO

pytestmark = pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")
RATES = {15: 0.08, 22: 0.2, 27: 0.3, 31: 0.35, 35: 0.31, 39: 0.1}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("species")
    genes = [enzyme.id for enzyme in etcflow.load_study("demo").enzymes]
    for name, shift in ("mild", 0), ("hot", 8):
        model = (DEMO / "model.json").read_text()
        if shift:
            model = json.loads(re.sub(f"({'|'.join(genes)})", r"Z\1", model))
            for reaction in model["reactions"]:
                reaction["name"] = f"other {reaction.get('name', '')}"
            model = json.dumps(model)
        (folder / f"{name}.json").write_text(model)
        rates = pd.DataFrame({"temperature": [t + shift for t in RATES], "growth": RATES.values()})
        rates.to_csv(folder / f"{name}.csv", index=False)
        (folder / f"{name}.toml").write_text(
            f'model = "{name}.json"\n[prior]\nbest_celsius = {31 + shift}\n[datasets.growth]\n'
            f'table = "{name}.csv"\nsd = 0.02\nsd_covers_model_error = true\n'
            'credit = "Corkrey et al. 2016"\n'
        )
        etcflow.fit(folder / f"{name}.toml", population=6, run_dir=folder / name, progress=False)
    orthologs = folder / "orthologs.csv"
    pd.DataFrame({"hot": [f"Z{gene}" for gene in genes], "mild": genes}).to_csv(orthologs)
    runs = [folder / "mild", folder / "hot"]
    task = CompareRuns(runs=runs, orthologs=orthologs, run_dir=folder / "both", processes=1)
    assert build(task)
    return task


def test_the_difference_in_optimum_and_the_matched_steps(compared):
    higher = re.search(r"fastest\? (?:Perhaps )?([\d.]+) °C higher in hot", compared.summary())
    assert float(higher[1]) == pytest.approx(8, abs=2)
    steps = compared.read("matched_steps.parquet")
    assert (steps.groupby(["regime", "group"])["steps"].nunique() == 1).all()
    assert set(steps["matched_by"]) == {"", "orthologs"}
    own = pd.read_parquet(compared.runs[1] / "limiting_steps.parquet")
    hot = steps.query("run == 'hot' and share > 0")
    expected = own.set_index(["temperature", "step"])["share"]
    assert hot["share"].tolist() == [expected[r.temperature, r.steps] for r in hot.itertuples()]
    assert steps.query("regime == 'heat'")["temperature"].unique().tolist() == [39, 47]


def test_python_gives_the_same_tables(compared):
    both = etcflow.compare([etcflow.open_run(run) for run in compared.runs], compared.orthologs)
    assert set(both.tables) == {path.stem for path in compared.folder.glob("*.parquet")}
    for name, table in both.tables.items():
        pd.testing.assert_frame_equal(table, compared.read(f"{name}.parquet"))
    assert repr(both).splitlines()[1] in compared.summary()


def test_the_report_ends_with_methods_and_references(compared):
    page = html.unescape((compared.folder / "report.html").read_text())
    methods, references = page.rpartition("<h2>Methods</h2>")[2].split("<h3>References")
    assert "96 parameters" in methods and "(population 6, seed 0)" in methods
    assert "6 measured values of growth in batch cultures at 23 to 47 °C" in methods
    assert "own simplex method and HiGHS" in methods and "°C for Topt" in methods
    assert "State the assumptions" in methods
    assert "discrepancy" not in methods and "<h2>" not in references
    for name, (_, doi) in REFERENCES.items():
        assert (name in methods) == (doi in references)
    assert "10.1371/journal.pone.0153343" in references


def test_runs_without_intervals_are_not_said_to_be_alike(compared):
    growth = GrowthComparison(*map(compared.read, GROWTH_FILES))
    growth.cardinal_temperatures[["low", "high"]] = float("nan")
    few = dict.fromkeys(("mild", "hot"), Claims(3, posterior=True))
    assert growth_answers(growth, few)[0].answer == "Cannot tell"


def test_the_methods_paragraph_has_words_for_every_method():
    assert SEARCHES.keys() == METHODS.keys()
