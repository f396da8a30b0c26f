"""Convergence, held-out error and agreement between seeds, from finished runs' folders.

python -m benchmarks.ensembles RUN_DIR...
"""

import argparse
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

import catalog
from catalog.results.analyses import selection
from etcmodel import Evaluator
from etcmodel.analysis.agreement import constrained, separation
from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.outcomes import Wants

SAMPLE = 128
DIRECTIONS = 8


def held_out_scores(study, particles):
    """The RMS error of the median, and how many held-out measurements the 90% intervals cover."""
    datasets = [replace(d, observations=d.held_out) for d in study.datasets if d.held_out]
    evaluator = Evaluator(replace(study, datasets=tuple(datasets)))
    predicted, seen = evaluator.run(particles).predicted, evaluator.observations
    observed, noisy = seen["observed"].to_numpy(), interval(predicted, seen["sd"].to_numpy())
    covered = (noisy["low"] <= observed) & (observed <= noisy["high"])
    return {
        "RMS error": np.sqrt(np.mean((np.median(predicted, axis=0) - observed) ** 2)),
        "covered": f"{covered.sum()} of {len(covered)}",
        "width": np.mean(noisy["high"] - noisy["low"]),
    }


def _reached(history, column, r2):
    passed = history["evaluations"][history[column] > r2]
    return str(passed.iloc[0]) if len(passed) else "-"


def describe(run, particles):
    history = run.history
    return {
        "evaluations": history["evaluations"].iloc[-1],
        "best": history["best"].iloc[-1],
        "median": history["r2_q50"].iloc[-1],
        "worst": run.scores["r2"].min(),
        "best>.95": _reached(history, "best", 0.95),
        "best>.98": _reached(history, "best", 0.98),
        "median>.98": _reached(history, "r2_q50", 0.98),
        **held_out_scores(run.study(), particles),
    }


def panel_fluxes(study, particles):
    """The panel in every fitted condition: what is asked, and (particle, question) answers."""
    datasets = [
        replace(d, observables=study.panel).asking(d.conditions, list(study.panel))
        for d in study.datasets
    ]
    evaluator = Evaluator(replace(study, datasets=tuple(datasets)))
    return evaluator.observations, evaluator.run(particles).predicted


def agreement(study, first, second):
    """AUCs from the constrained directions and the panel's fluxes."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    both, prior = np.vstack([first, second]), study.prior
    jacobians = Evaluator(study).run(both[::8], Wants.SCORES | Wants.DERIVATIVES).jacobian
    mean = jacobians.sum().toarray() * prior.sd / study.observations[["sd"]].to_numpy()
    directions = np.linalg.svd(mean, full_matrices=False).Vh[:DIRECTIONS]
    _, fluxes = panel_fluxes(study, both)
    extra = np.hstack([((both - prior.mean) / prior.sd) @ directions.T, fluxes])
    forest = cross_val_score(
        RandomForestClassifier(random_state=0),
        np.hstack([constrained(both, prior), extra]),
        np.arange(len(both)) < len(first),
        cv=StratifiedKFold(shuffle=True, random_state=0),
        scoring="roc_auc",
    )
    return separation(first, second, prior, extra), forest.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    runs = [catalog.open_run(folder) for folder in parser.parse_args().folders]
    samples = {run: run.take(selection(run).sample(SAMPLE)) for run in runs}
    rows = {run.folder.name: describe(run, samples[run]) for run in runs}
    print(pd.DataFrame(rows.values(), list(rows)).round(4).to_string(), flush=True)
    for a, b in combinations(runs, 2):
        if (a.settings.method, a.settings.datasets) == (b.settings.method, b.settings.datasets):
            ridge, forest = agreement(a.study(), samples[a], samples[b])
            print(f"{a.folder.name}, {b.folder.name}: AUC {ridge:.2f}; random forest {forest:.2f}")


if __name__ == "__main__":
    main()
