"""The folder that ReproducePaper fills."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from catalog.storage.files import read_parquet
from etcmodel.analysis.paper import EXPERIMENTS, ORDINATIONS, TOYS, VARIABILITY

if TYPE_CHECKING:
    from catalog.results.reports import CommandWriter
    from etcmodel.report.paper import Results


def read_plan(folder: Path) -> pd.DataFrame:
    return read_parquet(folder / "plan.parquet").set_index("run")


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds > 5400 else f"{max(1, seconds / 60):.0f} min"


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size > 1e9 else f"{max(1, size / 1e6):.0f} MB"


def describe_plan(folder: Path, processes: int) -> str:
    plan = read_plan(folder)
    evaluations, seconds, size = plan[["evaluations", "cpu_seconds", "bytes"]].sum()
    return (
        f"The {len(plan)} runs evaluate {evaluations:,.0f} particles. Expect about "
        f"{_duration(seconds / processes)} of simulation with --processes {processes}, more for "
        f"the checkpoints and the analyses, and {_size(size)} in {folder}, where "
        f"{_size(shutil.disk_usage(folder).free)} is free. --scale shortens the runs."
    )


def list_plan(folder: Path) -> str:
    plan = read_plan(folder)[["evaluations", "cpu_seconds", "bytes"]]
    plan.loc["all"] = plan.sum()
    formats = ["{:,.0f}".format, _duration, _size]
    header = ["particles", "CPU time", "disk"]
    return str(plan.to_string(formatters=formats, header=header, index_names=False))


def read_results(folder: Path, fva_file: str, commands: "CommandWriter") -> "Results":
    from catalog.results.analyses import open_runs, stacked
    from catalog.results.reports import views
    from etcmodel.report.paper import Results

    runs = folder / "runs"
    names = [name for experiment in (*TOYS, *EXPERIMENTS) for name in experiment.runs]
    return Results(
        runs={
            run.label: run for run in views(open_runs([runs / name for name in names]), commands)
        },
        pca={key: read_parquet(folder / key / "pca.parquet") for key in ORDINATIONS},
        fva={key: stacked([runs / n for n in of], fva_file) for key, of in VARIABILITY.items()},
        clusters=read_parquet(folder / "evolution/clusters.parquet"),
        benchmark=read_parquet(folder / "benchmark.parquet"),
    )
