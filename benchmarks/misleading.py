"""Whether intervals hold when the data are partial, contradictory or noisier than stated.

python -m benchmarks.misleading partial --truths 20
python -m benchmarks.misleading errors --truths 10
python -m benchmarks.misleading placement

The first two simulate the demo's aerobic cultures. The last needs the files of benchmarks.curves.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import curves
from benchmarks.calibration import growing_draws
from catalog import load_study
from catalog.sources import data_folder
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


def fitted(study, args, seed):
    evaluator = Evaluator(study)
    found = infer(evaluator, seed=seed, population=args.population)
    return Ensemble(evaluator, found.particles, posterior=True, misfits=())


def truths(count):
    """Draws from the demo's own prior, each with its optimum, its peak and its growth curve."""
    study = load_study("demo").select("aerobic")
    evaluator = Evaluator(study)
    for particle in growing_draws(study, count, 0):
        alone = Ensemble(evaluator, particle)
        optimum, peak, _ = scan_growth(alone)[0].cardinal[0]
        yield study, optimum, peak, lambda t, alone=alone: predict(alone, t)["median"].to_numpy()


def partial(args):
    """NewStudy's defaults, on data from only one side of the peak."""
    rows, rng = [], np.random.default_rng(0)
    for seed, (_, optimum, peak, growth) in enumerate(truths(args.truths)):
        for data, offsets in FROM_OPTIMUM.items():
            celsius = optimum + offsets
            rates = np.maximum(rng.normal(growth(celsius), NOISE * peak), 0)
            table = pd.DataFrame({"temperature": celsius, "growth": rates})
            study = load_study(new_study(BUILT_IN / "demo/model.json", table, None).file)
            low, median, high = interval(
                scan_growth(fitted(study, args, seed))[0].cardinal
            ).values()
            scores = {"covered": low[0] <= optimum <= high[0], "error": median[0] - optimum}
            rows.append({"data": data, **scores, "width": high[0] - low[0]})
    print(pd.DataFrame(rows).groupby("data").mean().round(2))


def errors(args):
    """Intervals between the fitted temperatures, against the truth and against new measurements."""
    rows, rng = [], np.random.default_rng(0)
    cases = {
        "right σ": ([1], 1),
        "σ five times too small": ([1], 5),
        "contradiction": ([0.8, 1.2], 1),
    }
    for seed, (study, optimum, peak, growth) in enumerate(truths(args.truths)):
        celsius, sd = optimum + np.linspace(-22, 8, 9), NOISE * peak
        between = (celsius[1:] + celsius[:-1]) / 2
        for case, (factors, understated) in cases.items():
            datasets = []
            for factor in factors:
                rates = zip(celsius, rng.normal(factor * growth(celsius), sd), strict=True)
                seen = (Observation(Condition(t), "growth", y, sd / understated) for t, y in rates)
                changes = {"name": str(factor), "observations": tuple(seen), "learns_error": True}
                datasets.append(replace(study.datasets[0], **changes))
            ensemble = fitted(replace(study, datasets=tuple(datasets)), args, seed)
            for factor in factors:
                table, true = predict(ensemble, between, str(factor)), factor * growth(between)
                new = np.maximum(rng.normal(true, sd), 0)
                scores = {
                    "truth covered": (table["low"] <= true) & (true <= table["high"]),
                    "measurement covered": (table["measured_low"] <= new)
                    & (new <= table["measured_high"]),
                    "width / peak": (table["high"] - table["low"]) / peak,
                }
                rows.append(pd.DataFrame({"case": case, **scores}))
    print(pd.concat(rows).groupby("case").mean().round(2))


def placement(args):
    """The enzymes' mean Tm in K. marxianus, from priors that are placed 6 K apart."""
    table = pd.read_csv(data_folder() / curves.CURVES, encoding="latin1")
    rows, (model, medium) = table[table["strain.code"] == 801], curves.MODELS["Kluyveromyces"]
    rates = (rows["rate.per.minute"] * 60).groupby(rows["T.C"].round(1)).mean()
    growth = pd.DataFrame({"temperature": rates.index, "growth": rates.to_numpy()})
    for best in (34, 40):
        study = load_study(new_study(data_folder() / model, growth, None, medium, (), best).file)
        means = [study.space.traits(p).curves.tm.mean() for p in fitted(study, args, 0).particles]
        found = interval(np.array(means) - ZERO_CELSIUS)
        print(
            f"best {best} °C: mean Tm {{median:.1f}} ({{low:.1f}} to {{high:.1f}})".format(**found)
        )


def main():
    parser, cases = argparse.ArgumentParser(description=__doc__), (partial, errors, placement)
    parser.add_argument("case", choices=[case.__name__ for case in cases])
    parser.add_argument("--truths", type=int, default=20)
    parser.add_argument("--population", type=int, default=19)
    args = parser.parse_args()
    next(case for case in cases if case.__name__ == args.case)(args)


if __name__ == "__main__":
    main()
