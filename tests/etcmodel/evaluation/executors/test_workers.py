import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.faults import running, wait_for
from etcmodel.evaluation.executors import Abandoned, Workers, reusing_workers
from solvers.errors import EtcflowError


def test_answers_come_in_order_from_state_built_once_in_each_worker():
    def visit(state, item):
        state.append(item)
        return item * item, os.getpid(), len(state)

    with Workers(list, processes=2) as workers:
        answers = workers.map(visit, range(20)) + workers.map(visit, range(20, 40))
        assert workers.map(visit, []) == []
    squares, pids, visits = zip(*answers, strict=True)
    assert squares == tuple(k * k for k in range(40))
    assert len(set(pids) - {os.getpid()}) == 2
    assert sum(dict(sorted(zip(pids, visits, strict=True))).values()) == 40
    assert not any(map(psutil.pid_exists, pids))


def test_a_reused_worker_builds_the_new_state_and_ends_with_the_block():
    def ask(build):
        with Workers(build, 2) as workers:
            return workers.map(lambda state, item: (state, os.getpid()), [0])[0]

    with reusing_workers():
        _, pid = ask(lambda: "first")
        with pytest.raises(ZeroDivisionError):
            ask(lambda: 1 / 0)
        assert ask(lambda: "second") == ("second", pid)
    assert not psutil.pid_exists(pid)


def test_serial_work_has_one_blas_thread_and_the_bits_of_pooled_work():
    def product(state, seed):
        matrix = np.random.default_rng(seed).normal(size=(150, 900))
        return (matrix @ matrix.T).tobytes(), {p["num_threads"] for p in threadpool_info()}

    with threadpool_limits(2), Workers(dict, 2) as pool:
        serial = Workers(dict).map(product, [0])
        assert serial == pool.map(product, [0])
    assert serial[0][1] == {1}


def test_errors_in_functions_and_in_building_reach_the_caller():
    def refuse():
        raise EtcflowError("no such solver")

    with pytest.raises(EtcflowError, match="no such solver"):
        Workers(refuse, 2).map(lambda state, item: item, [1])
    with pytest.raises(ZeroDivisionError):
        Workers(dict, 2).map(lambda state, item: 1 / item, [0])


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_worker_is_replaced(blow, tmp_path, monkeypatch):
    def once(state, item):
        if item == 2 and not (tmp_path / "struck").exists():
            (tmp_path / "struck").touch()
            os.kill(os.getpid(), blow)
        return item

    monkeypatch.setenv("ETCFLOW_HANG_SECONDS", "3")
    with Workers(dict, 2) as workers:
        assert workers.map(once, range(6)) == list(range(6))
    assert (tmp_path / "struck").exists()


def test_a_worker_that_died_while_idle_is_replaced():
    with Workers(dict, 2) as workers:
        (pid,) = workers.map(lambda state, item: os.getpid(), [0])
        os.kill(pid, signal.SIGKILL)
        assert workers.map(lambda state, item: len(item), [bytes(5_000_000)]) == [5_000_000]


def test_an_item_that_kills_every_worker_is_named():
    with pytest.raises(Abandoned, match=r"item 1, 'poison', after 3 attempts.*exit status 7"):
        Workers(dict, 2).map(lambda _, item: item == "poison" and os._exit(7), ["a", "poison"])


def test_a_script_needs_no_main_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from etcmodel.evaluation.executors import Workers\n"
        "print('once', flush=True)\n"
        "def stall(state, item):\n"
        "    print('busy', flush=True)\n"
        "    time.sleep(100)\n"
        "Workers(dict, 2).map(stall, [0, 1])\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as parent:
        lines = [parent.stdout.readline() for _ in range(3)]
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert lines == ["once\n", "busy\n", "busy\n"] and len(workers) == 2
    wait_for(lambda: not running(workers), seconds=10)


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan"])
def test_a_bad_hang_limit_is_refused(text, monkeypatch):
    monkeypatch.setenv("ETCFLOW_HANG_SECONDS", text)
    with pytest.raises(EtcflowError, match="positive number of seconds"):
        Workers(dict)
