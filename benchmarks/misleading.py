"""Whether intervals hold when the data are partial, contradictory or noisier than stated.

python -m benchmarks.misleading partial --truths 20
python -m benchmarks.misleading errors --truths 10
python -m benchmarks.misleading placement

The first two simulate the demo's aerobic cultures. The last needs the files of benchmarks.curves.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import curves
from benchmarks.calibration import growing_draws
from catalog import load_study
from catalog.study.new import new_study
from catalog.study.sources import BUILT_IN
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.analysis.intervals import interval
from etcmodel.analysis.what_if import predict
from etcmodel.inference.search import infer
from etcmodel.study import Condition, Observation
from etcmodel.thermal import ZERO_CELSIUS

NOISE = 0.03  # of the peak
FROM_OPTIMUM = {"below the peak": np.linspace(-22, -4, 6), "above the peak": np.linspace(2, 8, 4)}
# Each dataset's factor on the truth, and how many times too small its σ is stated.
ERRORS = {"right σ": ([1], 1), "σ five times too small": ([1], 5), "contradiction": ([0.8, 1.2], 1)}


def fitted(study, args, seed):
    evaluator = Evaluator(study)
    found = infer(evaluator, seed=seed, population=args.population)
    return Ensemble(evaluator, found.particles, posterior=True, misfits=())


def truth(seed):
    """A draw from the demo's own prior, with its optimum, its peak and its growth curve."""
    study = load_study("demo").select("aerobic")
    alone = Ensemble(Evaluator(study), growing_draws(study, seed + 1, 0)[-1])
    optimum, peak, _ = scan_growth(alone)[0].cardinal[0]
    return study, optimum, peak, lambda t: predict(alone, t)["median"].to_numpy()


def one_side(args, seed):
    """NewStudy's defaults, on data from only one side of the peak."""
    rows, rng, (_, optimum, peak, growth) = [], np.random.default_rng(seed), truth(seed)
    for data, offsets in FROM_OPTIMUM.items():
        celsius = optimum + offsets
        rates = np.maximum(rng.normal(growth(celsius), NOISE * peak), 0)
        table = pd.DataFrame({"temperature": celsius, "growth": rates})
        study = load_study(new_study(BUILT_IN / "demo/model.json", table, None).file)
        low, median, high = interval(scan_growth(fitted(study, args, seed))[0].cardinal).values()
        scores = {"covered": low[0] <= optimum <= high[0], "error": median[0] - optimum}
        rows.append({"case": data, **scores, "width": high[0] - low[0]})
    return pd.DataFrame(rows)


def errors(args, seed):
    """Intervals between the fitted temperatures, against the truth and against new measurements."""
    rows, rng, (study, optimum, peak, growth) = [], np.random.default_rng(seed), truth(seed)
    celsius, sd = optimum + np.linspace(-22, 8, 9), NOISE * peak
    between = (celsius[1:] + celsius[:-1]) / 2
    for case, (factors, understated) in ERRORS.items():
        datasets = []
        for factor in factors:
            rates = zip(celsius, rng.normal(factor * growth(celsius), sd), strict=True)
            seen = (Observation(Condition(t), "growth", y, sd / understated) for t, y in rates)
            changes = {"name": str(factor), "observations": tuple(seen), "learns_error": True}
            datasets.append(replace(study.datasets[0], **changes))
        ensemble = fitted(replace(study, datasets=tuple(datasets)), args, seed)
        for factor in factors:
            table, true = predict(ensemble, between, str(factor)), factor * growth(between)
            new = pd.Series(np.maximum(rng.normal(true, sd), 0), table.index)
            scores = {
                "truth covered": (table["low"] <= true) & (true <= table["high"]),
                "measurement covered": new.between(table["measured_low"], table["measured_high"]),
                "width / peak": (table["high"] - table["low"]) / peak,
            }
            rows.append(pd.DataFrame({"case": case, **scores}))
    return pd.concat(rows)


def placement(args, best):
    """The enzymes' mean Tm in K. marxianus, from a prior that is placed at this temperature."""
    growth, model, medium = curves.measured(801)
    study = load_study(new_study(model, growth, None, medium, (), best).file)
    means = [study.space.traits(p).curves.tm.mean() for p in fitted(study, args, 0).particles]
    found = interval(np.array(means) - ZERO_CELSIUS)
    return pd.DataFrame([{"case": f"mean Tm, placed at {best} °C", **found}])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    cases = {"partial": one_side, "errors": errors, "placement": placement}
    parser.add_argument("case", choices=cases)
    parser.add_argument("--truths", type=int, default=20)
    parser.add_argument("--population", type=int, default=19)
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    items = (34, 40) if args.case == "placement" else range(args.truths)
    with ProcessPoolExecutor(args.processes) as pool:
        table = pd.concat(pool.map(partial(cases[args.case], args), items))
    print(table.groupby("case").mean().round(2).to_string())


if __name__ == "__main__":
    main()
