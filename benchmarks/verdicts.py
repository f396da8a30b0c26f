"""Failures and changed verdicts of the default path, over many yeast conditions.

Each particle is solved as a plain run solves it, then again with rows and columns shuffled.
A sample is also solved from cold starts, and with the pool as a row.
"""

import argparse
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import catalog
from catalog.study.particle_tables import read_particles
from etcmodel import Evaluator
from etcmodel.analysis.edges import Start, bisect_to_edge, on_edge
from etcmodel.analysis.formulations import FIRST_STEPS, NO_GROWTH
from etcmodel.evaluation.outcomes import Outcomes, Status
from etcmodel.study import Study
from solvers.program import Floats

CHANGES = {
    "shuffled": {"shuffle": 1},
    "cold": {"warm": False, "shuffle": 2},
    "as written": {"engine": "as-written"},
}


def particles_of(
    evaluator: Evaluator, fitted: Floats, runs: list[Path], count: int, seed: int
) -> dict[str, Floats]:
    prior, rng = evaluator.prior, np.random.default_rng(seed)
    # Fitted particles are spread a little, as a search's children are.
    near = [replace(prior, mean=mean, sd=0.05 * prior.sd) for mean in fitted]
    kinds = {
        "prior": prior.draw(rng, count),
        "wide": replace(prior, sd=2 * prior.sd).draw(rng, count),
        "fitted": np.vstack([fitted, *(near[i % len(near)].draw(rng, 1) for i in range(count))]),
    }
    for folder in runs:  # These are the children that a real search proposed.
        run = catalog.open_run(folder)
        kinds[folder.name] = run.take(rng.permutation(run.evaluated.index)[:count])
    starts = rng.permutation(np.vstack(list(kinds.values())))[: count // 8]
    edges = evaluator.map(bisect_to_edge, [Start(*pair) for pair in enumerate(starts)])
    return kinds | {"edge": np.array([edge for edge in edges if edge is not None])}


def differences(
    evaluator: Evaluator, particles: Floats, plain: Outcomes, other: Outcomes
) -> tuple[Counter[str], Floats, set[int]]:
    """Counts of changed verdicts, the gaps between predictions, and the particles at fault."""
    count, seen = len(other.r2), evaluator.observations
    first = ~seen.duplicated(["dataset", "temperature", "dilution"]).to_numpy()
    rows = [row for readout in evaluator.simulator.readouts for row in readout.protein_rows]
    growth = (seen["observable"] == "growth").to_numpy()
    gaps = np.abs(plain.predicted[:count] - other.predicted)
    changed = (plain.status[:count] != other.status) & first
    changed &= (plain.status[:count] != Status.FAILED) & (other.status != Status.FAILED)
    counts, faulty = Counter[str](), set()
    for i, row in np.argwhere(changed):
        trace = growth[row] and gaps[i, row] < NO_GROWTH
        excused = trace or on_edge(evaluator.simulator, particles[i])[rows.index(row)]
        counts["on the edge" if excused else "changed verdicts"] += 1
        faulty |= set() if excused else {int(i)}
    gaps[plain.status[:count] != other.status] = 0
    faulty |= set(np.flatnonzero((gaps > np.where(growth, NO_GROWTH, 2e-3)).any(axis=1)).tolist())
    return counts, np.nan_to_num(gaps), faulty


def measure(study: Study, fitted: Floats, options: argparse.Namespace) -> pd.DataFrame:
    growth = (study.observations["observable"] == "growth").to_numpy()
    conditions = sum(len(dataset.conditions) for dataset in study.datasets)
    shares = {"shuffled": 1, "cold": options.every, "as written": options.every}
    common = {"formulation": options.formulation, "processes": options.processes}
    table, suspects = [], []
    with Evaluator(study, **common) as evaluator:
        drawn = particles_of(evaluator, fitted, options.runs, options.count, options.seed)
        for kind, particles in drawn.items():
            plain = evaluator.run(particles)
            runs = {"plain": plain}
            for name, change in CHANGES.items():
                with Evaluator(study, **common, **change) as changed:
                    runs[name] = changed.run(particles[: len(particles) // shares[name]])
            for name, outcomes in runs.items():
                counts, gaps, faulty = differences(evaluator, particles, plain, outcomes)
                faulty |= {failure.particle for failure in outcomes.failures}
                suspects += [study.frame(particles[i]).assign(seen=name) for i in faulty]
                table.append(
                    {
                        "particles": kind,
                        "solved": name,
                        "conditions": len(outcomes.r2) * conditions,
                        "failures": len(outcomes.failures),
                        "recoveries": outcomes.counts[FIRST_STEPS[name == "as written"]],
                        "changed verdicts": counts["changed verdicts"],
                        "on the edge": counts["on the edge"],
                        "growth gap": gaps[:, growth].max(initial=0),
                        "flux gap": gaps[:, ~growth].max(initial=0),
                    }
                )
                print(*table[-1].values(), file=sys.stderr)
    if suspects and options.save:
        pd.concat(suspects, ignore_index=True).to_parquet(options.save)
    return pd.DataFrame(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fitted", type=Path, help="particles, such as a run's particles.parquet")
    parser.add_argument("runs", type=Path, nargs="*", help="runs whose children to solve too")
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--formulation", default="lexicographic")
    parser.add_argument("--count", type=int, default=1420, help="particles of each kind")
    parser.add_argument("--every", type=int, default=128, help="one in N gets the slow repeats")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--save", type=Path, help="a Parquet file for the particles at fault")
    options, start = parser.parse_args(), time.perf_counter()
    study = catalog.load_study(options.study)
    given = read_particles(options.fitted, study)
    scores = Evaluator(study).evaluate(given).scores
    table = measure(study, given[scores["r2"] >= scores["r2"].max() - 0.1].to_numpy(), options)
    print(table.to_string(index=False, float_format="{:.1e}".format))
    print(table.groupby("solved", sort=False).sum(numeric_only=True).iloc[:, :5].to_string())
    print(f"{time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
