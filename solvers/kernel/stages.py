"""One objective of one condition: the simplex methods in turn, until an answer is proved."""

import numpy as np

from solvers.compiled import subroutine
from solvers.kernel.checks import demand, optimality_error, pricing_error, read_fluxes, separates
from solvers.kernel.dual import Goal, dual_simplex, flux_unit, holds, set_level
from solvers.kernel.inverse import copy, fill, invert, price, refine_column
from solvers.kernel.primal import move_to_bounds, primal_simplex
from solvers.kernel.tableau import (
    BLOCKED,
    INFEASIBLE,
    NO_ROW,
    OPTIMAL,
    OVER_BUDGET,
    UNPROVED,
    Tableau,
)
from solvers.optimality import TOLERANCE
from solvers.program import Floats
from solvers.units import BUDGET, NOISE, SLOWEST

COST_CAP = 1e7  # A capped cost is a lower bound, and exact as long as its column has no flux.
CLOSE = 1e-9  # Levels, and amounts of protein, that differ by this share are the same.
NEGLIGIBLE = 1e-7  # This share of a level may be given up to be rid of a melted enzyme.
STRICT = TOLERANCE / 10
ATTEMPTS = 6  # An answer that fails its check is worked out again this often.
MOST_ROUNDS = 400  # This bounds all the restarts of the dual method for one objective.

# What keeps an objective from going further.
OWN_BOUND, POOL, OTHER_BOUNDS = range(3)


@subroutine
def load_costs(t: Tableau, costs: Floats, scale: float, cap: float) -> None:
    for j in range(t.columns):
        scaled = costs[j] * scale
        t.cost[j] = cap if scaled > cap else scaled


@subroutine
def protein_of(t: Tableau, costs: Floats, cap: float, fluxes: Floats) -> tuple[float, float, float]:
    """The protein at the loaded costs, the part of that at capped ones, and the true protein."""
    loaded = capped = true = 0.0
    for j in t.basis:
        if j < t.columns and fluxes[j]:
            loaded += t.cost[j] * fluxes[j]
            capped += t.cost[j] * fluxes[j] * (t.cost[j] == cap)
            true += costs[j] * fluxes[j]
    return loaded, capped, true


@subroutine
def blocked_level(t: Tableau, goal: Goal, allowed: float, no_fluxes: Floats) -> float:
    """The level that the ray in `inverse_row` proves to be the highest, whatever the protein.

    It is infinite if the ray proves no such thing.
    """
    ray = t.inverse_row
    weight = goal.sign * ray[goal.row]
    if goal.row == NO_ROW or not weight > 0:
        return np.inf
    others, _ = demand(t, ray, goal.row)
    proved = pricing_error(t, ray, 0.0, weight, no_fluxes) <= allowed
    return -others / weight if proved else np.inf


@subroutine
def repair(t: Tableau, attempt: int) -> None:
    """Take rounding out of the inverse: at first only from the columns that give the vertex."""
    if attempt > 1:
        invert(t)
    for i in range(t.named):
        if not t.is_basic[t.columns + i]:
            refine_column(t, i)


@subroutine
def solve_stage(
    t: Tableau, costs: Floats, pool: float, wanted: Goal, fluxes: Floats
) -> tuple[int, int, float]:
    """Find the fluxes with least protein among those that take an objective furthest.

    The rows' bounds are loaded. Returns the verdict, what limits the objective, and the factor on
    the loaded costs. With OPTIMAL, the rows' activities are in `residual`.
    """
    row, sign, lowest, highest, _ = wanted
    # The scale suits the protein that is expected. Without a pool, that has to be searched for.
    least_expected = expected = min(pool, 1.0) or 1.0
    budgeted, cap = row != NO_ROW and pool < np.inf, COST_CAP
    limit, attempt, retreats, tolerance, stale = OWN_BOUND, 0, 0, NOISE, True
    most_steps = 1000 + 8 * len(t.basis)
    if row != NO_ROW:
        level = sign * t.value[t.columns + row] if holds(t, wanted) else lowest
        set_level(t, wanted, min(max(level, lowest), highest))
        # A ray holds for any costs and bounds, so the last one often gives the highest level.
        copy(t.ray, t.inverse_row)
        fill(fluxes, 0.0)
        furthest = blocked_level(t, wanted, STRICT, fluxes)
        if lowest < furthest < highest:
            highest, limit = max(furthest - CLOSE * abs(furthest), lowest), OTHER_BOUNDS
            copy(t.inverse_row, t.limiting)

    for _ in range(MOST_ROUNDS):
        scale = BUDGET / expected
        # Even an empty pool has room for rounding.
        goal = Goal(row, sign, lowest, highest, max(pool * scale, CLOSE))
        verdict, level, excess = UNPROVED, 0.0, 0.0
        if stale:
            load_costs(t, costs, scale, cap)
            price(t, min(attempt, 2))
            move_to_bounds(t)
        if not stale or primal_simplex(t, most_steps):
            tiers = 2 if attempt < 3 else 3
            verdict, level, excess = dual_simplex(t, goal, tolerance, tiers, most_steps)
        # The first attempts are held to a higher standard, since it costs little to do better.
        allowed, unit, stale = STRICT if attempt < 2 else TOLERANCE, flux_unit(t), False
        duals = t.reduced[t.columns :]
        fill(fluxes, 0.0)

        if verdict == BLOCKED:
            furthest = blocked_level(t, goal, allowed, fluxes)
            if furthest < lowest - CLOSE * max(abs(lowest), unit):
                return INFEASIBLE, limit, scale
            backed_off = max(furthest - CLOSE * abs(furthest), lowest)
            if furthest < np.inf and backed_off < level:
                highest, limit = backed_off, OTHER_BOUNDS
                copy(t.inverse_row, t.ray)
                copy(t.inverse_row, t.limiting)
                continue
            if tolerance < CLOSE and excess <= CLOSE * unit:
                tolerance = CLOSE
                continue
            if row != NO_ROW:
                set_level(t, goal, lowest)  # The ray has to rule out every level.
            if separates(t, t.inverse_row, unit):
                return INFEASIBLE, limit, scale

        elif verdict == OVER_BUDGET:
            # By weak duality, feasible duals give a lower bound on the protein.
            enough = demand(t, duals, NO_ROW)[0] >= goal.budget * (1 - allowed)
            if enough and pricing_error(t, duals, 1.0, 1.0, fluxes) <= allowed:
                return INFEASIBLE, limit, scale

        elif verdict == OPTIMAL:
            read_fluxes(t, unit, fluxes)
            protein, capped, true_protein = protein_of(t, costs, cap, fluxes)
            slope = sign * duals[row] if holds(t, goal) else 0.0
            gap, binds = goal.budget - protein, row != NO_ROW and level < highest
            worth = slope * max(abs(level), SLOWEST)  # the protein that stands for the whole level
            fits = row == NO_ROW or gap >= -allowed * max(goal.budget, 1.0)
            spent = not binds or gap <= allowed * max(goal.budget, 1.0, worth)
            proved = spent and optimality_error(t, unit, fluxes) <= allowed
            settled = expected == least_expected or protein > BUDGET * 1e-6
            if proved and fits and settled and not capped:
                return OPTIMAL, POOL if binds else limit, scale
            # On a very steep piece, a negligible step back is rid of the capped columns, or of
            # the protein that the rounding of the level has added.
            surplus = capped if capped or worth < 1e4 * goal.budget else -gap
            if proved and 0 < surplus < NEGLIGIBLE * worth and level > lowest and retreats < 4:
                back = max(2 * surplus / slope, CLOSE * abs(level))
                highest, limit = max(level - back, lowest), OTHER_BOUNDS
                copy(duals, t.limiting)
                retreats += 1
                continue
            if proved and capped and budgeted:
                cap, stale, retreats = cap * 1024, True, 0
                continue
            if proved and (capped or not settled):
                floor = expected * 32 if capped else least_expected
                expected, stale = max(floor, true_protein), True
                continue

        attempt, stale = attempt + 1, True
        if attempt == ATTEMPTS:
            break
        repair(t, attempt)
    return UNPROVED, limit, 1.0
