"""The drop in growth from its optimum, split into unfolding, catalytic rate and maintenance."""

from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd

from etcmodel.analysis.cultures import batch_culture, growth_rates
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.simulator import Simulator
from etcmodel.study import Condition
from solvers.program import Floats

CAUSES = ("unfolding", "rate", "maintenance")


def drop_causes(
    ensemble: Ensemble, dataset: str, celsius: Floats, optimum: float, medium: str = ""
) -> pd.DataFrame:
    """A row for each temperature and cause, and one for their total, in 1/h.

    Each cause is moved from its state at `optimum` to its state at the temperature. Its part is
    the growth lost by that, averaged over the six orders of moving them (its Shapley value), so
    the parts sum to the total in every member, and so do their means. A part is negative where
    the cause eases. `alone` is the median growth with only that cause moved.
    """
    ensemble.study.dataset(dataset)
    celsius = np.asarray(celsius, float)
    corners = np.array(ensemble.map(partial(_corners, dataset, medium, celsius, optimum)))
    tables = []
    for k, temperature in enumerate(celsius):
        solved = ~np.isnan(corners[:, k]).any(axis=(1, 2, 3))
        growth = corners[solved, k] if solved.any() else np.full((1, 2, 2, 2), np.nan)
        parts = np.column_stack((_shapley(growth), growth[:, 0, 0, 0] - growth[:, 1, 1, 1]))
        alone = growth[:, [1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]]
        columns = {
            "dataset": dataset,
            "medium": medium,
            "optimum": optimum,
            "temperature": temperature,
            "cause": [*CAUSES, "total"],
            "mean": parts.mean(axis=0),
            **interval(parts),
            "alone": np.median(alone, axis=0),
            "members": solved.sum(),
            "failed": (~solved).sum(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _shapley(growth: Floats) -> Floats:
    """Shapley values as (member, cause). In `growth`, index 1 means that a cause has moved."""
    orders, by_corner = list(permutations(range(len(CAUSES)))), np.moveaxis(growth, 0, -1)
    parts = np.zeros((len(growth), len(CAUSES)))
    for order in orders:
        moved = [0] * len(CAUSES)
        for cause in order:
            before = by_corner[tuple(moved)]
            moved[cause] = 1
            parts[:, cause] += before - by_corner[tuple(moved)]
    return parts / len(orders)


def _corners(
    dataset: str,
    medium: str,
    celsius: Floats,
    optimum: float,
    simulator: Simulator,
    particle: Floats,
) -> Floats:
    """One particle's growth as (temperature, 2, 2, 2): with each cause at the optimum or moved."""
    culture, every = batch_culture(simulator, dataset), np.append(optimum, celsius)
    traits = simulator.study.space.traits(particle, every, dataset)
    log_burdens, pool, maintenance = traits.demands(culture.dataset)
    unfolding = -traits.curves.log_native(every)
    # Where maintenance is the same as at the optimum, moving it needs no solve.
    differs = np.zeros(len(every), bool) if maintenance is None else maintenance != maintenance[0]
    corners = [
        (k * unfolds, k * slows, k * costs * differs[k])
        for k in range(1, len(every))
        for unfolds, slows, costs in product((0, 1), repeat=len(CAUSES))
    ]
    distinct = list(dict.fromkeys(corners))
    unfolded, slowed, maintained = np.transpose(distinct)
    results = culture.simulate(
        [Condition(every[max(corner)], 0.0, medium) for corner in distinct],
        (log_burdens - unfolding)[slowed] + unfolding[unfolded],
        pool,
        None if maintenance is None else maintenance[maintained],
    )
    growth = dict(zip(distinct, growth_rates(results), strict=True))
    return np.reshape([growth[corner] for corner in corners], (len(celsius), 2, 2, 2))
