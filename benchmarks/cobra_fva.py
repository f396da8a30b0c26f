"""COBRApy's flux variability analysis on a whole network, for tests and benchmarks."""

import cobra
import numpy as np
from cobra.flux_analysis import flux_variability_analysis

from etcmodel.network.network import entries

BIG = 1e6  # COBRApy stops at an unbounded flux, so it gets this in place of no bound


def to_cobra(study, dataset, particle, condition, solver="glpk"):
    """Every reaction and metabolite, with the pool as one row: the form that solves fastest."""
    network = dataset.network
    thermal = study.space.traits(particle).curves
    burdens = np.exp(thermal.log_burden(np.array([condition.celsius]))[0])
    by_id = dict(zip((enzyme.id for enzyme in study.enzymes), burdens, strict=True))
    costs = network.demand.T @ [by_id[enzyme.id] for enzyme in network.enzymes]
    costs *= 100 / (network.pool * study.saturation)
    assert not costs[network.lower < 0].any(), "a costed reaction must run one way"

    model = cobra.Model()
    model.solver = solver
    metabolites = [cobra.Metabolite(f"m{i}") for i in range(len(network.metabolites))]
    protein, matrix = cobra.Metabolite("protein"), network.stoichiometry
    reactions = [cobra.Reaction("protein_supply", upper_bound=100)]
    reactions[0].add_metabolites({protein: 1})
    for j, name in enumerate(network.reactions):
        low, high = network.lower[j], network.upper[j]
        reaction = cobra.Reaction(name)
        reaction.bounds = -BIG if low <= -1000 else low, BIG if high >= 1000 else high
        terms = zip(*entries(matrix, j), strict=True)
        reaction.add_metabolites({metabolites[i]: a for i, a in terms} | {protein: -costs[j]})
        reactions.append(reaction)
    model.add_reactions(reactions)
    if dataset.maintenance:
        flux = dataset.maintenance.flux(condition.celsius)
        model.reactions.get_by_id(dataset.maintenance.reaction).bounds = flux, flux
    model.objective = network.growth
    if dataset.kind == "chemostat":
        model.reactions.get_by_id(network.growth).bounds = (condition.dilution,) * 2
        model.objective = {model.reactions.get_by_id(r): w for r, w in dataset.substrate.items()}
        model.objective_direction = "min"
    return model


def cobra_fva(model, reactions, fraction):
    held = fraction if model.objective_direction == "max" else 1 / fraction
    return flux_variability_analysis(model, reactions, fraction_of_optimum=held, processes=1)


def gaps(ours, theirs):
    """Each reaction's gap between two tables of intervals, as a share of any flux above 1,000.

    An end of COBRApy's counts as unbounded if it is held by BIG, on that flux or a coupled one.
    """
    mine, other = (table[["minimum", "maximum"]].to_numpy() for table in (ours, theirs))
    endless = np.isinf(mine) & (other * np.sign(mine) >= BIG / 1000)
    apart = np.abs(mine - other) / np.where(np.abs(other) > 1000, np.abs(other), 1)
    return np.where(endless, 0, apart).max(axis=1)
