"""The compiled call: a series of conditions, each solved from the vertex of the one before."""

import numpy as np
from numpy.typing import NDArray

from solvers.compiled import compiled, dot, subroutine
from solvers.kernel.dual import Goal
from solvers.kernel.inverse import copy, fill, invert
from solvers.kernel.sensitivity import level_response, vertex_response
from solvers.kernel.stages import CLOSE, POOL, solve_stage
from solvers.kernel.tableau import INFEASIBLE, NO_ROW, OPTIMAL, UNPROVED, Tableau, Vertex
from solvers.program import Floats
from solvers.units import LIMIT, MIN_GROWTH

CLEARLY = 1.001  # A quick bound on the protein has to pass the pool by this factor to count.
# A stage that spends the pool leaves the next no room for rounding, so that gets this share more.
EASE = 3e-8


@subroutine
def restore(t: Tableau, starts: Vertex, k: int) -> None:
    for i in range(len(t.basis)):
        copy(starts.inverse[k, i], t.inverse[i])
        t.basis[i], t.basic[i], t.ray[i] = starts.basis[k, i], starts.basic[k, i], starts.ray[k, i]
    for j in range(len(t.side)):
        t.is_basic[j], t.value[j] = starts.is_basic[k, j], starts.value[k, j]
        t.side[j], t.weight[j] = starts.side[k, j], starts.weight[k, j]


@subroutine
def screen(t: Tableau, costs: Floats, pool: float, lower: Floats, upper: Floats) -> int:
    """A verdict that needs no solve, or else OPTIMAL."""
    valid = pool >= 0
    for j in range(t.columns):
        valid &= (costs[j] >= 0) & (costs[j] < np.inf)
    for i in range(t.named):
        valid &= (lower[i] < np.inf) & (upper[i] > -np.inf)
    if not valid:
        return UNPROVED
    for i in range(t.named):
        if lower[i] > upper[i]:
            return INFEASIBLE
    # The columns that make biomass carry every step that has no way round. In a cell that is too
    # hot, the cheapest of them often costs more than the pool.
    start, variable, entry = t.by_row
    cheapest = np.inf
    for k in range(start[t.growth_row], start[t.growth_row + 1]):
        if entry[k] > 0:
            cheapest = min(cheapest, costs[variable[k]] / entry[k])
    return INFEASIBLE if lower[t.growth_row] * cheapest > CLEARLY * pool else OPTIMAL


@subroutine
def goal_of(t: Tableau, row: int, sign: float) -> Goal:
    """The range of levels that the row's loaded bounds allow."""
    lower, upper = t.lower[t.columns + row], t.upper[t.columns + row]
    lowest, highest = (lower, upper) if sign > 0 else (-upper, -lower)
    lowest = max(lowest, min(-LIMIT, highest))
    return Goal(row, sign, lowest, min(highest, max(LIMIT, lowest)), 0.0)


@subroutine
def hold(
    t: Tableau, row: int, objective: Floats, best: float, lower: Floats, upper: Floats
) -> None:
    """Bound a row near its best value, within the objective's tolerance, for the later stages."""
    sign, absolute, relative = objective[0], objective[1], max(objective[2], CLOSE)
    level = best - sign * (absolute + relative * abs(best))
    if row == t.growth_row and abs(level) < MIN_GROWTH:
        level = 0.0
    (t.lower if sign > 0 else t.upper)[t.columns + row] = min(max(level, lower[row]), upper[row])


@compiled("*.py", "../units.py", "../optimality.py", "../proofs.py")
def solve_conditions(
    t: Tableau,
    starts: Vertex,
    start_of: NDArray[np.int64],
    order: NDArray[np.int64],
    series: NDArray[np.int64],
    reinvert: bool,
    costs: Floats,
    pools: Floats,
    lower: Floats,
    upper: Floats,
    rows: NDArray[np.int64],
    objectives: Floats,
    sources: NDArray[np.int64],
) -> tuple[NDArray[np.int64], Floats, NDArray[np.int64], Floats]:
    """See `Kernel.solve`. Each objective has a row, and then a sign and two tolerances.

    Returns each condition's verdict and (fluxes, named rows, protein), and then the responses of
    those values, each with its (condition, source).
    """
    width = t.columns + t.named + 1
    verdicts, values = np.full(len(costs), INFEASIBLE), np.zeros((len(costs), width))
    fluxes, levels = np.empty(t.columns), np.empty((len(rows), t.named + 1))
    causes, responses = np.empty((len(costs) * len(sources), 2), np.int64), np.empty((0, width))
    count, last = 0, -1
    for c in order:
        pool = pools[c]
        budget = np.inf if rows[0] == NO_ROW else pool
        verdicts[c] = screen(t, costs[c], budget, lower[c], upper[c])
        if verdicts[c] != OPTIMAL:
            continue
        if last < 0 or series[last] != series[c] or start_of[last] != start_of[c]:
            restore(t, starts, start_of[c])
        copy(lower[c], t.lower[t.columns :])
        copy(upper[c], t.upper[t.columns :])
        first_response = count
        if len(responses) < count + len(sources):
            earlier, responses = responses, np.empty((2 * (count + len(sources)), width))
            for k in range(count):
                copy(earlier[k], responses[k])

        for stage in range(len(rows)):
            row, sign = rows[stage], objectives[stage, 0]
            verdict, limit, scale = solve_stage(t, costs[c], pool, goal_of(t, row, sign), fluxes)
            if verdict != OPTIMAL:
                # The last stage's state is still one, so a later stage cannot lose feasibility.
                verdicts[c], count = verdict if stage == 0 else UNPROVED, first_response
                fill(values[c], 0.0)
                break
            copy(fluxes, values[c])
            copy(t.residual[: t.named], values[c, t.columns :])
            values[c, -1], count = dot(costs[c], fluxes), first_response
            level_response(t, rows, stage, limit, scale, levels)
            for source in sources:
                causes[count, 0], causes[count, 1] = c, source
                count += vertex_response(
                    t, rows[: stage + 1], levels, source, scale, responses[count]
                )
            if row != NO_ROW:
                hold(t, row, objectives[stage], values[c, t.columns + row], lower[c], upper[c])
            if limit == POOL and objectives[stage, 2] < EASE:
                pool *= 1 + EASE
        last = -1 if verdicts[c] == UNPROVED else c
    if reinvert:
        invert(t)
    return verdicts, values, causes[:count], responses[:count]
