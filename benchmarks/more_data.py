"""How much one measured flux narrows the panel's fluxes across a gauss-newton ensemble.

python -m benchmarks.more_data --truths 20
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import catalog
from benchmarks.calibration import growing_draws, simulated
from etcmodel import Evaluator
from etcmodel.analysis.intervals import interval
from etcmodel.inference.search import infer
from etcmodel.study import Observation


def panel_fluxes(study, particles):
    """The panel in every fitted condition: what is asked, and (particle, question) answers."""
    datasets = [
        replace(d, observables=study.panel).asking(d.conditions, list(study.panel))
        for d in study.datasets
    ]
    evaluator = Evaluator(replace(study, datasets=tuple(datasets)))
    return evaluator.observations, evaluator.run(particles).predicted


def _with_flux(dataset, name, flux, sd):
    added = tuple(Observation(c, name, 0.0, sd) for c in dataset.conditions)
    observables = {**dataset.observables, name: flux}
    return replace(dataset, observables=observables, observations=dataset.observations + added)


def _both_fits(study, args, numbered):
    number, truth = numbered
    datasets = (_with_flux(d, args.flux, study.panel[args.flux], args.sd) for d in study.datasets)
    measured = simulated(
        replace(study, datasets=tuple(datasets)), truth, np.random.default_rng(number)
    )
    datasets = (
        replace(d, observations=tuple(o for o in d.observations if o.observable != args.flux))
        for d in measured.datasets
    )
    asked, (exact,) = panel_fluxes(study, truth[None])
    tables = []
    for data, fitted in {
        "without": replace(study, datasets=tuple(datasets)),
        "with": measured,
    }.items():
        result = infer(Evaluator(fitted), "gauss-newton", number, population=args.population)
        fluxes = panel_fluxes(study, result.particles.to_numpy())[1]
        found, slack = interval(fluxes), 1e-5 * (1 + np.abs(exact))
        columns = {
            "width": found["high"] - found["low"],
            "error": np.abs(fluxes - exact).mean(axis=0),
            "covered": (found["low"] - slack <= exact) & (exact <= found["high"] + slack),
        }
        tables.append(asked[["observable"]].assign(data=data, truth=number, **columns))
    return pd.concat(tables)


def compare(args):
    study = catalog.load_study(args.study)
    study = study.select(d.name for d in study.datasets if d.kind == "batch")
    truths = enumerate(growing_draws(study, args.truths, 0))
    with ProcessPoolExecutor(args.processes) as pool:
        table = pd.concat(pool.map(partial(_both_fits, study, args), truths))
    means = table.groupby(["observable", "data", "truth"]).mean()
    print(means.groupby(["observable", "data"]).mean().unstack().round(4).to_string())
    widths = means.loc["growth", "width"]
    print(
        "growth's width with / without, by truth:", *(widths["with"] / widths["without"]).round(2)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="demo")
    parser.add_argument("--flux", default="FBA", help="its name in the panel")
    parser.add_argument("--sd", type=float, default=0.25, help="mmol/gDW/h")
    parser.add_argument("--truths", type=int, default=5)
    parser.add_argument("--population", type=int, default=19)
    parser.add_argument("--processes", type=int, default=2)
    compare(parser.parse_args())


if __name__ == "__main__":
    main()
