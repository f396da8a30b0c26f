"""Kill real runs at random moments, resume each, and compare it with a run that never stopped.

python -m benchmarks.faults --runs 50
"""

import argparse
import hashlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import catalog
from benchmarks.interfaces.process import LUIGI
from catalog.runs.checkpoints import survey
from catalog.runs.manifest import RESULTS
from tasks.scheduler import CentralScheduler

FAULTS = ("parent", "worker", "scheduler", "mid-write", "sigterm", "ctrl-c")


def wait_for(condition, seconds=120, pause=0.002):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s")
        time.sleep(pause)
    return found


def start(*arguments, state, **options):
    """`state` holds the note of this user's scheduler, so that no other one is ever found."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = {**os.environ, "XDG_STATE_HOME": str(state), **options.pop("env", {})}
    return subprocess.Popen([str(a) for a in arguments], env=environment, **pipes, **options)


class Luigid:
    def __init__(self, state):
        self.state, self.port = Path(state), 0
        self.start()

    def start(self):
        command = sys.executable, "-m", "tasks.luigid", "--port", self.port
        self.process = start(*command, state=self.state)
        self.process.stdout.readline()
        self.port = int((self.state / "etcflow" / "scheduler-port").read_text())
        self.url = f"http://127.0.0.1:{self.port}"
        if not CentralScheduler(self.url).answers(30):
            raise RuntimeError("luigid did not start")

    def close(self):
        self.process.kill()
        self.process.communicate()


@contextmanager
def dask_cluster(workers=2):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=60,
    ) as cluster:
        yield cluster


def fingerprint(folder):
    """A checksum of the result files' bytes, and of every particle that the run evaluated."""
    digest = hashlib.sha256()
    for name in RESULTS:
        digest.update((folder / f"{name}.parquet").read_bytes())
    run = catalog.open_run(folder)
    for array in vars(run.lineage.take(run.evaluated.index.to_numpy())).values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] * (process.is_running() and process.status() != "zombie")
    return alive


def caught_writing(process, folder):
    """Freeze the process while it has a checkpoint half written."""
    if any(folder.glob("checkpoints/.*.partial")):
        process.suspend()
        wait_for(lambda: process.status() in ("stopped", "zombie"), pause=0)
        if any(folder.glob("checkpoints/.*.partial")):
            return True
        process.resume()
    return False


def break_and_resume(fault, arguments, folder, luigid, generation, delay=0.0):
    """Strike `delay` after this generation is saved. Returns what was seen, or None if too late."""
    command = (*LUIGI, *arguments, "--run-dir", folder)
    run = start(*command, state=luigid.state)
    try:
        parent = psutil.Process(run.pid)
        wait_for(lambda: survey(folder).generation >= generation or run.poll() is not None)
        time.sleep(delay)
        if fault == "mid-write":
            wait_for(lambda: run.poll() is not None or caught_writing(parent, folder), pause=1e-4)
        family = parent.children(recursive=True) if run.poll() is None else []
        if run.poll() is not None or (fault == "worker" and not family):
            return None
        saved, struck = survey(folder).generation, time.monotonic()
        if fault == "worker":
            family[-1].kill()
        elif fault == "scheduler":
            luigid.close()
            luigid.start()
        else:
            signals = {"sigterm": signal.SIGTERM, "ctrl-c": signal.SIGINT}
            run.send_signal(signals.get(fault, signal.SIGKILL))
        output = run.communicate(timeout=120)[0]
        wait_for(lambda: not running(family), seconds=5)
        seen = {"output": output, "status": run.returncode, "stop": time.monotonic() - struck}
        seen["lost"] = max(0, saved - survey(folder).generation)
        if fault not in ("worker", "scheduler"):  # those two leave the command running
            saved, restarted = survey(folder).generation, time.monotonic()
            run = start(*command, state=luigid.state)
            wait_for(lambda: survey(folder).generation > saved or run.poll() is not None)
            seen["restart"] = time.monotonic() - restarted
            output = run.communicate(timeout=120)[0]
        if run.returncode or "Traceback" in seen["output"] + output:
            raise RuntimeError(f"after {fault}:\n{seen['output']}\n{output}")
        return seen
    finally:
        run.kill()
        run.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--generations", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, struck, identical, seen = random.Random(options.seed), Counter(), Counter(), []
    methods = {
        "crowding-de": ("--population", 8, "--children", 4),
        "adaptive-de": ("--population", 8, "--children", 4),
        "smc-abc": ("--population", 8, "--children", 4),
        "gauss-newton": ("--population", 4),
    }
    with tempfile.TemporaryDirectory() as scratch:
        root, expected = Path(scratch), {}
        luigid = Luigid(root)
        try:
            while struck.total() < options.runs:
                fault, method = FAULTS[struck.total() % len(FAULTS)], rng.choice(list(methods))
                search = "Search", "--method", method, "--generations", options.generations
                search += methods[method]
                if method not in expected:
                    unbroken = (*search, "--processes", 1, "--run-dir", root / method)
                    subprocess.run([*LUIGI, *map(str, unbroken), "--local-scheduler"], check=True)
                    expected[method] = fingerprint(root / method)
                folder = Path(tempfile.mkdtemp(dir=root))
                last = survey(root / method).generation
                moment = rng.randrange(last), rng.uniform(0, 0.02)
                if fault == "parent":  # also while it starts, and while it writes its results
                    moment = rng.choice([moment, (-1, rng.uniform(0.5, 1.5)), (last, moment[1])])
                result = break_and_resume(
                    fault, (*search, "--processes", 2), folder, luigid, *moment
                )
                if result:
                    seen.append({**result, "fault": fault})
                    struck[fault] += 1
                    same = fingerprint(folder) == expected[method]
                    identical[fault] += same
                    print(f"{fault} at generation {moment[0]} of {method}: {same=}", flush=True)
        finally:
            luigid.close()
    for fault in struck:
        print(f"{fault:10} {identical[fault]} of {struck[fault]} identical to the unbroken run")
    stops = [s["stop"] for s in seen if s["fault"] not in ("worker", "scheduler")]
    print(f"most saved generations lost: {max(s['lost'] for s in seen)}")
    print(f"longest until every process had ended: {max(stops):.2f} s")
    print(
        f"longest from restart to a new generation: {max(s.get('restart', 0) for s in seen):.2f} s"
    )
    sys.exit(identical != struck)


if __name__ == "__main__":
    main()
