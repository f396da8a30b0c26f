"""Each formulation, solver and engine against known predictions, and the time outside HiGHS.

The predictions are a table of particle, dataset, temperature, observable and predicted.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import highspy
import pandas as pd

import catalog
from catalog.study.particle_tables import read_particles
from etcmodel import Evaluator
from etcmodel.evaluation.settings import ENGINES
from etcmodel.study import Study
from solvers.backends import USUAL
from solvers.errors import EtcflowError
from solvers.formulations import FORMULATIONS

KEY = ["particle", "dataset", "temperature", "observable"]


def measure(study: Study, particles: pd.DataFrame, known: pd.DataFrame, **settings: object) -> dict:
    evaluator, run, inside = Evaluator(study, **settings), highspy.Highs.run, []
    for culture in evaluator.simulator.cultures:  # building the model is done once in a run
        next(culture.problems(culture.log_burdens(study.prior.mean, culture.dataset.conditions), 1))

    def timed(highs: highspy.Highs) -> highspy.HighsStatus:
        start = time.process_time()
        status = run(highs)
        inside.append(time.process_time() - start)
        return status

    start = time.process_time()
    with patch.object(highspy.Highs, "run", timed):
        result = evaluator.evaluate(particles)
    seconds = time.process_time() - start
    both = result.predictions.merge(known, on=KEY, suffixes=("", "_known"))
    # A shortfall is soft-target's washout, for which the known prediction is zero.
    gap = (
        both["predicted"].where(both["status"] != "shortfall", 0) - both["predicted_known"]
    ).abs()
    growth, counts = both["observable"] == "growth", result.outcomes.counts
    timing = {"s a particle": seconds / len(particles), "outside": 1 - sum(inside) / seconds}
    return {
        "particles": len(particles),
        "failures": counts["status_failed"],
        "recoveries": counts["recovery_highs"] + counts["recovery_cold"],
        "growth gap": gap[growth].max(),
        "flux gap": gap[~growth].max(),
        **(timing if settings["solver"] == "highs" else {}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("particles", type=Path)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--solvers", nargs="+", default=USUAL)
    parser.add_argument("--engines", nargs="+", default=ENGINES)
    parser.add_argument("--every", type=int, default=6, help="slow ones get one particle in N")
    options = parser.parse_args()
    study = catalog.load_study(options.study)
    chemostats = study.select(d.name for d in study.datasets if d.kind == "chemostat")
    particles, known = read_particles(options.particles, study), pd.read_csv(options.predictions)
    for engine in options.engines:
        for solver in options.solvers:
            slow = engine == "reframed" or solver.startswith("pyomo")
            taken = particles.iloc[:: options.every if slow else 1]
            for formulation in FORMULATIONS:
                # Batch cultures are the same under every formulation, so one of them solves those.
                part = study if formulation == "lexicographic" else chemostats
                settings = {"formulation": formulation, "solver": solver, "engine": engine}
                try:
                    row = measure(part, taken, known, **settings)
                except EtcflowError as error:
                    print(solver, engine, "cannot run:", error)
                    break
                figures = (f"{name} {value:.3g}" for name, value in row.items())
                print(*settings.values(), *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
