"""Real growth curves with some temperatures withheld: NewStudy's defaults against a cardinal curve.

python -m benchmarks.curves development curves.csv
python -m benchmarks.curves test curves.csv

The curves are those of Corkrey et al. 2016. The data folder must hold the files that CURVES and
MODELS name. Each case is added to the table as it ends, and a second call goes on from there.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from catalog import load_study
from catalog.sources import data_folder
from catalog.study.new import new_study
from etcmodel import Evaluator
from etcmodel.analysis.cultures import growth_rates
from etcmodel.analysis.datasets import growth_sd
from etcmodel.analysis.discrepancy import Corrected, corrected
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import NOISE
from etcmodel.cardinal import cardinal_curve
from etcmodel.inference.choice import make_method
from etcmodel.inference.search import Search, drive
from etcmodel.study import Condition

CURVES = "curves/corkrey_2016.csv"
MODELS = {
    "Saccharomyces": ("models/ecYeast7_v1.0_batch.mat", {"r_1714": np.inf}),
    "Kluyveromyces": ("organisms/eciSM966_batch.mat", {"phosphate": np.inf}),
    "Escherichia": ("models/eciML1515_batch.mat", {}),
    "Bacillus": ("organisms/ecBSU1.json", {}),
}
STRAINS = {
    "development": (565, 568, 571, 558, 801, 208, 505, 506, 1137),
    "test": (566, 567, 570, 573, 6, 141, 546, 548, 549, 550, 552, 553, 554, 555, 784, 944, 205),
}
LEARNED, STATED, CARDINAL = "etcflow", "without model error", "cardinal curve"
RESAMPLES = 60  # of the cardinal curve's residuals


def splits(count):
    """Which temperatures are withheld."""
    k = np.arange(count)
    return {"inside": (k % 3 == 1) & (k < count - 1), "coldest": k < 2, "hottest": k == count - 1}


def cardinal_forecast(celsius, rates, asked, rng):
    """The least-squares curve, and measurements simulated by resampling its residuals."""

    def curve(p, t):
        return p[0] * cardinal_curve(t, *p[1:])

    def fitted(y, start):
        return least_squares(lambda p: curve(p, celsius) - y, start, max_nfev=100)

    best = celsius[rates.argmax()]
    starts = [(rates.max(), low, best, celsius[-1] + over) for low in (-5, 5) for over in (1, 4, 8)]
    fit = min((fitted(rates, start) for start in starts), key=lambda found: found.cost)
    residuals = (fit.fun.mean() - fit.fun) * np.sqrt(len(rates) / max(len(rates) - 4, 1))
    copies = curve(fit.x, celsius) + rng.choice(residuals, (RESAMPLES, len(rates)))
    curves = np.array([curve(fitted(copy, fit.x).x, asked) for copy in copies])
    return curve(fit.x, asked), (curves[:, None] + residuals[:, None]).reshape(-1, len(asked))


def forecasts(study, asked, population, seed):
    """The same pair from a fit, and from that fit before it learns the model's error."""
    evaluator, first = Evaluator(study), None
    search = Search(evaluator, make_method("gauss-newton", evaluator, seed, population=population))
    for generation in drive(search):
        if first is None and "scale" in generation.state:
            first = search.archive.particles(generation.population)
    last = search.archive.particles(generation.population)
    (culture,), (dataset,) = evaluator.simulator.cultures, study.datasets
    conditions = [Condition(float(t)) for t in asked]
    rows = pd.DataFrame({"dataset": dataset.name, "observable": "growth", "temperature": asked})
    for name, particles in ((LEARNED, last), (STATED, first)):
        growth = np.array([growth_rates(culture.grow(p, conditions)) for p in particles])
        found = Corrected(growth[None], np.ones((1, *growth.shape)))
        if name == LEARNED:
            found = corrected(Ensemble(evaluator, particles, posterior=True), rows, growth)
        noise = np.multiply.outer(NOISE, found.scales * growth_sd(dataset))
        yield name, (found.interval()["median"], (found.values + noise).reshape(-1, len(asked)))


def crps(samples, observed):
    """The continuous ranked probability score of each column: lower is better."""
    ordered, n = np.sort(samples, axis=0), len(samples)
    return np.abs(ordered - observed).mean(axis=0) - (2 * np.arange(n) - n + 1) @ ordered / n**2


def measured(strain):
    """A strain's table of growth, with the model and the medium that it is fitted with."""
    rows = pd.read_csv(data_folder() / CURVES, encoding="latin1").query(f"`strain.code`=={strain}")
    rates = (rows["rate.per.minute"] * 60).groupby(rows["T.C"].round(1)).mean()
    model, medium = MODELS[rows["binomial.name"].iloc[0].split()[0]]
    table = pd.DataFrame({"temperature": rates.index, "growth": rates.to_numpy()})
    return table, data_folder() / model, medium


def case(population, which):
    """A row for each withheld point and forecast, in shares of the curve's peak."""
    (strain, split), parts = which, []
    table, model, medium = measured(strain)
    (t, y), out = table.to_numpy().T, splits(len(table))[split]
    study = load_study(new_study(model, table[~out], None, medium).file)
    found = dict(forecasts(study, t[out], population, strain))
    found[CARDINAL] = cardinal_forecast(t[~out], y[~out], t[out], np.random.default_rng(strain))
    for name, (median, samples) in found.items():
        samples, observed = np.maximum(samples, 0) / y.max(), y[out] / y.max()
        low, high = np.quantile(samples, [0.05, 0.95], axis=0)
        place = {"strain": strain, "split": split, "forecast": name, "temperature": t[out]}
        values = {"observed": observed, "median": median / y.max(), "low": low, "high": high}
        parts.append(pd.DataFrame({**place, **values, "crps": crps(samples, observed)}))
    return pd.concat(parts)


def summary(points):
    """Each score, with its 90% interval when whole curves are resampled."""
    points = points.assign(
        square=(points["median"] - points["observed"]) ** 2,
        width=points["high"] - points["low"],
        covered=points["observed"].between(points["low"], points["high"]),
    )
    rows, rng = {}, np.random.default_rng(0)
    for key, part in pd.concat([points, points.assign(split="all")]).groupby(["split", "forecast"]):
        by_curve = part.groupby("strain")
        means = by_curve[["square", "crps", "width", "covered"]].mean()
        count = len(means)
        weights = np.vstack([np.ones(count), rng.multinomial(count, [1 / count] * count, 2000)])
        scores = {
            "RMS": weights @ np.sqrt(means["square"]) / count,
            "CRPS": weights @ means["crps"] / count,
            "width": weights @ means["width"] / count,
            "covered": weights @ by_curve["covered"].sum() / (weights @ by_curve.size()),
        }
        rows[key] = {"points": len(part)} | {
            name: "{:.3f} ({:.3f} to {:.3f})".format(v[0], *np.quantile(v[1:], [0.05, 0.95]))
            for name, v in scores.items()
        }
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", choices=STRAINS)
    parser.add_argument("table", type=Path, help="a CSV file for every withheld point")
    parser.add_argument("--population", type=int, default=12)
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    tables = [pd.read_csv(args.table)] if args.table.exists() else []
    done = {case for table in tables for case in zip(table["strain"], table["split"], strict=True)}
    left = [
        (s, split) for s in STRAINS[args.curves] for split in splits(0) if (s, split) not in done
    ]
    with ProcessPoolExecutor(args.processes) as pool:
        for table in pool.map(partial(case, args.population), left):
            tables.append(table)
            pd.concat(tables).to_csv(args.table, index=False)
    points = pd.concat(tables)
    print(summary(points[points["strain"].isin(STRAINS[args.curves])]).to_string())


if __name__ == "__main__":
    main()
