"""What the workflow and the checkpoints cost as a run grows, and how soon it resumes.

python -m benchmarks.long_runs --study yeast --generations 1000
python -m benchmarks.long_runs --generations 10000 --population 8 --children 4 --processes 1
python -m benchmarks.long_runs --measure checkpoints/my-run     (leaves that run as it is)
"""

import argparse
import os
import shutil
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import luigi
import psutil

import catalog
from benchmarks.faults import start, wait_for
from benchmarks.interfaces.process import LUIGI
from catalog.runs.recorder import RunRecorder
from etcmodel.inference.search import Search as Driver
from tasks.inference import Search
from tasks.parameters import flag
from tasks.session import Session

MB = 1e6


def timed(owner, name, after=lambda *arguments: None):
    """Add up the seconds spent in a method."""
    method, seconds = getattr(owner, name), [0.0]

    def wrapper(*arguments, **options):
        started = time.perf_counter()
        result = method(*arguments, **options)
        seconds[0] += time.perf_counter() - started
        after(*arguments)
        return result

    setattr(owner, name, wrapper)
    return seconds


def run_afresh(folder, options):
    me, started = psutil.Process(), time.perf_counter()

    def sample(session):
        if session.generation and session.generation % max(1, options["generations"] // 5) == 0:
            worker = max((child.memory_info().rss for child in me.children()), default=0)
            print(
                f"generation {session.generation:6}: {time.perf_counter() - started:6.1f} s "
                f"({time.process_time():.1f} s of CPU in the main process), "
                f"{me.memory_info().rss / MB:.0f} MB, a worker {worker / MB:.0f} MB"
            )

    searching, loading = timed(Driver, "advance"), timed(Session, "__init__")
    opening = timed(RunRecorder, "__init__")
    stepping = timed(Session, "advance", sample)
    if not luigi.build([Search(run_dir=folder, **options)], local_scheduler=True):
        raise SystemExit(1)
    total = time.perf_counter() - started
    shares = {
        "loading and checking the study": opening[0] + loading[0],
        "searching and evaluating": searching[0],
        "checkpoints": stepping[0] - searching[0],
        "Luigi, progress and result tables": total - stepping[0] - loading[0] - opening[0],
    }
    for name, seconds in shares.items():
        print(f"{name:36}{seconds:8.2f} s {seconds / total:6.1%}")


def measure(folder, scratch, processes):
    files = [path for path in folder.rglob("*") if path.is_file()]
    print(f"folder: {sum(path.stat().st_size for path in files) / MB:.1f} MB in {len(files)} files")
    run, copy = catalog.open_run(folder), shutil.copytree(folder, scratch / "copy")
    settings = asdict(run.settings)
    settings |= settings.pop("options") | {"datasets": ",".join(run.settings.datasets)}
    command = [*LUIGI, "Search", "--local-scheduler", "--run-dir", copy]
    for name, value in (settings | {"processes": processes}).items():
        command += [flag(name), value] if value not in (None, "") else []

    started = time.perf_counter()
    start(*command, "--generations", run.generation, state=scratch).communicate()
    print(f"repeating the finished command: {time.perf_counter() - started:.2f} s")

    before, started = set(os.listdir(copy / "checkpoints")), time.perf_counter()
    with start(*command, "--generations", 2 * run.generation + 1, state=scratch) as process:
        wait_for(
            lambda: set(os.listdir(copy / "checkpoints")) - before or process.poll() is not None,
            pause=0.02,
        )
        seconds = time.perf_counter() - started
        if process.poll() is not None:
            print(f"the run would not go further:\n{process.stdout.read()}")
            return
        memory = psutil.Process(process.pid).memory_info().rss
        process.terminate()
    print(f"from the command to the next checkpoint: {seconds:.2f} s, {memory / MB:.0f} MB")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--measure", type=Path, help="an existing run")
    parser.add_argument("--run-dir", type=Path, help="keep the new run here")
    parser.add_argument("--study", default="demo")
    parser.add_argument("--datasets", default="")
    parser.add_argument("--method", default="crowding-de")
    parser.add_argument("--generations", type=int, default=100)
    for name in ("--population", "--children", "--processes"):
        parser.add_argument(name, type=int)
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        folder, keep = options.pop("measure"), options.pop("run_dir")
        if not folder:
            folder = keep or Path(scratch) / "run"
            run_afresh(folder, options)
        measure(folder, Path(scratch), options["processes"])


if __name__ == "__main__":
    main()
