"""What checking every answer costs the default path: CPU time with and without, side by side."""

import argparse
import time
from unittest.mock import patch

import numpy as np

import catalog
from catalog.particles import read_particles
from etcmodel import Evaluator
from solvers import Solution, solver
from solvers.optimality import Optimality
from solvers.program import Floats


def trusting(self: Optimality, solution: Solution, *program: Floats) -> None:
    solution.activity = self._by_row @ solution.primal  # the walk reads this


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("particles")
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    study = catalog.load_study(options.study)
    particles, evaluator = read_particles(options.particles, study).to_numpy(), Evaluator(study)

    def seconds(particle: Floats) -> float:
        start = time.process_time()
        evaluator.run(particle[None])
        return time.process_time() - start

    times = np.empty((options.repeats, len(particles), 2))
    for repeat, i in np.ndindex(times.shape[:2]):
        times[repeat, i, 0] = seconds(particles[i])
        with (
            patch.object(Optimality, "fault", trusting),
            patch.object(solver.proofs, "fault", lambda *claim: None),
            patch.object(solver, "_require_finite", lambda *values: None),
            patch.object(solver, "_require_bounds", lambda *values: None),
        ):
            times[repeat, i, 1] = seconds(particles[i])
    checked, unchecked = 1e3 * times.min(axis=0).mean(axis=0)
    print(
        f"checked {checked:.1f} ms a particle, unchecked {unchecked:.1f}: {checked / unchecked:.3f}"
    )


if __name__ == "__main__":
    main()
