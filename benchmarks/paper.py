"""The figures that stand beside the paper's claims, from the folder of ReproducePaper.

python -m benchmarks.paper checkpoints/paper
"""

import argparse
from pathlib import Path

import pandas as pd

from catalog.results.paper import read_results
from etcmodel.analysis.paper import EXPERIMENTS, ORDINATIONS, TOYS
from etcmodel.report.agreement import agreement_table
from tasks.command_lines import commands_for


def fit(run):
    history, last = run.history, run.history.iloc[-1]
    return {
        "best": last["best"],
        "median": last["r2_q50"],
        "median > 0.9 at generation": history["generation"][history["r2_q50"] > 0.9].min(),
        "failed": history["failed"].sum(),
        "selected": run.selection.description,
    }


def toy_sides(run):
    """How many of the last population lie towards each optimum."""
    return (run.population.sum(axis=1) > 0).sum(), (run.population.sum(axis=1) < 0).sum()


def flux_spread(fva, dataset, celsius):
    """The least and the most of the sampled particles' flux midpoints, over all runs."""
    rows = fva[(fva["dataset"] == dataset) & (fva["temperature"] == celsius)]
    return rows.groupby("reaction")["midpoint"].agg(["count", "min", "median", "max"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dataset", default="aerobic")
    parser.add_argument("--celsius", type=float, default=29)
    args = parser.parse_args()
    results = read_results(args.folder, "fva.parquet", commands_for)
    runs = results.runs
    fits = {name: fit(runs[name]) for experiment in EXPERIMENTS for name in experiment.runs}
    print(pd.DataFrame(fits.values(), list(fits)).round(3).to_string(), end="\n\n")
    for key, names in ORDINATIONS.items():
        pairs = agreement_table([runs[name] for name in names]).query("replicates")
        fluxes = flux_spread(results.fva[key], args.dataset, args.celsius)
        print(pairs[["run", "other", "particles", "auc", "chance"]].round(2).to_string())
        print(fluxes.round(4).to_string(), end="\n\n")
    members = pd.crosstab(results.clusters["cluster"], results.clusters["run"]) > 0
    print(f"{len(results.clusters)} particles, in these clusters: {members.sum().to_dict()}")
    print(f"{(members.sum(axis=1) > 1).sum()} hold particles of more than one run\n")
    for name in (name for experiment in TOYS for name in experiment.runs):
        print(name, *toy_sides(runs[name]))


if __name__ == "__main__":
    main()
