"""The kernel against SciPy's solver with the pool as a row, on seeded random programs."""

import numpy as np
import pytest
import scipy.sparse as sp
from pytest import approx
from scipy.optimize import linprog

from solvers.kernel import INFEASIBLE, OPTIMAL, UNPROVED, Kernel, RowObjective, Vertex

KINDS = ["plain", "degenerate", "badly scaled", "capped", "infeasible"]
NAMED, CONDITIONS, POOL = 6, 6, 1.0
FASTEST = [RowObjective(0, 1.0)]
TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def program(kind, seed):
    """A matrix with a known steady state, and each condition's costs and bounds around that."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    rows, columns = rng.integers(3, 25), rng.integers(30, 70)
    matrix = rng.integers(-2, 3, (NAMED + rows, columns)) * (
        rng.random((NAMED + rows, columns)) < 0.2
    )
    matrix, flux = matrix.astype(float), rng.integers(0, 3, columns) / 4
    costs = np.exp(rng.normal(-3, 1, (CONDITIONS, columns))) * (rng.random(columns) < 0.8)
    if kind == "degenerate":  # Costs tie, columns and balances repeat, and most fluxes are zero.
        costs, flux = np.round(costs * 8) / 8, flux * (rng.random(columns) < 0.3)
        matrix[:, -5:] = matrix[:, -10:-5]
        matrix[-1] = matrix[-2]
    else:
        matrix *= rng.uniform(0.5, 1.5, matrix.shape)
    # The first column is growth, and takes up whatever the others leave unbalanced.
    flux[0], matrix[0], costs[:, 0] = 1.0, np.arange(columns) == 0, 0.125
    matrix[NAMED:, 0] -= matrix[NAMED:] @ flux
    if kind == "capped":
        matrix[2:NAMED] = np.abs(matrix[2:NAMED])
    shape, activity = (CONDITIONS, NAMED), matrix[:NAMED] @ flux
    widths = [0.0, 0.25, 1.0, np.inf, np.inf]
    lower, upper = (0.25 * activity + s * rng.choice(widths, shape) for s in (-1, 1))
    if kind == "capped":
        lower[:, 2:], upper[:, 2:] = -np.inf, activity[2:] * rng.uniform(0, 1, (CONDITIONS, 4))
    if kind == "infeasible":
        shift = rng.normal(0, 10, shape)
        lower, upper = lower + shift, upper + shift
    lower[:, 0], upper[:, 0] = 0.01, np.inf
    return matrix, costs, lower, upper


def solve(kind, seed, matrix, costs, lower, upper, objectives, pool=POOL, **options):
    """In other units if the kind is badly scaled, which changes no row and no protein."""
    if kind == "badly scaled":
        rng = np.random.default_rng(seed)
        rows = np.append(np.ones(NAMED), 10 ** rng.uniform(-3, 0, len(matrix) - NAMED))
        columns = 10 ** rng.uniform(-3, 2, matrix.shape[1])
        matrix, costs = rows[:, None] * matrix * columns, costs * columns
    kernel = Kernel(sp.csc_array(matrix), NAMED, 0)
    return kernel.solve(costs, pool, lower, upper, objectives, **options)


def minimum(objective, matrix, cost, lower, upper, pool=POOL):
    """None if there is no state."""
    rows = np.vstack((matrix[:NAMED], -matrix[:NAMED], cost))
    sides = np.concatenate((upper, -lower, [pool]))
    balances, finite = matrix[NAMED:], np.isfinite(sides)
    zeros = np.zeros(len(balances))
    found = linprog(objective, rows[finite], sides[finite], balances, zeros, options=TIGHT)
    assert found.status in (0, 2), found.message
    return found.fun if found.success else None


@pytest.mark.parametrize("kind", KINDS)
def test_ordered_objectives_end_where_a_pool_row_would(kind):
    objectives, verdicts = [RowObjective(0, 1.0, relative=0.1), RowObjective(1, -1.0)], []
    for seed in range(25):
        matrix, costs, lower, upper = program(kind, seed)
        lower[:, 1] = np.minimum(np.maximum(lower[:, 1], -50), upper[:, 1])
        first, both = (
            solve(kind, seed, matrix, costs, lower, upper, objectives[:k]) for k in (1, 2)
        )
        verdicts += first.verdicts.tolist()
        for c, condition in enumerate(zip(costs, lower, upper, strict=True)):
            growth = minimum(-matrix[0], matrix, *condition)
            assert first.verdicts[c] == both.verdicts[c] == (OPTIMAL if growth else INFEASIBLE)
            if growth:
                assert first.values[c, -NAMED - 1] == approx(-growth, rel=1e-6)
                lower[c, 0] = max(-0.9 * growth, lower[c, 0])
                least = minimum(matrix[1], matrix, *condition)
                assert both.values[c, -NAMED] == approx(least, rel=1e-6, abs=1e-6)
                assert both.values[c, -1] <= POOL * (1 + 1e-7)
    assert verdicts.count(INFEASIBLE if kind == "infeasible" else OPTIMAL) > len(verdicts) / 3


@pytest.mark.parametrize("kind", KINDS)
def test_least_protein_is_found_however_far_it_is_from_the_pool(kind):
    for seed in range(25):
        matrix, costs, lower, upper = program(kind, seed)
        factor = 10.0 ** (40 * (seed % 3))
        found = solve(kind, seed, matrix, costs * factor, lower, upper, [])
        for c, condition in enumerate(zip(costs, lower, upper, strict=True)):
            least = minimum(costs[c], matrix, *condition, np.inf)
            assert found.verdicts[c] == (INFEASIBLE if least is None else OPTIMAL)
            assert found.values[c, -1] / factor == approx(least or 0, rel=1e-6)


@pytest.mark.parametrize("cost", [1e9, 1e14, 1e200])
def test_a_column_that_no_pool_could_pay_for_is_as_good_as_closed(cost):
    for seed in range(25):
        matrix, costs, lower, upper = program("plain", seed)
        melted = np.random.default_rng(seed).random(costs.shape) < 0.15
        found = solve("plain", seed, matrix, np.where(melted, cost, costs), lower, upper, FASTEST)
        for c, kept in enumerate(~melted):
            growth = minimum(-matrix[0, kept], matrix[:, kept], costs[c, kept], lower[c], upper[c])
            assert found.verdicts[c] == (OPTIMAL if growth else INFEASIBLE)
            assert found.values[c, -NAMED - 1] == approx(-(growth or 0), rel=1e-5)


@pytest.mark.parametrize("objectives", [[], FASTEST, [*FASTEST, RowObjective(1, -1.0)]], ids=len)
def test_responses_are_the_finite_differences(objectives):
    step, compared = 1e-6, 0
    for seed in range(10):
        matrix, costs, lower, upper = program("plain", seed)
        # At a degenerate vertex the differences would depend on their direction.
        jitter = np.random.default_rng(seed).normal(0, 0.02, lower.shape) * (np.arange(NAMED) > 0)
        costs, lower, upper = costs + 1e-3, lower + jitter, upper + jitter
        upper[:, 0] = 2.0
        sources = range(NAMED + 1)
        found = solve("plain", seed, matrix, costs, lower, upper, objectives, sources=sources)
        responses = np.zeros((CONDITIONS, NAMED + 1, found.values.shape[1]))
        responses[*found.causes.T] = found.responses
        for source, shift in enumerate(np.eye(NAMED + 1) * step):
            sides = (lower + shift[:-1], upper + shift[:-1])
            moved = solve("plain", seed, matrix, costs, *sides, objectives, POOL + shift[-1])
            differences = (moved.values - found.values) / step
            assert responses[:, source] == approx(differences, rel=1e-3, abs=1e-3)
        compared += np.count_nonzero(responses)
    assert compared > 1000


def test_answers_depend_on_the_arguments_alone():
    matrix, costs, lower, upper = program("plain", 1)
    kernel = Kernel(sp.csc_array(matrix), NAMED, 0)
    first = kernel.solve(costs, POOL, lower, upper, FASTEST)
    kernel.solve(costs[::-1] * 1e9, POOL, lower, upper, [])
    assert np.array_equal(kernel.solve(costs, POOL, lower, upper, FASTEST).values, first.values)


@pytest.mark.parametrize("damage", [1e-6, 1e-2, 1.0, np.nan])
def test_a_damaged_inverse_gives_the_right_answer_or_none(damage):
    for seed in range(20):
        matrix, costs, lower, upper = program("capped" if seed % 2 else "infeasible", seed)
        kernel = Kernel(sp.csc_array(matrix), NAMED, 0)
        right = kernel.solve(costs, POOL, lower, upper, FASTEST)
        start = Vertex.stacked([kernel.vertex()])
        start.inverse[:] += np.random.default_rng(seed).normal(size=start.inverse.shape) * damage
        starts = (start, np.zeros(CONDITIONS, int))
        found = kernel.solve(
            costs, POOL, lower, upper, FASTEST, starts=starts, series=np.arange(CONDITIONS)
        )
        proved = found.verdicts != UNPROVED
        assert proved.all() or not damage < 1e-3
        assert np.array_equal(found.verdicts[proved], right.verdicts[proved])
        growth = (answers.values[proved, -NAMED - 1] for answers in (found, right))
        assert next(growth) == approx(next(growth), rel=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0])
def test_a_cost_that_is_no_amount_of_protein_proves_nothing(bad):
    matrix, costs, lower, upper = program("plain", 1)
    costs[2, 5] = bad
    verdicts = solve("plain", 1, matrix, costs, lower, upper, FASTEST).verdicts
    assert np.flatnonzero(verdicts == UNPROVED).tolist() == [2]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_row_that_is_zero_but_for_rounding_reaches_zero(kind):
    verdicts = []
    for seed in range(50):
        matrix, costs, lower, upper = program(kind, seed)
        matrix[1] = np.random.default_rng(seed).normal(size=len(matrix) - NAMED) @ matrix[NAMED:]
        lower[:, :2], upper[:, 1] = (0.2, -1.0), np.inf
        feasible = solve(kind, seed, matrix, costs, lower, upper, []).verdicts == OPTIMAL
        lower[:, 1] = 0.0
        found = solve(kind, seed, matrix, costs, lower, upper, [RowObjective(1, 1.0)], 1e3)
        verdicts += found.verdicts[feasible].tolist()
    assert len(verdicts) > 50 and INFEASIBLE not in verdicts


@pytest.mark.parametrize("kind", KINDS[:3])
def test_an_empty_pool_allows_the_states_that_need_no_protein(kind):
    verdicts = []
    for seed in range(150):
        matrix, costs, lower, upper = program(kind, seed)
        costs *= np.random.default_rng(seed).random(costs.shape) < 0.3
        costs[:, 0], lower[:, 0], upper[:, 0] = 0.0, 0.0, 5.0
        least = solve(kind, seed, matrix, costs, lower, upper, [])
        free = (least.verdicts == OPTIMAL) & (least.values[:, -1] == 0)
        found = solve(kind, seed, matrix, costs, lower, upper, FASTEST, 0.0)
        verdicts += found.verdicts[free].tolist()
    assert len(verdicts) > 50 and INFEASIBLE not in verdicts


@pytest.mark.parametrize("options", [{"sources": [NAMED + 1]}, {"order": np.zeros(9, int)}])
def test_an_index_outside_the_program_is_refused(options):
    with pytest.raises(ValueError, match="is not the program's"):
        solve("plain", 1, *program("plain", 1), FASTEST, **options)
