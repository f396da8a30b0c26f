"""From a model file and a spreadsheet to a report, through the commands that users type.

`models` takes each public model file through NewStudy and a short RunInference, with a made-up
growth curve that peaks at 80% of the model's own rate. `ecoli` fits that study. `loading` times
the built-in studies and a table near the size limit.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import catalog
from catalog.particles import read_particles
from catalog.sources import fetch, registry
from catalog.study.sources import built_in_studies
from etcmodel import read_model
from etcmodel.checks import check_study

CURVE = {18: 0.35, 22: 0.6, 26: 0.85, 30: 1.0, 33: 0.9, 36: 0.55}


def luigi(task: str, **options: object) -> float:
    """The command's CPU seconds, its workers included."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "luigi", "--module", "tasks", task, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def models(folder: Path, files: list[str], generations: int, population: int) -> None:
    print("file, NewStudy CPU s, RunInference CPU s, best R², warnings")
    for file in files or registry("models"):
        model, into = fetch("models", file), folder / file
        peak, growth = 0.8 * read_model(model).max_growth(), folder / f"{file}.csv"
        rates = {"temperature": list(CURVE), "growth": [peak * share for share in CURVE.values()]}
        pd.DataFrame(rates).to_csv(growth, index=False)
        making = luigi("NewStudy", model=model, growth=growth, into=into)
        size = {"generations": generations, "population": population}
        fitting = luigi("RunInference", study=into / "study.toml", run_dir=into / "run", **size)
        assert (into / "run/report.html").exists()
        best = catalog.open_run(into / "run").scores.r2.max()
        warnings = [finding.message for finding in check_study(catalog.load_study(into))]
        print(f"{file}, {making:.1f}, {fitting:.1f}, {best:.3f}, {warnings}", flush=True)


def ecoli(folder: Path, population: int) -> None:
    options = {"method": "gauss-newton", "population": population}
    seconds = luigi("RunInference", study="ecoli", run_dir=folder / "ecoli", **options)
    run = catalog.open_run(folder / "ecoli")
    print(f"{seconds:.0f} CPU s, {run.history.evaluations.iloc[-1]} evaluations")
    print(f"R²: best {run.scores.r2.max():.3f}, median {run.scores.r2.median():.3f}")
    print(f"saturation: median {run.particles.saturation.median():.2f}")


def loading(folder: Path) -> None:
    for name in built_in_studies():
        check_study(catalog.load_study(name))  # fills the cache on disk
        code = (
            "import sys, time; from catalog import load_study; "
            "from etcmodel.checks import check_study; "
            "a = time.process_time(); s = load_study(sys.argv[1]); b = time.process_time(); "
            "check_study(s); print(f'load {b - a:.2f}, check {time.process_time() - b:.2f} CPU s')"
        )
        print(name, subprocess.check_output([sys.executable, "-c", code, name], text=True), end="")
    study = catalog.load_study("yeast")
    for count in (200, 2000):
        particles = study.frame(study.prior.draw(np.random.default_rng(0), count))
        particles.to_csv(folder / "particles.csv", float_format="%.8g")
        start = time.process_time()
        read_particles(folder / "particles.csv", study)
        print(f"{particles.size:,} cells of CSV: {time.process_time() - start:.2f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["models", "ecoli", "loading"])
    parser.add_argument("files", nargs="*", help="of the data folder models (default: all)")
    parser.add_argument("--generations", type=int, default=5, help="for models")
    parser.add_argument("--population", type=int, help="default: 8 for models, 128 for ecoli")
    parser.add_argument("--keep", type=Path, help="a folder to leave the studies and runs in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if options.part == "models":
            models(folder, options.files, options.generations, options.population or 8)
        elif options.part == "ecoli":
            ecoli(folder, options.population or 128)
        else:
            loading(folder)


if __name__ == "__main__":
    main()
