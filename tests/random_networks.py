"""Seeded random networks, and their optimum by a linear program that shares no code with ours."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog

from etcmodel.evaluation.culture import Culture
from etcmodel.network.columns import to_matrix
from etcmodel.network.network import Enzyme, Network
from etcmodel.parameters.saturation import SaturationBlock
from etcmodel.parameters.space import ParameterSpace
from etcmodel.parameters.thermal import ThermalBlock, thermal_prior
from etcmodel.study import Condition, Dataset, Study
from etcmodel.thermal import Unfolding


def random_network(seed, limits=True):
    """With isozymes, complexes, free and costed reversible steps, dead ends and, if `limits`,
    an uptake limit, forced fluxes and capped enzymes in and outside the pool."""
    rng = np.random.default_rng(seed)
    size, enzymes = int(rng.integers(6, 16)), 10
    columns = [{0: 1.0}, {size - 1: -1.0, size // 2: -0.5, 1: -1e-3}]  # uptake, growth
    columns += [{int(rng.integers(max(0, i - 2), i)): -1.0, i: 1.0} for i in range(1, size)]
    for _ in range(size):
        a, b, c, d = rng.choice(size + 2, 4, replace=False).tolist()  # the last two are dead ends
        columns.append([{a: -1.0, b: 1.0}, {a: -1, b: -1, c: 2}, {a: -1, b: -2, c: 1, d: 2}][d % 3])
    for j in rng.integers(2, len(columns), 5):
        factor = rng.choice([1, 1, 2, -1])
        columns.append({row: factor * value for row, value in columns[j].items()})
    inner = len(columns)
    columns += [{int(row): -1.0} for row in rng.choice(np.arange(1, size), 2)]

    matrix, demand = np.zeros((size + 2, len(columns))), np.zeros((enzymes, len(columns)))
    lower, upper = np.zeros(len(columns)), np.full(len(columns), np.inf)
    for j, column in enumerate(columns):
        matrix[list(column), j] = list(column.values())
        if j == 0 or (2 <= j < inner and rng.random() < 0.7):
            subunits = rng.choice(enzymes, rng.integers(1, 3), replace=False)
            demand[subunits, j] = 10 ** rng.uniform(-3, -1, len(subunits))
        if 2 <= j < inner and rng.random() < 0.35:
            lower[j] = -np.inf
    caps, pooled = np.full(enzymes, np.inf), np.ones(enzymes, bool)
    if limits:
        upper[0] = rng.choice([0.5, 3.0, 1000.0])
        lower[-1] = rng.choice([0, 0.05])
        j = rng.integers(2, inner)
        lower[j], upper[j] = [(0.01, 0.3), (-0.1, 0.1), (-0.2, -0.01), (0, 0)][rng.integers(4)]
        capped = rng.choice(enzymes, 3, replace=False)
        caps[capped], pooled[capped[0]] = 10 ** rng.uniform(-2.5, -1, 3), False
    return Network(
        reactions=tuple(f"R{j}" for j in range(len(columns))),
        metabolites=tuple(f"M{i}" for i in range(size + 2)),
        stoichiometry=sp.csc_array(matrix),
        lower=lower,
        upper=upper,
        growth="R1",
        enzymes=tuple(Enzyme(f"E{e}") for e in range(enzymes)),
        demand=sp.csr_array(demand),
        pool=0.1,
        pooled=pooled,
        caps=caps,
    )


def network_of(columns, enzyme_of):
    """Irreversible reactions, of which R1 is growth. Each needs 1 mg of one enzyme for its flux."""
    count, enzymes = len(columns), max(enzyme_of) + 1
    matrix = to_matrix(columns, 1 + max(map(max, columns))).T
    return replace(
        random_network(0, limits=False),
        reactions=tuple(f"R{j}" for j in range(count)),
        metabolites=tuple(f"M{i}" for i in range(matrix.shape[0])),
        stoichiometry=sp.csc_array(matrix),
        lower=np.zeros(count),
        upper=np.full(count, np.inf),
        enzymes=tuple(Enzyme(f"E{e}") for e in range(enzymes)),
        demand=sp.csr_array((np.full(count, 1e-3), (enzyme_of, range(count)))),
        pooled=np.ones(enzymes, bool),
        caps=np.full(enzymes, np.inf),
    )


def with_family(network, seed):
    """One more enzyme, or none, moves a group from any of five donors to any of four acceptors."""
    rng, size = np.random.default_rng(seed), len(network.metabolites)
    loaded, spent, empty, full = np.split(size + np.arange(18), [5, 10, 14])
    inner = range(size - 2)
    columns = [{int(rng.choice(inner)): -1.0, row: 1.0} for row in [*loaded, *empty] * 2]
    columns += [{row: -1.0, int(rng.choice(inner)): 1.0} for row in [*spent, *full] * 2]
    demand = np.zeros((len(network.enzymes), len(columns) + 20))
    demand[rng.integers(len(demand), size=len(columns)), range(len(columns))] = 1e-3
    for a, b in zip(loaded, spent, strict=True):
        for k, (c, d) in enumerate(zip(empty, full, strict=True)):
            times = rng.choice([1.0, 2.0])
            demand[k % 2, len(columns)] = 1e-3 * times * (seed % 3 > 0)
            columns.append({a: -times, b: times, c: -times, d: times})
    matrix = np.zeros((size + 18, len(network.reactions) + len(columns)))
    matrix[:size, : len(network.reactions)] = network.stoichiometry.toarray()
    for j, column in enumerate(columns, len(network.reactions)):
        matrix[list(column), j] = list(column.values())
    return replace(
        network,
        reactions=tuple(f"R{j}" for j in range(matrix.shape[1])),
        metabolites=tuple(f"M{i}" for i in range(len(matrix))),
        stoichiometry=sp.csc_array(matrix),
        lower=np.append(network.lower, np.zeros(len(columns))),
        upper=np.append(network.upper, np.full(len(columns), np.inf)),
        demand=sp.csr_array(np.hstack((network.demand.toarray(), demand))),
    )


def optimum(network, burden, reaction, sign, bounds=None):
    """The highest `sign` × flux, or None if there is no steady state."""
    network = network.with_bounds(bounds or {})
    balances = network.stoichiometry.toarray()
    use = np.tile(burden[:, None] * network.demand.toarray(), 2)
    capped = np.isfinite(network.caps)
    cost = np.zeros(len(network.reactions))
    cost[network.column(reaction)] = -sign
    lower, upper = network.lower, network.upper
    found = linprog(
        np.r_[cost, -cost],
        A_ub=np.vstack([use[network.pooled].sum(axis=0), use[capped]]),
        b_ub=np.r_[network.pool, network.caps[capped]],
        A_eq=np.hstack([balances, -balances]),
        b_eq=np.zeros(len(balances)),
        bounds=np.maximum(0, np.c_[np.r_[lower, -upper], np.r_[upper, -lower]]),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    assert found.status in (0, 2), found.message
    return -found.fun if found.status == 0 else None


def study_of(network, celsius=(30.0,), dilution=0.0, observables=None, saturation=1.0, **fields):
    """A batch culture, or a chemostat on R0, with a yeast-like prior."""
    count = len(network.enzymes)
    prior = thermal_prior(
        [enzyme.id for enzyme in network.enzymes],
        np.tile([324.0, 308.0, -6300.0], count),
        np.tile([4.0, 6.0, 2000.0], count),
    )
    kind, substrate = ("chemostat", {"R0": 1.0}) if dilution else ("batch", None)
    observables = observables or {}
    dataset = Dataset("data", kind, network, None, (), (), observables, substrate)
    dataset = dataset.asking([Condition(t, dilution) for t in celsius], ["growth", *observables])
    unfolding = Unfolding(np.full(count, 400.0), np.full(count, np.nan))
    space = ParameterSpace(ThermalBlock(prior, unfolding), (SaturationBlock.of(saturation),))
    return Study("random", network.enzymes, space, (dataset,), **fields)


def simulate(network, log_burdens, dilution=0.0):
    """The steady state under each row of burdens, as a run finds it on the reduced network."""
    study = study_of(network, range(len(log_burdens)), dilution)
    (dataset,) = study.datasets
    return Culture(study, dataset).simulate(dataset.conditions, log_burdens, network.pool)


def growth_of(steady):
    return steady.state["growth"] if steady.state else 0.0


def simulated_growth(network, log_burden=0.0):
    (steady,) = simulate(network, np.full((1, len(network.enzymes)), log_burden))
    return growth_of(steady)
