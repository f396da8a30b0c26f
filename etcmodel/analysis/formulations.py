"""The same particles under each formulation, solver and engine, to see which are stable."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.analysis.edges import Start, bisect_to_edge, on_edge
from etcmodel.evaluation.engines import uses_kernel
from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.evaluation.settings import ENGINES, Settings
from etcmodel.evaluation.simulator import Simulator
from etcmodel.particles import particle_array
from etcmodel.status import Status
from etcmodel.study import Study
from solvers.backends import obstacle, require_backend
from solvers.errors import EtcflowError
from solvers.formulations import FORMULATIONS
from solvers.program import Floats

# Each condition is solved as it stands, and again with changes that should not affect the answer.
REPEATS: tuple[dict[str, Any], ...] = ({}, {"shuffle": 1, "solver_seed": 1, "warm": False})
NO_GROWTH = 1e-5  # 1/h; in a batch culture, a rate below this agrees with "no growth"
LARGE = 1000  # reactions; above this the full-size engine counts as slow
SLOW_SHARE = 16  # slow combinations get one particle in this many, unless they are alone
JOB, SLOW_JOB = 32, 4  # particles
FIRST_STEPS = ("recovery_highs", "recovery_cold", "recovery_stages")  # A recovery begins with one.

Solved = tuple[Outcomes, float]  # of one particle, with the seconds that it took


@dataclass(frozen=True, eq=False)
class Job:
    """Particles to solve under some settings, with recovery off and with it on."""

    settings: Settings
    particles: Floats

    def __repr__(self) -> str:
        return f"{len(self.particles)} particles under {self.settings}"


def compared_part(study: Study) -> Study:
    """The chemostats, which are all that a formulation changes, if there are any."""
    chemostats = [dataset.name for dataset in study.datasets if dataset.kind == "chemostat"]
    return study.select(chemostats) if chemostats else study


def choose(study: Study, given: pd.DataFrame | None, count: int, seed: int) -> Floats:
    """Draws from the prior, or at most `count` of the given particles."""
    rng = np.random.default_rng(seed)
    if given is None:
        return study.prior.draw(rng, count)
    return particle_array(given, study.space)[np.sort(rng.permutation(len(given))[:count])]


def with_edges(evaluator: Evaluator, particles: Floats) -> Floats:
    """The particles, each preceded by a copy that is bisected onto the edge of growth."""
    edges = evaluator.map(bisect_to_edge, [Start(*pair) for pair in enumerate(particles)])
    pairs = zip(edges, particles, strict=True)
    return np.array([particle for pair in pairs for particle in pair if particle is not None])


def combinations(
    study: Study,
    formulations: Sequence[str] = (),
    solvers: Sequence[str] = (),
    engines: Sequence[str] = (),
    slack: float = 0.0,
) -> tuple[list[Settings], list[str]]:
    """The settings to compare with the default, and the reasons why others cannot run.

    An empty list of formulations, solvers or engines stands for all of them.
    """
    chemostat = any(dataset.kind == "chemostat" for dataset in study.datasets)
    if not chemostat:
        formulations = [Settings.formulation]
    for solver in solvers:
        require_backend(solver)
    pyomo = "pyomo:cbc" if obstacle("pyomo:glpk") and not obstacle("pyomo:cbc") else "pyomo:glpk"
    pairs = dict.fromkeys(product(engines or ENGINES, solvers or ("highs", "gurobi", pyomo)))
    found, refused = [], dict[str, str]()
    for engine, solver in pairs:
        try:
            Simulator(study, Settings(solver=solver, engine=engine))
        except EtcflowError as error:
            refused.setdefault(str(error), f"{solver} on the {engine} engine: {error}")
            continue
        for formulation in dict.fromkeys(formulations or FORMULATIONS):
            settings = Settings(formulation, solver, engine, slack)
            # Where the kernel does not answer, these two engines are one and the same.
            twin = engine == "as-written" and ("reduced", solver) in pairs
            if not twin or uses_kernel(replace(settings, engine="reduced"), chemostat):
                found += [replace(settings, recovery=False), settings]
    if not found:
        raise EtcflowError("nothing to compare. " + "; ".join(refused.values()))
    others = [settings for settings in found if replace(settings, slack=0.0) != Settings()]
    return others, list(refused.values())


def compare(evaluator: Evaluator, particles: Floats, others: Sequence[Settings]) -> pd.DataFrame:
    """A row for the evaluator's own settings, the reference, then one for each of the others."""
    study, rows = evaluator.study, [evaluator.settings, *others]
    large = max(len(dataset.network.reactions) for dataset in study.datasets) > LARGE
    mixed = len({(settings.engine, settings.solver) for settings in others}) > 1
    jobs: dict[tuple[Settings, int, int], Job] = {}
    for settings, (repeat, change) in product(rows, enumerate(REPEATS)):
        plain = replace(settings, recovery=False)
        slow = settings.solver.startswith("pyomo") or (large and settings.engine == "reframed")
        taken = particles[: max(2, len(particles) // SLOW_SHARE)] if slow and mixed else particles
        size = SLOW_JOB if slow else JOB
        for start in range(0, len(taken), size):
            jobs[plain, repeat, start] = Job(replace(plain, **change), taken[start : start + size])
    done = defaultdict[tuple[Settings, int], list[Solved]](list)
    for (plain, repeat, _), both in zip(
        jobs, evaluator.map(_run, list(jobs.values())), strict=True
    ):
        for recovery, solved in zip((False, True), both, strict=True):
            done[replace(plain, recovery=recovery), repeat] += solved
    edge = np.array(evaluator.map(on_edge, list(particles)))
    table, reference = [], None
    for settings in rows:
        parts = [done[settings, repeat] for repeat in range(len(REPEATS))]
        repeats = [Outcomes.concatenate([outcomes for outcomes, _ in part]) for part in parts]
        reference = reference or repeats[0]
        named = {name: getattr(settings, name) for name in ("formulation", "solver", "engine")}
        flags = {
            "recovery": settings.recovery,
            "default": settings == Settings(),
            "selectable": settings.recovery,
        }
        seconds = sum(seconds for part in parts for _, seconds in part)
        measured = _measure(evaluator.simulator, repeats, reference, edge)
        table.append(named | flags | measured | {"seconds": seconds})
    return pd.DataFrame(table)


def _run(default: Simulator, job: Job) -> tuple[list[Solved], list[Solved]]:
    """Solves without recovery, and then with it for the particles on which a solve failed."""

    @cache
    def simulator(recovery: bool) -> Simulator:
        made = Simulator(default.study, replace(job.settings, recovery=recovery))
        for culture in made.cultures:  # Opening the solver is not part of the time.
            next(culture.problems(np.zeros((1, len(default.study.enzymes))), 1.0))
        return made

    def solve(particle: Floats, recovery: bool) -> Solved:
        run, start = simulator(recovery).run, time.perf_counter()
        outcomes = run(particle[None])
        failures = tuple(replace(failure, program=None) for failure in outcomes.failures)
        return replace(outcomes, failures=failures), time.perf_counter() - start

    plain = [solve(particle, False) for particle in job.particles]
    pairs = zip(job.particles, plain, strict=True)
    return plain, [solve(p, True) if solved[0].failures else solved for p, solved in pairs]


def _measure(
    simulator: Simulator, repeats: Sequence[Outcomes], reference: Outcomes, edge: np.ndarray
) -> dict[str, object]:
    """Counts the failures and changed verdicts, and finds the largest differences in flux."""
    # Arrays are (repeat, particle, observation or condition), with the reference as a last repeat.
    count = len(repeats[0].r2)
    status = np.array([outcomes.status[:count] for outcomes in (*repeats, reference)])
    predicted = np.array([outcomes.predicted[:count] for outcomes in (*repeats, reference)])
    places = [
        (culture.chemostat, readout.rows_of(k))
        for culture, readout in zip(simulator.cultures, simulator.readouts, strict=True)
        for k in range(len(culture.dataset.conditions))
    ]
    verdict = status[..., [rows[0] for _, rows in places]]
    growth = (simulator.study.observations["observable"] == "growth").to_numpy()
    unsure = edge[:count].copy()
    for k, (chemostat, rows) in enumerate(places):
        if not chemostat and growth[rows].any():
            unsure[:, k] |= ~(predicted[..., rows[growth[rows]]] >= NO_GROWTH).any(axis=(0, 2))
    yes, failed = verdict == Status.OPTIMAL, verdict == Status.FAILED
    no = ~yes & ~failed
    flips = yes[:-1].any(axis=0) & no[:-1].any(axis=0)
    opposed = (yes[:-1].any(axis=0) & no[-1]) | (no[:-1].any(axis=0) & yes[-1])
    fluxes = np.where(
        np.isin(status[:-1], (Status.OPTIMAL, Status.SHORTFALL)), predicted[:-1], np.nan
    )
    met = np.where(status == Status.OPTIMAL, predicted, np.nan)
    reasons = pd.Series([failure.reason for outcomes in repeats for failure in outcomes.failures])
    return {
        "particles": count,
        "solves": verdict[:-1].size,
        "failures": int(failed[:-1].sum()),
        "verdict_flips": int((flips & ~unsure).sum()),
        "edge_conditions": int(edge[:count].sum()),
        "edge_flips": int((flips & unsure).sum()),
        "verdicts_unlike_default": int((opposed & ~unsure).sum()),
        "max_flux_spread": _largest(np.fmax.reduce(fluxes) - np.fmin.reduce(fluxes)),
        "max_flux_gap_to_default": _largest(np.abs(met[:-1] - met[-1])),
        "recoveries": sum(outcomes.counts[step] for outcomes in repeats for step in FIRST_STEPS),
        "commonest_failure": reasons.mode()[0] if len(reasons) else "",
    }


def _largest(values: Floats) -> float:
    return float(np.fmax.reduce(values, axis=None, initial=0.0))
