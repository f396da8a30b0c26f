"""The time that the default analyses and the report add to a run, task by task."""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import luigi

import catalog
from tasks.analyses import AnalyseRun


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a finished run, which is left as it is")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new folder for the analysed copy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = options.keep or Path(scratch, "run")
        shutil.copytree(options.run, copy)
        report = AnalyseRun(run_dir=copy, processes=options.processes)
        tasks = [*report.requires(), report]
        for output in luigi.task.flatten([task.output() for task in tasks]):
            Path(output.path).unlink(missing_ok=True)
        run = catalog.open_run(copy)
        lines, totals = [f"{run}, {len(run.evaluated):,} particles"], [0.0, 0.0]
        for task in tasks:
            wall, cpu = time.perf_counter(), sum(os.times()[:4])
            assert luigi.build([task], local_scheduler=True)
            spent = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
            totals = [a + b for a, b in zip(totals, spent, strict=True)]
            lines.append(f"{task.get_task_family():20} {spent[0]:5.1f} s, {spent[1]:5.1f} s of CPU")
        print(*lines, f"{'all':20} {totals[0]:5.1f} s, {totals[1]:5.1f} s of CPU", sep="\n")


if __name__ == "__main__":
    main()
