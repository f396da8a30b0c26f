"""From a model file and a spreadsheet to a report, through the commands that users type.

`models` takes each public model file through NewStudy and a short RunInference, with a made-up
growth curve that peaks at 80% of the model's own rate. `ecoli` fits that study.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import catalog
from benchmarks.interfaces.inputs import CURVE
from benchmarks.interfaces.process import LUIGI, measure
from catalog.sources import fetch, registry
from etcmodel import read_model
from etcmodel.checks import check_study


def luigi(task: str, **options: object) -> float:
    """The command's CPU seconds, its workers included."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return measure([*LUIGI, task, *flags]).cpu_seconds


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["models", "ecoli"])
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
        else:
            ecoli(folder, options.population or 128)


if __name__ == "__main__":
    main()
