"""Whether gauss-newton's 90% intervals hold the truth, on data simulated from the prior.

python -m benchmarks.calibration demo --truths 50
python -m benchmarks.calibration yeast --truths 10
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

import catalog
from etcmodel import Evaluator
from etcmodel.analysis.intervals import interval
from etcmodel.inference.search import infer
from etcmodel.study import Condition

GROWING = 1 / 3  # a truth's best growth, as a share of the study's measured best
NON_ZERO = 1e-3  # 1/h or mmol/gDW/h
PRIOR_DRAWS = 59


def unfitted(study):
    """Asks for growth and the panel's fluxes halfway between the fitted temperatures."""
    panel = {name: flux for name, flux in study.panel.items() if name != "growth"}
    datasets = []
    for dataset in study.datasets:
        pairs = pairwise(dataset.conditions)
        between = [Condition((a.celsius + b.celsius) / 2, a.dilution) for a, b in pairs]
        own = ["growth"] if dataset.kind == "batch" else list(dataset.observables)
        dataset = replace(dataset, observables={**dataset.observables, **panel})
        datasets.append(dataset.asking(between, [*own, *panel]))
    return replace(study, datasets=tuple(datasets))


def growing_draws(study, count, seed):
    seen, rng, found = study.observations, np.random.default_rng(seed), []
    growth = (seen["observable"] == "growth").to_numpy()
    least, evaluator = GROWING * seen["observed"][growth].max(), Evaluator(study)
    while len(found) < count:
        draws = study.prior.draw(rng, 16)
        found.extend(draws[evaluator.run(draws).predicted[:, growth].max(axis=1) > least])
    return np.array(found[:count])


def simulated(study, truth, rng):
    """The study, had it measured this particle with the noise that it states."""
    exact = Evaluator(study).run(truth[None]).predicted[0]
    values = iter(rng.normal(exact, study.observations["sd"]))
    datasets = [
        replace(d, observations=tuple(replace(o, value=next(values)) for o in d.observations))
        for d in study.datasets
    ]
    return replace(study, datasets=tuple(datasets))


def _fit(study, population, seed, numbered):
    number, truth = numbered
    evaluator = Evaluator(simulated(study, truth, np.random.default_rng([seed, number])))
    result = infer(evaluator, "gauss-newton", seed + number, population=population)
    return result.particles.to_numpy(), result.history["evaluations"].iloc[-1]


def calibrate(study, truths, population, seed=0, mapper=map):
    """A table for each truth, of the unfitted quantities that are neither zero nor certain."""
    draws = growing_draws(study, max(truths, PRIOR_DRAWS), seed)
    asker = Evaluator(unfitted(study))
    exact = asker.run(draws).predicted
    prior = interval(exact)
    fits = mapper(partial(_fit, study, population, seed), enumerate(draws[:truths]))
    for number, (particles, evaluations) in enumerate(fits):
        found, truth = interval(asker.run(particles).predicted), exact[number]
        slack = 1e-5 * np.abs(truth)  # the solver's own precision
        table = asker.observations[["dataset", "temperature", "observable"]].assign(
            truth=number,
            value=truth,
            **found,
            covered=(found["low"] - slack <= truth) & (truth <= found["high"] + slack),
            width=found["high"] - found["low"],
            prior_width=prior["high"] - prior["low"],
            evaluations=evaluations,
        )
        trivial = table["covered"] & (table["width"] <= 2 * slack)
        yield table[(np.abs(truth) > NON_ZERO) & ~trivial]


def summary(table):
    kind = np.where(table["observable"] == "growth", "growth", "fluxes")
    groups = table.groupby(kind)
    relative = (groups["width"].mean() / groups["prior_width"].mean()).rename("width / prior's")
    return pd.concat([groups.size().rename("count"), groups["covered"].mean(), relative], axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--truths", type=int, default=50)
    parser.add_argument("--population", type=int, default=19)
    parser.add_argument("--learn", action="store_true", help="learn a model error in each dataset")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument(
        "--table", help="a CSV file for every interval, written as the truths finish"
    )
    args = parser.parse_args()
    study = catalog.load_study(args.study)
    if args.learn:
        study = replace(
            study, datasets=tuple(replace(d, learns_error=True) for d in study.datasets)
        )
    tables = []
    with ProcessPoolExecutor(args.processes) as pool:
        for one in calibrate(study, args.truths, args.population, args.seed, pool.map):
            tables.append(one)
            table = pd.concat(tables)
            if args.table:
                table.to_csv(args.table, index=False)
    print(summary(table).round(3))
    print("coverage by truth:", *table.groupby("truth")["covered"].mean().round(2))
    print(f"evaluations a member: {table['evaluations'].mean() / args.population:.0f}")


if __name__ == "__main__":
    main()
