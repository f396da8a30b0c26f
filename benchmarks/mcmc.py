"""How gauss-newton's intervals, and its shares for the limiting enzyme, compare with mcmc's.

luigi --module tasks Search --method mcmc --run-dir checkpoints/mcmc
python -m benchmarks.mcmc checkpoints/mcmc
"""

import argparse

import numpy as np
import pandas as pd

import catalog
from benchmarks.calibration import NON_ZERO, unfitted
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import spaced
from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.mcmc.convergence import Watched
from etcmodel.inference.search import infer


def limiting_shares(evaluator, particles):
    """By dataset and enzyme, the share of particles in which it limits the hottest culture."""
    prior, likelihood = evaluator.prior, evaluator.study.likelihood
    watched = Watched(prior, evaluator.observations, likelihood)
    found = evaluator.run(particles, Wants.SCORES | Wants.DERIVATIVES)
    names = np.array([*(prior.enzymes[k] for k in prior.where("Tm")), "none"])
    table = pd.DataFrame(
        names[[watched.limiting(j) for j in found.jacobian]], None, watched.hottest.index
    )
    return table.melt(value_name="enzyme").groupby("dataset")["enzyme"].value_counts(normalize=True)


def compare_intervals(study, samples):
    """Halfway between the fitted temperatures, gauss-newton's 90% intervals against mcmc's."""
    asker = Evaluator(unfitted(study))
    predicted = {name: asker.run(particles).predicted for name, particles in samples.items()}
    exact, found = interval(predicted["mcmc"]), interval(predicted["gauss-newton"])
    width = exact["high"] - exact["low"]
    varies = width > NON_ZERO
    low, high = found["low"] - 1e-6, found["high"] + 1e-6  # the solver's own precision
    inside = (low <= predicted["mcmc"]) & (predicted["mcmc"] <= high)
    table = pd.DataFrame(
        {
            "width ratio": (found["high"] - found["low"])[varies] / width[varies],
            "shift / width": np.abs(found["median"] - exact["median"])[varies] / width[varies],
            "posterior held": inside.mean(axis=0)[varies],
        }
    )
    kinds = np.where(asker.observations["observable"][varies] == "growth", "growth", "fluxes")
    return table.groupby(kinds).agg(["count", "min", "median", "max"]).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dir", help="a run by mcmc")
    parser.add_argument("--members", type=int, default=128, help="of the ensemble")
    parser.add_argument("--draws", type=int, default=1000, help="of the chains")
    args = parser.parse_args()
    run = catalog.open_run(args.run_dir)
    print(run.history[["generation", "evaluations", "rhat", "ess"]].tail(1))
    print("converged" if run.ended else "NOT CONVERGED: the draws are no posterior")
    evaluator, draws = run.evaluator(), run.lineage.head.state["draws"].T.ravel()
    samples = {
        "mcmc": run.take(draws[spaced(len(draws), args.draws)]),
        # With a seed of its own, it shares no member with the chains' start.
        "gauss-newton": infer(
            evaluator, "gauss-newton", run.settings.seed + 1, population=args.members
        ).particles.to_numpy(),
    }
    print(compare_intervals(evaluator.study, samples).round(2))
    shares = pd.DataFrame({k: limiting_shares(evaluator, p) for k, p in samples.items()}).fillna(0)
    print(shares[shares.max(axis=1) >= 0.03].sort_values(["dataset", "mcmc"]).round(2))
    apart = (shares["mcmc"] - shares["gauss-newton"]).abs().groupby("dataset").sum() / 2
    print("share of the ensemble that would have to change enzyme:", apart.round(2).to_dict())


if __name__ == "__main__":
    main()
