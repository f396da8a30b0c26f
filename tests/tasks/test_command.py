"""The `luigi` command, in real processes, with a real luigid."""

import os
import shutil
import socket
import subprocess
import sys

import luigi
import psutil
import pytest

from benchmarks.faults import LUIGI, Luigid, break_and_resume, fingerprint, running, start, wait_for
from catalog.runs.checkpoints import survey
from solvers.errors import EtcflowError
from tasks import scheduler
from tasks.inference import Search
from tasks.scheduler import CentralScheduler, is_loopback, own_scheduler
from tests.runs import search

DEMO = {
    "study": "demo",
    "datasets": "aerobic",
    "method": "crowding-de",
    "population": 6,
    "children": 3,
}
GENERATIONS = 60

SEVERAL = """
import os, time
from etcmodel.inference.toy import Toy
from tasks.task import Task
from tasks.inference import Search

class Several(Task):
    def requires(self):
        options = {"study": "toy", "method": "crowding-de", "generations": 60}
        return [Search(seed=seed, run_dir=f"run{seed}", **options) for seed in (0, 1)]

def run(toy, particles, *rest, run=Toy.run):
    with open("evaluated", "a") as log:
        print(os.getpid(), file=log)
    while len(set(open("evaluated"))) < 2:  # until both runs are under way
        time.sleep(0.05)
    return run(toy, particles, *rest)

Toy.run = run
"""


@pytest.fixture(scope="module")
def luigid(tmp_path_factory):
    server = Luigid(tmp_path_factory.mktemp("state"))
    yield server
    server.close()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert search(folder, GENERATIONS, **DEMO)
    return fingerprint(folder)


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # bound and never listening, so nobody else can answer
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("RunInferense", "Did you mean:\nRunInference"),
        ("RunInference --generations many", "--generations takes a whole number"),
        ("RunInference --seed=", "--seed is empty"),
        ("RunInference --RunInference-seed=", "--seed is empty"),
        ("RunInference --workers many", "workers"),
        ("RunInference --datasets aerobik", "unknown dataset 'aerobik'"),
        ("EvaluateParticles", "EvaluateParticles needs --particles"),
        ("EvaluateParticles --particles gone.csv", "there is no file"),
    ],
)
def test_a_mistake_is_one_message_and_a_failure(arguments, message, tmp_path):
    process = start(*LUIGI, *arguments.split(), "--local-scheduler", state=tmp_path, cwd=tmp_path)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 1
    assert output.startswith("error: ") and output.count("error: ") == 1 and message in output
    assert "Traceback" not in output and not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "generation"), [("mid-write", 7), ("worker", 3), ("scheduler", 11), ("sigterm", 27)]
)
def test_a_broken_run_ends_as_the_unbroken_one(fault, generation, luigid, unbroken, tmp_path):
    arguments = ["Search", "--generations", GENERATIONS, "--processes", 2]
    arguments += [word for name, value in DEMO.items() for word in (f"--{name}", value)]
    seen = break_and_resume(fault, arguments, tmp_path, luigid, generation)
    assert f"Scheduler: {luigid.url}" in seen["output"] and seen["lost"] == 0
    assert fingerprint(tmp_path) == unbroken
    if fault == "sigterm":
        assert (
            seen["status"] == 143 and f"--run-dir {tmp_path}" in seen["output"].split("resume")[1]
        )


@pytest.mark.parametrize(("commands", "workers"), [(1, 2), (2, 1)])
def test_workers_share_runs_and_repeat_nothing(commands, workers, luigid, tmp_path):
    (tmp_path / "several.py").write_text(SEVERAL)
    command = *LUIGI[:-1], "several", "Several", "--workers", workers
    processes = [start(*command, state=luigid.state, cwd=tmp_path) for _ in range(commands)]
    try:
        outputs = [process.communicate(timeout=120)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * commands, outputs
    assert len((tmp_path / "evaluated").read_text().split()) == 2 * 61
    assert (tmp_path / "run0" / "history.parquet").exists() and survey(tmp_path / "run1").reaches(
        60
    )


def test_luigi_s_forked_workers_end_with_a_killed_command(tmp_path):
    command = "Search", "--study", "toy", "--method", "crowding-de", "--generations", 10**6
    with start(
        *LUIGI, *command, "--workers", 2, "--local-scheduler", "--run-dir", tmp_path, state=tmp_path
    ) as run:
        try:
            wait_for(lambda: survey(tmp_path).chain, pause=0.05)
            forks = psutil.Process(run.pid).children()
        finally:
            run.kill()
    assert forks
    wait_for(lambda: not running(forks), seconds=10)


def test_the_scheduler_shows_progress_and_forgets_a_deleted_run(luigid, tmp_path):
    task = Search(study="toy", method="crowding-de", generations=30, run_dir=tmp_path / "run")
    for _ in range(2):
        assert luigi.build([task], scheduler_url=luigid.url) and task.complete()
        shutil.rmtree(task.folder)
    page = CentralScheduler(luigid.url).dep_graph(task.task_id)
    block = page[task.block_ending(30).task_id]
    assert len(page) == 3 and block["progress_percentage"] == 100
    assert block["status_message"].startswith("Generation 30 of 30: best R² 0.")
    assert "generations" in page[task.task_id]["params"]
    assert "seed" not in page[task.task_id]["params"]


def test_a_run_outlives_its_scheduler(tmp_path, monkeypatch, capsys):
    server, save = Luigid(tmp_path), scheduler.CentralScheduler.set_task_status_message
    monkeypatch.setattr("tasks.command.RESTART_SECONDS", 0)

    def die_then_save(*arguments):
        server.process.kill()
        server.process.wait()
        save(*arguments)

    monkeypatch.setattr(CentralScheduler, "set_task_status_message", die_then_save)
    task = Search(study="toy", method="crowding-de", generations=30, run_dir=tmp_path / "run")
    try:
        assert luigi.build([task], scheduler_url=server.url) and task.complete()
    finally:
        server.close()
    assert "going on with a local one" in capsys.readouterr().err


def test_only_this_user_s_scheduler_is_found(luigid, monkeypatch):
    listening = psutil.Process(luigid.process.pid).net_connections()
    assert {s.laddr.ip for s in listening} == {"127.0.0.1"}
    monkeypatch.setenv("XDG_STATE_HOME", str(luigid.state))
    assert own_scheduler() == luigid.url
    monkeypatch.setattr("os.getuid", lambda: -1)
    assert own_scheduler() is None


def test_a_named_scheduler_that_is_absent_is_an_error(closed_port, tmp_path):
    task = Search(study="toy", run_dir=tmp_path / "run")
    with pytest.raises(EtcflowError, match=f"no Luigi scheduler answers at .*:{closed_port}"):
        luigi.build([task], scheduler_host="127.0.0.1", scheduler_port=closed_port)


def test_without_a_scheduler_the_local_one_is_used(closed_port, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    scheduler.port_file().parent.mkdir()
    scheduler.port_file().write_text(str(closed_port))
    assert luigi.build([Search(study="toy", generations=1, run_dir=tmp_path / "run")])
    assert "Scheduler: local" in capsys.readouterr().err


def test_no_call_to_a_loopback_scheduler_goes_through_a_proxy(luigid, tmp_path):
    task = Search(study="toy", method="crowding-de", generations=5, run_dir=tmp_path / "run")
    options = "--study toy --method crowding-de --generations 5 --run-dir run --workers 2"
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {"http_proxy": address, "all_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        run = start(*LUIGI, "Search", *options.split(), state=luigid.state, cwd=tmp_path, env=env)
        output = run.communicate(timeout=120)[0]
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has connected
            proxy.accept()
    assert run.returncode == 0, output
    block = CentralScheduler(luigid.url).dep_graph(task.task_id)[task.block_ending(5).task_id]
    assert block["progress_percentage"] == 100  # sent by a forked task


def test_loopback_is_known_by_any_of_its_names():
    hosts = "localhost", "LOCALHOST", "127.0.1.1", "[::1]", "0.0.0.0", "192.0.2.1"
    assert [is_loopback(f"http://{host}:8082") for host in hosts] == [True] * 5 + [False]


FAILING = """
from solvers.errors import EtcflowError
from tasks.task import Task

class Fail(Task):
    def work(self):
        raise EtcflowError("it went wrong")
"""


@pytest.mark.parametrize(("config", "status"), [(None, 1), ("[retcode]\ntask_failed = 7", 7)])
def test_a_failed_task_exits_1_unless_luigi_cfg_says_otherwise(config, status, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    if config:
        (tmp_path / "luigi.cfg").write_text(config)
    run = start(*LUIGI[:-1], "failing", "Fail", "--local-scheduler", state=tmp_path, cwd=tmp_path)
    assert run.communicate(timeout=120)[0] == "error: it went wrong\n"
    assert run.returncode == status


def test_a_user_with_no_name_and_no_home_can_run(tmp_path):
    nameless = ["unshare", "--user", "--map-user=54321", "--map-group=54321"]
    if not shutil.which("unshare") or subprocess.run([*nameless, "true"]).returncode:
        pytest.skip("there are no user namespaces here")
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    options = {"env": env, "cwd": tmp_path, "text": True, "stderr": subprocess.PIPE}
    command = *nameless, sys.executable, "-m", "tasks.luigid", "--port", "0"
    with subprocess.Popen(command, **options) as server:
        try:
            advice = server.stderr.readline().split()[-2:]
            assert advice[0] == "--scheduler-port"
            assert CentralScheduler(f"http://127.0.0.1:{advice[1]}").answers(30)
            task = "RunInference --datasets aerobic --population 4 --generations 1 --run-dir run"
            run = subprocess.run([*nameless, *LUIGI, *task.split(), *advice], **options)
        finally:
            server.kill()
    assert run.returncode == 0, run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert (tmp_path / "run" / "report.html").exists()
