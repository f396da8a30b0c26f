"""Sampling environments beside a COBRApy `pfba` loop, and the time of a MOMENT or ME condition.

python -m benchmarks.turnover_speed [--environments 1000] [--cobra 20]
"""

import argparse
import time

import cobra
import numpy as np
from cobra.exceptions import OptimizationError
from cobra.flux_analysis import pfba

from catalog.sources import fetch
from catalog.turnover import ecoli, schmidt
from etcmodel.turnover.fluxes.environments import LEAST_GROWTH, TUNING, Sampler, mean_flux
from solvers import Solver


def sampling(environments: int, compared: int) -> None:
    start = time.process_time()
    sampler = Sampler(ecoli.metabolism().network)
    prepared = time.process_time()
    mean_flux(sampler, environments)
    ours = (time.process_time() - prepared) / environments
    print(
        f"etcflow: {1000 * ours:.1f} ms an environment, after {prepared - start:.1f} s to prepare"
    )

    model = cobra.io.load_json_model(fetch("turnover", "iML1515.json"))
    model.objective = ecoli.GROWTH
    model.reactions.get_by_id(ecoli.WILD_TYPE).bounds = 0, 0
    inlets = [model.reactions.get_by_id(exchange.id) for exchange in sampler.exchanges]
    rng, solver = np.random.default_rng(0), Solver(sampler.program, tuning=TUNING)
    seconds, differences = 0.0, list[tuple[float, float]]()
    while len(differences) < compared:
        environment = sampler.draw(rng)
        start = time.process_time()
        for inlet, limit in zip(inlets, np.minimum(environment.limits, 1000), strict=True):
            if inlet.lower_bound != -limit:
                inlet.lower_bound = -limit
        try:
            theirs = pfba(model) if model.slim_optimize(0) > LEAST_GROWTH else None
        except OptimizationError:
            theirs = None
        seconds += time.process_time() - start
        reduced = sampler.solve(solver, environment)
        if (theirs is None) != (reduced is None):
            raise SystemExit("the two disagree on whether an environment supports growth")
        if theirs is not None and reduced is not None:
            growth = sampler.growth @ reduced / theirs.fluxes[ecoli.GROWTH]
            differences.append((growth - 1, sampler.total @ reduced / theirs.objective_value - 1))
    each = seconds / compared
    print(
        f"COBRApy {cobra.__version__} with {model.solver.interface.__name__}: {1000 * each:.0f} ms"
    )
    print(f"ratio: {each / ours:.0f}")
    print("largest relative difference in growth and total flux:", np.abs(differences).max(axis=0))


def proteomes() -> None:
    for name, setup in (("MOMENT", schmidt.moment_setup()), ("ME", schmidt.me_setup())):
        seconds = []
        for vector in schmidt.published_vectors().values():
            start = time.process_time()
            model = setup.build(vector)
            for source in schmidt.SOURCES.values():
                model.grow(source)
                seconds.append(time.process_time() - start)
                start = time.process_time()
        print(f"{name}: {np.mean(seconds):.3f} s a condition, at most {max(seconds):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=int, default=1000)
    parser.add_argument("--cobra", type=int, default=20, help="environments for COBRApy")
    options = parser.parse_args()
    cobra.Configuration().solver = "glpk"  # its default, unless a licensed solver is installed
    sampling(options.environments, options.cobra)
    proteomes()
