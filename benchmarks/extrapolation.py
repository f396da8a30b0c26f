"""Each method's predictions for the two hottest temperatures of each batch dataset, left unfitted.

python -m benchmarks.extrapolation --evaluations 4000 --members 32
"""

import argparse
from dataclasses import replace

import pandas as pd

import catalog
from benchmarks.ensembles import held_out_scores
from etcmodel import Evaluator
from etcmodel.analysis.selection import SAMPLE
from etcmodel.inference.choice import METHODS
from etcmodel.inference.search import infer


def without_hottest(dataset):
    ordered = sorted(dataset.observations, key=lambda seen: seen.condition)
    return replace(dataset, observations=tuple(ordered[:-2]), held_out=tuple(ordered[-2:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--methods", nargs="+", default=[m for m in METHODS if m != "mcmc"])
    parser.add_argument("--evaluations", type=int, default=4000, help="for the black-box methods")
    parser.add_argument("--members", type=int, default=32, help="for gauss-newton")
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    study = catalog.load_study(args.study)
    batches = [without_hottest(d) for d in study.datasets if d.kind == "batch"]
    study = replace(study, datasets=tuple(batches))
    with Evaluator(study, processes=args.processes) as evaluator:
        for name in args.methods:
            if children := METHODS[name].defaults().get("children"):
                result = infer(evaluator, name, generations=args.evaluations // children)
                r2 = result.r2.nlargest(SAMPLE)
            else:
                result = infer(evaluator, name, population=args.members)
                r2 = result.r2
            row = {
                "evaluations": result.history["evaluations"].iloc[-1],
                "median R²": r2.median(),
                **held_out_scores(study, result.particles.loc[r2.index].to_numpy()),
            }
            print(pd.DataFrame([row], [name]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
