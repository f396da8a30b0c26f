import html
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import catalog
from solvers import EtcflowError
from tasks.analyses import AnalyseRun, FluxVariability
from tasks.compare_runs import CompareRuns
from tests.runs import build, demo_copy, search, task_of

ODD_NAME = "_<img src=x> $\\cost$ & co"
FEW = {"samples": 2, "processes": 1}
BROWSER = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync"
)


def text(folder):
    return html.unescape(re.sub(r'data:image[^"]+', "", (folder / "report.html").read_text()))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """On the demo, in a folder whose name is markup."""
    root = tmp_path_factory.mktemp("analyses")
    study, folder = demo_copy(root / "study"), root / ODD_NAME
    assert search(folder, 2, study=str(study))
    assert build(AnalyseRun(run_dir=folder, **FEW))
    return folder


def test_the_tables_describe_the_runs_particles(run):
    opened = catalog.open_run(run)
    pca, clusters, fit = map(opened.table, ("pca", "clusters", "fit"))
    fva = opened.table("fva_samples2")
    assert pca["particle"].tolist() == opened.evaluated.index.tolist()
    selected = set(pca.loc[pca["stage"] == "selected", "particle"])
    assert set(fva["particle"]) < set(fit["particle"]) == set(clusters["particle"]) == selected
    assert set(fva["dataset"]) == {"aerobic", "anaerobic", "chemostat"}
    assert fit.groupby("particle")["held_out"].sum().eq(4).all()
    own = fit[(fit["particle"] == 3) & ~fit["held_out"]]
    np.testing.assert_allclose(own["predicted"], opened.lineage.take([3]).predicted[0], atol=1e-6)


def test_the_report_leads_with_the_answers_and_its_caveats(run):
    page = text(run)
    order = ["The model misses the data", "no posterior", "How good is the fit?", "Not tested"]
    order += ["What limits growth", "Synthetic data", "<h2>Fit", "Where the carbon goes</h2>"]
    order += ["Convergence</h2>", "Flux variability</h2>", "Carbon source", "Solver health</h2>"]
    places = [page.index(words) for words in order]
    assert places == sorted(places)
    assert "The fitted particles are the best 12" in page
    figures = list((run / "figures").glob("*.svg"))
    assert len(figures) == page.count("<img alt=")
    assert all(ElementTree.parse(figure).getroot().tag.endswith("svg") for figure in figures)


def test_the_reports_command_is_the_runs_own(run):
    command = re.findall("<pre>(.*?)</pre>", text(run), re.S)[-1]
    assert task_of(shlex.split(command)[1:]).requires()[0].complete()


def test_a_browser_shows_every_figure_and_no_users_markup(run, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    # The page forbids scripts, so a copy without that rule carries the probe.
    page = re.sub("<meta http-equiv.*", "", (run / "report.html").read_text())
    probe = "[...document.images].map(i => i.naturalWidth > 300 ? 'drawn' : 'broken').join()"
    copy = tmp_path / "page.html"
    copy.write_text(f"{page}<script>onload = () => document.title = {probe}</script>")
    words = [browser, *BROWSER.split(), f"--user-data-dir={tmp_path}", "--dump-dom", copy.as_uri()]
    dom = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True).stdout
    states = re.search("<title>(.*)</title>", dom)[1].split(",")
    assert states == ["drawn"] * len(list((run / "figures").iterdir()))


def test_other_fva_options_get_files_of_their_own(run):
    before = (run / "fva_samples2.parquet").read_bytes()
    assert build(FluxVariability(run_dir=run, reactions="all", net=True, samples=1, processes=1))
    assert "EX_glc" in set(pd.read_parquet(run / "fva_all_net_samples1.parquet")["reaction"])
    assert (run / "fva_samples2.parquet").read_bytes() == before
    assert FluxVariability(run_dir=run).fva_file == "fva.parquet"


def test_comparing_flags_runs_that_are_not_scored_alike(run, tmp_path):
    other, joint = tmp_path / "other", tmp_path / "joint"
    assert search(other, 0, study="demo", datasets="aerobic", formulation="soft-target", seed=1)
    assert build(CompareRuns(runs=[run, other], run_dir=joint, **FEW))
    page = text(joint)
    assert "fit different datasets" in page
    assert "use different formulations" in page
    assert "Do the runs agree?" in page
    for table in ("pca", "clusters", "fva_samples2"):
        assert set(pd.read_parquet(joint / f"{table}.parquet")["run"]) == {ODD_NAME, "other"}
    assert ODD_NAME in html.unescape((joint / "figures/dendrogram.svg").read_text())


def test_an_extended_run_is_analysed_again_and_finds_its_replicate(tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    smc = {"method": "smc-abc", "population": 16, "children": 16}
    assert search(first, 0, seed=1, **smc)
    assert build(task := AnalyseRun(run_dir=first))
    assert search(first, 12, seed=1, **smc)
    assert search(second, 12, seed=2, **smc)
    assert search(tmp_path / "another method", 12, seed=3)
    assert not task.complete()
    assert build(task)
    assert len(pd.read_parquet(first / "pca.parquet")) == 13 * 16
    assert "this was written: b." in text(first)
    assert "Do the seeds agree?</span><strong>No<" in text(first)


def test_comparisons_that_make_no_sense_are_refused(run, tmp_path):
    toy = tmp_path / "toy"
    assert search(toy, 0)
    cases = {
        "two or more": {"runs": [run, run]},
        "toy problem has no model": {"runs": [run, toy]},
        "another --run-dir": {"runs": [run, toy], "run_dir": toy},
        "missing": {"runs": [run, tmp_path / "missing"]},
    }
    for words, options in cases.items():
        with pytest.raises(EtcflowError, match=words):
            build(CompareRuns(**{"run_dir": tmp_path / "joint", **options}))
