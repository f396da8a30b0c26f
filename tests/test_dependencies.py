"""With the other tests that quick.txt lists, these cross every dependency, and need no data."""

import pandas as pd
import pytest
import rdata

import catalog
from benchmarks.faults import dask_cluster
from catalog.turnover import ecoli
from etcmodel.evaluation.executors import Workers
from tasks.inference import RunInference
from tests.runs import build


def test_a_demo_run_has_its_tables_and_report(tmp_path):
    task = RunInference(study="demo", population=4, generations=12, processes=1, run_dir=tmp_path)
    assert build(task)
    run = catalog.open_run(tmp_path)
    assert len(run.particles) > 0 and run.table("growth_curve")["median"].max() > 0.1
    assert "image/svg+xml" in (tmp_path / "report.html").read_text()
    assert all(len(run.table(name).columns) for name in run.tables)


def test_a_table_is_read_from_an_r_file(tmp_path, monkeypatch):
    rdata.write_rda(tmp_path / "table.rdata", {"table": pd.DataFrame({"kcat": [1.5, 20.0]})})
    monkeypatch.setattr(ecoli, "fetch", lambda folder, file: tmp_path / file)
    assert ecoli.read_rdata("table.rdata", "table")["kcat"].tolist() == [1.5, 20.0]


def test_work_runs_on_a_dask_cluster():
    pytest.importorskip("distributed")
    with dask_cluster(1) as cluster, Workers(dict, cluster=cluster.scheduler_address) as workers:
        assert workers.map(lambda state, item: -item, range(4)) == [0, -1, -2, -3]
