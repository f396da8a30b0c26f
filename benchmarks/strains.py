"""Whether a study of several strains finds their differences, and whether it predicts better.

python -m benchmarks.strains simulated strains.csv --truths 45
python -m benchmarks.strains real points.csv

`simulated` draws a reference strain from the demo's prior, changes it, and fits both with
NewStudy's defaults. `real` needs the files of benchmarks.curves. Each case is added to the table as
it ends, and a second call goes on from there.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import curves
from benchmarks.calibration import growing_draws
from benchmarks.misleading import NOISE, fitted
from catalog import load_study
from catalog.study.new import new_study
from catalog.study.new_strains import StrainOptions
from catalog.study.sources import BUILT_IN
from etcmodel import Evaluator
from etcmodel.analysis import intervals
from etcmodel.analysis.cultures import culture_of, growth_rates
from etcmodel.analysis.datasets import growth_sd
from etcmodel.analysis.discrepancy import corrected
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.analysis.strains import compare_strains
from etcmodel.parameters.saturation import SaturationBlock
from etcmodel.study import Condition
from etcmodel.thermal import ZERO_CELSIUS

# Growth is measured at these distances from the optimum, in K, and at these shares of the way from
# there to the upper limit.
COLD, HOT = np.array([-13, -8, -3, 0]), np.array([0.3, 0.55, 0.8, 1.05])
LABILE = "ATP1"
# The causes that may rightly be named in each case. All but the first two take every third truth.
CASES = {
    "identical": (),
    "curve shifted by 2 K": ("stability", "optimum"),
    "every Tm shifted by 3 K": ("stability",),
    "15% slower or faster": ("rate",),
    "one labile enzyme": ("stability", "optimum"),
    "one labile enzyme, named": (LABILE,),
}
YEASTS = (565, 568, 571)
JOINT, SEPARATE = "one study", "separate fits"


def growth(ensemble, dataset, celsius):
    """(member, temperature), without the model's error."""
    culture = culture_of(ensemble.evaluator.simulator, dataset)
    conditions = [Condition(float(t)) for t in celsius]
    return np.array([growth_rates(culture.grow(p, conditions)) for p in ensemble.particles])


def changed(study, particle, case, sign, optimum):
    """The other strain. It is made without the block that is to find it."""
    particle, tm, topt = particle.copy(), study.prior.where("Tm"), study.prior.where("Topt")
    if case.startswith("curve"):
        particle[[tm, topt]] += 2.0 * sign
    elif case.startswith("every Tm"):
        particle[tm] = np.maximum(particle[tm] + 3.0 * sign, particle[topt] + 1)
    elif case.startswith("15%"):
        study = study.with_block(SaturationBlock.of(1 + 0.15 * sign))
    elif case.startswith("one labile"):  # It melts 3 K above the optimum, or 5 K sooner.
        (e,) = study.naming.positions([LABILE])
        particle[[tm[e], topt[e]]] += min(optimum + ZERO_CELSIUS + 3 - particle[tm[e]], -5)
    return Ensemble(Evaluator(study), particle)


def simulated(args, which):
    (seed, case), demo = which, load_study("demo").select("aerobic")
    rng = np.random.default_rng([seed, list(CASES).index(case)])
    reference = Ensemble(Evaluator(demo), particle := growing_draws(demo, 1, seed)[0])
    optimum, peak, limit = cardinal = scan_growth(reference)[0].cardinal[0]
    other = changed(demo, particle, case, (-1) ** seed, optimum)
    celsius = (optimum + np.append(COLD, HOT * (limit - optimum))).round(1)
    sd, parts = NOISE * peak, []
    for name, truth in (("WT", reference), ("other", other)):
        rates = np.maximum(rng.normal(growth(truth, "aerobic", celsius)[0], sd), 0)
        parts.append(pd.DataFrame({"strain": name, "°C": celsius, "growth": rates, "sd": sd}))
    options = StrainOptions(genes={"other": [LABILE]} if case.endswith("named") else {})
    model, table = BUILT_IN / "demo/model.json", pd.concat(parts)
    made = new_study(model, table, None, byproducts=["ethanol"], strains=options)
    scans = scan_growth(ensemble := fitted(load_study(made.file), args, seed))
    rows, shifts, causes = compare_strains(ensemble, scans, cardinal_temperatures(scans)).values()
    rows = rows[~rows["extrapolated"]]
    ours, theirs = (growth(one, "aerobic", rows["temperature"])[0] for one in (other, reference))
    covered = ((rows["low"] <= ours - theirs) & (ours - theirs <= rows["high"]))[ours + theirs > 0]
    true = scan_growth(other)[0].cardinal[0] - cardinal
    shifted = ((shifts["low"][:3] <= true) & (true <= shifts["high"][:3])).astype(float)
    shifted, needed = shifted.mask(shifts["extrapolated"]), set(causes["cause"][causes["needed"]])
    scores = {
        "called different": rows["clear"].any(),
        "difference covered": covered.mean(),
        "optimum covered": shifted[0],
        "upper limit covered": shifted[2],
        "right cause": bool(needed) and needed <= set(CASES[case]),
        "wrong cause": bool(needed - set(CASES[case])),
    }
    return pd.DataFrame([{"seed": seed, "case": case, **scores}])


def real(args, which):
    """A row for each withheld point, in shares of its curve's peak."""
    (split, strains), tables = which, {}
    for strain in strains:
        table, model, medium = curves.measured(strain)
        withheld = curves.splits(len(table))[split]
        tables[str(strain)] = table.assign(strain=str(strain), withheld=withheld)
    known = pd.concat(tables.values()).query("not withheld").drop(columns="withheld")
    study = load_study(new_study(model, known, None, medium).file)
    ensemble, parts = fitted(study, args, 0), []
    for dataset, (strain, table) in zip(study.datasets, tables.items(), strict=True):
        rows = table.query("withheld").assign(dataset=dataset.name, observable="growth")
        found = corrected(ensemble, rows, growth(ensemble, dataset.name, rows["temperature"]))
        noise = np.multiply.outer(intervals.NOISE, found.scales * growth_sd(dataset))
        peak = table["growth"].max()
        samples = np.maximum(found.values + noise, 0).reshape(-1, len(rows)) / peak
        observed, (low, high) = rows["growth"] / peak, np.quantile(samples, [0.05, 0.95], axis=0)
        place = {"strain": strain, "split": split, "temperature": rows["temperature"]}
        values = {"observed": observed, "median": found.interval()["median"] / peak}
        scores = {"low": low, "high": high, "crps": curves.crps(samples, observed.to_numpy())}
        forecast = JOINT if len(strains) > 1 else SEPARATE
        parts.append(pd.DataFrame({**place, "forecast": forecast, **values, **scores}))
    return pd.concat(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=("simulated", "real"))
    parser.add_argument("table", type=Path, help="a CSV file for the cases")
    parser.add_argument("--truths", type=int, default=45)
    parser.add_argument("--first-seed", type=int, default=0, help="tune from 1000 on")
    parser.add_argument("--population", type=int, default=20)
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    if args.data == "simulated":
        seeds = range(args.first_seed, args.first_seed + args.truths)
        cases = [(seed, case) for seed in seeds for case in list(CASES)[: 2 if seed % 3 else None]]
        run = simulated
    else:
        groups = [YEASTS, *((strain,) for strain in YEASTS)]
        run, cases = real, [(split, group) for split in curves.splits(0) for group in groups]
    tables = [pd.read_csv(args.table)] if args.table.exists() else []
    left = cases[tables[0]["done"].max() if tables else 0 :]
    with ProcessPoolExecutor(args.processes) as pool:
        for done, table in enumerate(pool.map(partial(run, args), left), len(cases) - len(left)):
            tables.append(table.assign(done=done + 1))
            pd.concat(tables).to_csv(args.table, index=False)
    table = pd.read_csv(args.table).drop(columns="done")
    if args.data == "real":
        print(curves.summary(table).to_string())
        return
    differing = table[table["case"] != "identical"].assign(case="all that differ")
    means = pd.concat([table, differing]).drop(columns="seed").groupby("case", sort=False).mean()
    means["fits"] = pd.concat([table, differing])["case"].value_counts()
    print(means.round(2).to_string())


if __name__ == "__main__":
    main()
