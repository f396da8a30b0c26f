"""gauss-newton against separable CMA-ES, with which GECKO tunes kcats, on `yeast-kcats`.

python -m benchmarks.kcats_cma [--population 16] [--left-out DLKcat] [--seed 0]

Both have the same model, data, prior and evaluator, and the error is χ². CMA-ES minimises it with
the prior's penalty, over the shared factor and the kcats to which the prior mean is most sensitive.
"""

import argparse
import time
from dataclasses import replace

import cma
import numpy as np

import catalog
from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.search import infer
from etcmodel.medium_groups import observation_groups, without_group
from etcmodel.parameters.kcats import LN_KCAT, SHARED

KCATS, EVALUATIONS = 112, 6800
FIRST_STEP = 0.2  # in prior standard deviations


def chi_square(study, predicted):
    return (study.likelihood.residuals(predicted) ** 2).sum(axis=-1)


def cma_es(evaluator, seed):
    """The best particle, and the CPU seconds and χ² of the best so far after each generation."""
    study, prior, start = evaluator.study, evaluator.prior, time.process_time()
    (jacobian,) = evaluator.run(prior.mean[None], Wants.SCORES | Wants.DERIVATIVES).jacobian
    sensitivity = np.linalg.norm(jacobian.toarray() / study.likelihood.sd[:, None], axis=0)
    own = prior.where(LN_KCAT)
    free = np.append(own[np.argsort(-sensitivity[own])[:KCATS]], prior.names.index(SHARED))
    options = {"CMA_diagonal": True, "seed": seed + 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(len(free)), FIRST_STEP, options)
    best, path = (np.inf, np.inf, prior.mean), []
    while search.countevals < EVALUATIONS:
        steps = np.array(search.ask())
        particles = np.tile(prior.mean, (len(steps), 1))
        particles[:, free] += steps * prior.sd[free]
        errors = np.nan_to_num(chi_square(study, evaluator.run(particles).predicted), nan=1e9)
        costs = errors + (steps**2).sum(axis=1)
        search.tell(list(steps), costs.tolist())
        if costs[k := costs.argmin()] < best[0]:
            best = costs[k], errors[k], particles[k]
        path.append((time.process_time() - start, best[1]))
    return best[2], np.array(path)


def switch_to_ethanol(study, particles):
    """The lowest dilution rate at which each particle makes 0.1 mmol/gDW/h of it."""
    dataset, rates = study.dataset("chemostat"), np.arange(0.2, 0.4, 0.0025)
    conditions = [dataset.conditions[0]._replace(dilution=rate) for rate in rates]
    asking = replace(study, datasets=(dataset.asking(conditions, ["ethanol secretion"]),))
    made = Evaluator(asking).run(particles).predicted > 0.1
    return np.where(made.any(axis=1), rates[made.argmax(axis=1)], np.nan)


def compare(whole, left_out, population, seed):
    study = without_group(whole, left_out) if left_out else whole
    evaluator = Evaluator(study)
    evaluator.run(study.prior.mean[None])  # so that neither method pays for loading the solver
    point, path = cma_es(evaluator, seed)
    start = time.process_time()
    members = infer(evaluator, "gauss-newton", seed, population=population).particles.to_numpy()
    seconds = (time.process_time() - start) / population
    errors = chi_square(study, evaluator.run(members).predicted)
    file = chi_square(study, evaluator.run(study.prior.mean[None]).predicted[0])
    print(f"{len(study.observations)} fitted values; the file's kcats have χ² {file:.0f}")
    print(f"CMA-ES: χ² {path[-1, 1]:.0f} in {path[-1, 0]:.1f} CPU s")
    print(f"  after a member's time, χ² {np.interp(seconds, *path.T):.0f}")
    print(f"  after a tenth of its own, χ² {np.interp(path[-1, 0] / 10, *path.T):.0f}")
    print(f"A member: {seconds:.2f} CPU s; χ² {np.sort(errors).round().astype(int).tolist()}")
    print(f"  median {np.median(errors):.0f}")
    if not left_out:
        for name, particles in (("CMA-ES", point[None]), ("members", members)):
            rates = np.nanpercentile(switch_to_ethanol(study, particles), [5, 50, 95])
            print(f"Switch to ethanol, {name}: {rates.round(3)} 1/h")
        return
    asker = Evaluator(whole)
    unseen = np.array([group == left_out for group in observation_groups(whole)])
    for name, particles in (("file", study.prior.mean), ("CMA-ES", point), ("ensemble", members)):
        median = np.median(asker.run(np.atleast_2d(particles)).predicted, axis=0)
        error = (whole.likelihood.residuals(median)[unseen] ** 2).sum()
        print(f"χ² of the {unseen.sum()} values of {left_out}, {name}: {error:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--population", type=int, default=16)
    parser.add_argument("--left-out", help="the source of the rows that are not fitted")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    compare(catalog.load_study("yeast-kcats"), args.left_out, args.population, args.seed)
