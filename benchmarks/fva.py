"""Flux variability analysis beside COBRApy's on the whole yeast model: values and CPU time.

COBRApy gets its model built and solved once before its clock starts. Ours is timed through
`flux_variability`, from the particle to the table, with the reduction in the cache.
"""

import argparse
import time
from dataclasses import replace

import cobra
import numpy as np

import catalog
from benchmarks.cobra_fva import cobra_fva, gaps, to_cobra
from etcmodel.analysis.fva import FRACTION, flux_variability
from etcmodel.evaluation.executors import one_thread

BLOCK = 50  # neighbouring reactions, whose solves start well from each other's bases


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def fastest_solver(study):
    """Gurobi is left out, as its free licence is too small, and SciPy as it is far slower."""
    dataset, seconds = study.datasets[0], {}
    for solver in {"glpk", "hybrid", "cplex"} & set(cobra.util.solver.solvers):
        model = to_cobra(study, dataset, study.prior.mean, dataset.conditions[3], solver)
        model.slim_optimize()
        seconds[solver] = timed(cobra_fva, model, columns(study)[:2], FRACTION)[1]
    print("COBRApy, two reactions:", ", ".join(f"{k} {v:.2f} s" for k, v in seconds.items()))
    return min(seconds, key=seconds.get)


def columns(study):
    return [next(iter(flux)) for flux in study.panel.values()]


def theirs(study, particle, rows, reactions, solver):
    """COBRApy's time, and the largest gap from `rows` at its default tolerance and at 1e-9."""
    seconds, loose, tight = 0.0, 0.0, 0.0
    for (name, celsius), ours in rows.groupby(["dataset", "temperature"]):
        dataset = study.dataset(name)
        condition = next(c for c in dataset.conditions if c.celsius == celsius)
        model = to_cobra(study, dataset, particle.to_numpy(), condition, solver)
        model.slim_optimize()
        found, spent = timed(cobra_fva, model, reactions, FRACTION)
        apart = gaps(ours, found)
        seconds, loose = seconds + spent, max(loose, apart.max())
        if len(again := np.flatnonzero(apart > 1e-5)):  # its error, if a tighter solve removes it
            model.tolerance, model.solver.configuration.timeout = 1e-9, 5
            found = cobra_fva(model, [reactions[k] for k in again], FRACTION)
            apart[again] = gaps(ours.iloc[again], found)
        tight = max(tight, apart.max())
    return seconds, f"largest difference {tight:.1e} ({loose:.1e} at COBRApy's default tolerance)"


def panel(study, particles, solver):
    """Ours runs on as many particles as a report has, and COBRApy on the first."""
    flux_variability(study, particles[:1])
    rows, ours = timed(flux_variability, study, particles)
    rows = rows.dropna(subset="minimum")
    first = rows[rows["particle"] == 0]
    seconds, agreement = theirs(study, particles.loc[0], first, columns(study), solver)
    ours, seconds = (t * len(study.panel) / len(r) for t, r in ((ours, rows), (seconds, first)))
    print(
        f"panel, for each condition: ours {ours * 1000:.1f} ms, COBRApy {seconds * 1000:.0f} ms, "
        f"ratio {seconds / ours:.1f}, {agreement}"
    )


def everything(study, particles, solver, name, sample, rng):
    dataset = study.dataset(name)
    study = replace(study, datasets=(dataset.asking(dataset.conditions[3:4], ["growth"]),))
    flux_variability(study, particles, dataset.network.reactions[:101])  # fills the cache
    rows, ours = timed(flux_variability, study, particles, ["all"])
    blocks = np.array_split(rows.index, len(rows) // BLOCK)
    chosen = np.sort(rng.permutation(len(blocks))[: -(-sample // BLOCK) or None])
    rows = rows.loc[np.concatenate([blocks[k] for k in chosen])]
    seconds, agreement = theirs(study, particles.loc[0], rows, list(rows["reaction"]), solver)
    total = len(dataset.network.reactions)
    seconds *= total / len(rows)
    print(
        f"all {total:,} reactions, {name} at {dataset.conditions[3].celsius:g} °C: ours "
        f"{ours:.1f} s, COBRApy {seconds:.0f} s (timed on {len(rows):,}), ratio "
        f"{seconds / ours:.1f}, {agreement}, "
        f"{(rows['status'] == 'unbounded').sum():,} unbounded"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=20, help="for the panel")
    parser.add_argument("--sample", type=int, default=0, help="reactions for COBRApy; 0 is all")
    parser.add_argument("--datasets", default="aerobic", help="for all reactions, as a,b")
    options = parser.parse_args()
    study, rng = catalog.load_study("yeast"), np.random.default_rng(0)
    near = study.prior.mean + 0.2 * (study.prior.draw(rng, options.particles) - study.prior.mean)
    particles = study.frame(near)
    cobra.Configuration().solver = "glpk"
    with one_thread():
        solver = fastest_solver(study)

        panel(study, particles, solver)
        for name in filter(None, options.datasets.split(",")):
            everything(study, particles[:1], solver, name, options.sample, rng)


if __name__ == "__main__":
    main()
