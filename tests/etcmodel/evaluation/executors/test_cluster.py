import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.faults import dask_cluster, fingerprint, wait_for
from etcmodel.evaluation.executors import Workers
from solvers.errors import EtcflowError
from tasks.inference import Search
from tasks.session import Session
from tests.runs import build

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster() as cluster:
        yield cluster


def test_the_cluster_of_these_tests_listens_on_loopback_only(cluster):
    processes = [psutil.Process(), *(psutil.Process(w.pid) for w in cluster.workers.values())]
    sockets = [s for p in processes for s in p.net_connections() if s.status == psutil.CONN_LISTEN]
    assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}


def test_a_cluster_that_loses_a_worker_gives_the_bits_of_one_process(
    cluster, tmp_path, monkeypatch
):
    options = {"method": "crowding-de", "generations": 4, "population": 16, "children": 16}
    here = Search(run_dir=tmp_path / "here", processes=1, **options)
    assert build(here)
    advance, killed = Session.advance, []

    def advance_after_a_loss(session):
        if session.generation == 1:
            killed.append(next(iter(cluster.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)
        advance(session)

    monkeypatch.setattr(Session, "advance", advance_after_a_loss)
    there = Search(run_dir=tmp_path / "there", cluster=cluster.scheduler_address, **options)
    assert build(there)
    assert killed and fingerprint(there.folder) == fingerprint(here.folder)


def test_errors_come_back_and_a_hung_worker_is_passed_over(cluster, tmp_path, monkeypatch):
    def stall_once(state, item):
        if item == 0 and not (tmp_path / "stalled").exists():
            (tmp_path / "stalled").touch()
            while not (tmp_path / "freed").exists():
                time.sleep(0.05)
        return item

    cluster.wait_for_workers(2, timeout=60)
    with Workers(dict, cluster=cluster.scheduler_address) as workers:
        assert workers.size == 2
        assert workers.map(lambda state, item: -item, range(8)) == [-k for k in range(8)]
        with pytest.raises(ZeroDivisionError):
            workers.map(lambda state, item: 1 / item, [0])
    monkeypatch.setenv("ETCFLOW_HANG_SECONDS", "3")
    with Workers(dict, cluster=cluster.scheduler_address) as workers:
        try:
            assert workers.map(stall_once, range(6)) == list(range(6))
        finally:
            (tmp_path / "freed").touch()


def test_workers_that_join_during_a_map_are_used(tmp_path):
    def meet(state, item):
        """Ends only once three workers are at work, which two jobs in flight cannot bring about."""
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 3 and time.monotonic() < deadline:
            time.sleep(0.05)
        return time.monotonic() < deadline

    with (
        dask_cluster(workers=1) as growing,
        ThreadPoolExecutor() as background,
        Workers(dict, cluster=growing.scheduler_address) as workers,
    ):
        assert workers.size == 1
        met = background.submit(workers.map, meet, range(12))
        wait_for(lambda: any(tmp_path.iterdir()), pause=0.05)
        growing.scale(3)
        assert all(met.result()) and workers.size == 3


def test_every_worker_must_have_this_version(cluster):
    with Workers(dict, cluster=cluster.scheduler_address) as workers:
        workers._started().runner._version = "9.9"  # as if the workers had been replaced since
        with pytest.raises(EtcflowError, match=r"a Dask worker needs etcflow 9\.9, and has"):
            workers.map(max, [1])


def test_an_address_that_is_no_cluster_is_refused():
    with pytest.raises(EtcflowError, match="no Dask scheduler answers at nonsense://"):
        Workers(dict, cluster="nonsense://127.0.0.1:1").map(max, [1])
