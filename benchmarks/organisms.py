"""The fast path against cold solves of the whole network, on each model file given.

Particles are drawn at random and heated through their melting range, with the main carbon source
both as good as unlimited and at half of what the model takes up.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from catalog.sources import fetch, registry
from etcmodel import Evaluator, read_model
from etcmodel.network.exchanges import exchanges
from etcmodel.network.medium import carbon_uptake, with_medium
from etcmodel.network.network import Network
from etcmodel.network.plain import fastest_fluxes, growth_program, solve_growth
from etcmodel.status import Status
from solvers import Solver, SolverFailure, Verdict
from tests.random_networks import study_of

CELSIUS = (20, 25, 30, 34, 37, 40, 43, 46, 50)
DEAD = 1e9  # the whole network cannot be solved with larger burdens: they become knock-outs there


def whole(network: Network, log_burden: np.ndarray) -> tuple[float, float]:
    """Growth, or NaN if the solver finds none that checks, and the CPU seconds of a cold solve."""
    dead = log_burden > np.log(DEAD)
    closed = network.demand[dead].sum(axis=0) > 0
    if (closed & ((network.lower > 0) | (network.upper < 0))).any():
        return 0.0, np.nan
    lower, upper = (np.where(closed, 0.0, side) for side in (network.lower, network.upper))
    burden = np.exp(np.where(dead, 0.0, log_burden))
    program = growth_program(replace(network, lower=lower, upper=upper), burden)
    start = time.process_time()
    try:
        Solver(program).solve()
        seconds = time.process_time() - start
        # That solve stops short where growth is slow, so the answer comes from a scaled one.
        solution = solve_growth(program)
    except SolverFailure:
        return np.nan, np.nan
    return -program.cost @ solution.primal if solution.verdict is Verdict.OPTIMAL else 0.0, seconds


def media(network: Network) -> dict[str, Network]:
    uptake = carbon_uptake(network)
    source = next(e.id for e in exchanges(network).values() if e.uptake == uptake)
    slack = with_medium(network, {source: 999.0})
    flux = fastest_fluxes(slack)
    taken = sum(weight * flux[network.column(name)] for name, weight in uptake.items())
    binding = with_medium(network, {source: min(taken, 10.0) / 2})
    variants = {"own": network, "slack": slack, "binding": binding}
    if np.isfinite(network.caps).any():  # with caps, forced fluxes leave few particles feasible
        lower, upper = np.minimum(network.lower, 0), np.maximum(network.upper, 0)
        variants["unforced"] = replace(network, lower=lower, upper=upper)
    return variants


def compare(network: Network, count: int, seed: int) -> str:
    study = study_of(network, CELSIUS)
    particles = study.prior.draw(np.random.default_rng(seed), count)
    start = time.process_time()
    evaluator = Evaluator(study)
    evaluator.run(study.prior.mean[None])
    ready = time.process_time()
    outcomes = evaluator.run(particles)
    fast = (time.process_time() - ready) / outcomes.predicted.size
    (culture,) = evaluator.simulator.cultures
    burdens = np.vstack([culture.log_burdens(p, culture.dataset.conditions) for p in particles])
    expected, seconds = np.transpose([whole(network, row) for row in burdens])
    error = np.abs(outcomes.predicted.ravel() - expected)
    ratio, failed = np.nanmedian(seconds) / fast, np.sum(outcomes.status == Status.FAILED)
    return (
        f"reduce {ready - start:4.1f} s  {fast * 1e3:5.2f} ms  ratio {ratio:4.0f}"
        f"  largest difference {np.nanmax(error):.0e}  growing {np.mean(expected > 1e-3):.0%}"
        f"  failed: fast {failed}, whole {np.isnan(expected).sum()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--particles", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for path in args.files or [fetch("models", name) for name in registry("models")]:
        for name, network in media(read_model(path)).items():
            print(
                f"{path.name:24} {name:8}", compare(network, args.particles, args.seed), flush=True
            )


if __name__ == "__main__":
    main()
