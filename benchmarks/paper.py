"""The figures that stand beside the paper's claims, from replicate runs and their CompareRuns."""

import argparse
from pathlib import Path

import pandas as pd

import catalog
from catalog.results.analyses import selection


def fit(run):
    history, scores = run.history, run.scores["r2"]
    passed = history["generation"][history["r2_q50"] > 0.9]
    return {
        "evaluations": history["evaluations"].iloc[-1],
        "best": round(scores.max(), 4),
        "median": round(scores.median(), 4),
        "median > 0.9 at generation": passed.min(),
        "selected": selection(run).description,
    }


def flux_spread(fva, dataset, celsius):
    """The least and the most that the sampled particles' flux midpoints are, over all runs."""
    rows = fva[(fva["dataset"] == dataset) & (fva["temperature"] == celsius)]
    return rows.groupby("reaction")["midpoint"].agg(["count", "min", "median", "max"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", type=Path, help="the folder of CompareRuns")
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--dataset", default="aerobic")
    parser.add_argument("--celsius", type=float, default=29)
    args = parser.parse_args()
    agreement, clusters, fva = (
        pd.read_parquet(args.comparison / f"{name}.parquet")
        for name in ("agreement", "clusters", "fva")
    )
    fits = {folder.name: fit(catalog.open_run(folder)) for folder in args.runs}
    print(pd.DataFrame(fits).T.to_string(), agreement.round(2).to_string(), sep="\n\n")
    members = pd.crosstab(clusters["cluster"], clusters["run"]) > 0
    print(f"\n{len(clusters)} particles in {len(members)} clusters: {members.sum().to_dict()}")
    print(f"{(members.sum(axis=1) > 1).sum()} hold particles of more than one run\n")
    print(flux_spread(fva, args.dataset, args.celsius).round(4).to_string())


if __name__ == "__main__":
    main()
