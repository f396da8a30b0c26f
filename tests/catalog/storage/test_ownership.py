"""No task replaces or deletes a file that it did not write."""

import shutil

import pandas as pd
import pytest

from catalog.runs.failures import clear_failures, save_failures
from etcmodel.evaluation.outcomes import Failure
from solvers.errors import EtcflowError
from tasks.analyses import ClusterParticles, OrdinateParticles
from tasks.inference import RunInference
from tests.runs import TINY, build, search


def report(folder):
    return build(RunInference(study="toy", run_dir=folder, generations=1, **TINY))


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    assert report(folder)
    return folder


def test_a_users_figure_is_refused_before_the_fit(reported, tmp_path):
    for figure in (reported / "figures").iterdir():
        mine = tmp_path / figure.stem / "figures" / figure.name
        mine.parent.mkdir(parents=True)
        mine.write_text("mine")
        with pytest.raises(EtcflowError, match=f"holds {figure.name} but no run.json"):
            report(mine.parents[1])
        assert list(mine.parents[1].rglob("*")) == [mine.parent, mine]


def test_a_run_copied_without_its_hidden_folder_is_extended(reported, tmp_path):
    run = shutil.copytree(reported, tmp_path / "run", ignore=shutil.ignore_patterns(".*"))
    (run / "figures/mine.svg").write_text("mine")
    before = {name: (run / name).read_bytes() for name in ("pca.parquet", "figures/pca.svg")}
    assert build(RunInference(study="toy", run_dir=run, generations=2, **TINY))
    assert all((run / name).read_bytes() != old for name, old in before.items())
    assert (run / "figures/mine.svg").read_text() == "mine"


def test_a_table_that_a_user_saved_into_such_a_copy_is_kept(reported, tmp_path, capsys):
    run = shutil.copytree(reported, tmp_path / "run", ignore=shutil.ignore_patterns(".*"))
    pd.read_parquet(run / "pca.parquet").assign(mine=1).to_parquet(run / "pca.parquet")
    assert not report(run) and "pca.parquet exists" in capsys.readouterr().err
    assert "mine" in pd.read_parquet(run / "pca.parquet")


def test_a_table_written_like_ours_after_the_search_is_kept(tmp_path, capsys):
    assert search(tmp_path, 1)
    pd.DataFrame({"mine": [1]}).to_parquet(tmp_path / "pca.parquet", compression="zstd")
    assert not report(tmp_path) and "pca.parquet exists" in capsys.readouterr().err
    assert "mine" in pd.read_parquet(tmp_path / "pca.parquet")


def test_a_users_figure_stops_the_report_and_is_kept(tmp_path, capsys):
    assert search(tmp_path, 1)
    figures = tmp_path / "figures"
    figures.mkdir()
    for name in ("pca.svg", "mine.svg"):
        (figures / name).write_text("mine")
    for _ in range(2):  # a refusal gives the task no right to the file
        assert not report(tmp_path)
        assert "pca.svg exists, and the report did not write it" in capsys.readouterr().err
        assert [path.read_text() for path in figures.iterdir()] == ["mine", "mine"]
    (figures / "pca.svg").rename(figures / "moved.svg")
    assert report(tmp_path) and (figures / "mine.svg").read_text() == "mine"


@pytest.mark.parametrize("name", ["pca.parquet", "report.html"])
def test_a_file_put_into_a_run_is_kept(name, tmp_path, capsys):
    assert search(tmp_path, 1)
    (tmp_path / name).write_text("mine")
    assert not report(tmp_path) and f"{name} exists" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "mine"


def test_a_task_that_failed_has_no_right_to_a_name(tmp_path, monkeypatch):
    assert search(tmp_path, 1)
    with monkeypatch.context() as patch:
        patch.setattr(ClusterParticles, "work", lambda task: None)
        assert not build(ClusterParticles(run_dir=tmp_path))
    (tmp_path / "clusters.parquet").write_text("mine")
    assert not build(ClusterParticles(run_dir=tmp_path))
    assert (tmp_path / "clusters.parquet").read_text() == "mine"


@pytest.mark.parametrize("harm", [lambda path: path.write_text("<sv"), lambda path: path.unlink()])
def test_a_damaged_figure_is_written_again(harm, reported, tmp_path):
    run = shutil.copytree(reported, tmp_path / reported.name)
    harm(run / "figures/pca.svg")
    assert report(run)
    assert (run / "figures/pca.svg").read_bytes() == (reported / "figures/pca.svg").read_bytes()


def test_another_version_of_etcflow_renews_an_analysis(reported, monkeypatch):
    assert OrdinateParticles(run_dir=reported).complete()
    monkeypatch.setattr("catalog.storage.ledger.VERSION", "99")
    assert not OrdinateParticles(run_dir=reported).complete()


def test_clearing_failures_keeps_a_users_notes(tmp_path, demo):
    failures = [Failure(row, "d", 30.0, "time limit", None) for row in (0, 1)]
    save_failures(tmp_path, failures, demo.prior.mean[None].repeat(2, 0), demo.prior.names, 0)
    (tmp_path / "failures/particle-1/notes.txt").write_text("mine")
    clear_failures(tmp_path)
    assert [path.name for path in tmp_path.glob("failures/**/*")] == ["particle-1", "notes.txt"]
