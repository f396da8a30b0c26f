"""What a fit made of the model's kcats, and which few changes did most of the work."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.analysis.cultures import culture_of
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.ranking import enzyme_table
from etcmodel.analysis.intervals import Z_90, interval, prefixed
from etcmodel.analysis.selection import SAMPLE
from etcmodel.evaluation.simulator import Simulator
from etcmodel.network.kcats import kcats_per_s
from etcmodel.network.names import base_name
from etcmodel.network.network import entries
from etcmodel.parameters.kcats import LN_KCAT, SHARED, KcatBlock, StrainKcatBlock
from etcmodel.prior import Prior
from solvers.program import Floats, Indices

CANDIDATES, MOST_CHANGES, ENOUGH, LEAST_STEP = 25, 12, 0.9, 0.005
KCAT_COLUMNS = [
    *("enzyme", "gene", "reactions", "reaction", "reaction_name", "mass"),
    *("prior_low", "prior", "prior_high", "low", "median", "high"),
    *("factor_low", "factor_median", "factor_high", "shift", "p_value", "moved"),
]
CHANGE_COLUMNS = ["step", "change", "genes", "factor", "rms_sigmas", "explained", "name"]


def kcat_table(ensemble: Ensemble, parameters: pd.DataFrame) -> pd.DataFrame:
    """A row for each enzyme, the clearest change first. It is empty unless kcats are fitted.

    `prior` and `median` are in 1/s for one chain at its Topt, in the `reaction` that takes most of
    the enzyme's `mass` (g/gDW, the mean over the cultures). All its `reactions` change by `factor`,
    which includes the factor shared by all enzymes. `moved` says that the enzyme's own part differs
    from its prior by more than chance: `parameters` is the table of `constrained_parameters`.
    """
    study, prior = ensemble.study, ensemble.study.prior
    block = next((b for b in study.space.blocks if isinstance(b, KcatBlock)), None)
    if block is None:
        return pd.DataFrame(columns=KCAT_COLUMNS)
    table = enzyme_table(study).join(_main_reactions(ensemble), on="enzyme")
    ln_factors = np.array([study.space.traits(p).log_kcat for p in ensemble.particles])
    factor = interval(np.exp(ln_factors[:, table.index]))
    sd = np.hypot(prior.sd[prior.where(LN_KCAT)], block.prior.sd[-1] * block.sharing)
    low, high = (np.exp(np.minimum(z * sd, block.most))[table.index] for z in (-Z_90, Z_90))
    own = parameters[parameters["kind"] == LN_KCAT].set_index("enzyme")
    table = table.assign(
        prior_low=table["prior"] * low,
        prior_high=table["prior"] * high,
        **{end: table["prior"] * values for end, values in factor.items()},
        **prefixed("factor", factor),
        moved=table["enzyme"].isin(own.index[own["constrained"]]),
    ).join(own[["shift", "p_value"]], on="enzyme")
    return table.sort_values("p_value", kind="stable", ignore_index=True)[KCAT_COLUMNS]


def _mean_fluxes(dataset: str, simulator: Simulator, particle: Floats) -> Floats:
    """The size of each flux, and then the mass of each enzyme, over a dataset's cultures."""
    culture = culture_of(simulator, dataset)
    total = np.zeros(len(culture.network.reactions) + len(culture.network.enzymes))
    for steady in culture.grow(particle, culture.dataset.conditions):
        if steady.state:
            total += np.append(abs(steady.state.fluxes()), steady.state.enzyme_use())
    return total / len(culture.dataset.conditions)


def _main_reactions(ensemble: Ensemble) -> pd.DataFrame:
    """Each enzyme's main reaction, in the dataset that uses most of the enzyme.

    That is the reaction with most of its mass, or for an unused enzyme the fastest one.
    """
    few, rows = ensemble.thinned(SAMPLE), []
    titles = {step.id: step.name for step in ensemble.study.naming.steps}
    for dataset in ensemble.study.datasets:
        network = dataset.network
        means = np.mean(few.map(partial(_mean_fluxes, dataset.name)), axis=0)
        fluxes, masses = np.split(means, [len(network.reactions)])
        kcats, demand = kcats_per_s(network), sp.csr_array(network.demand, copy=True)
        demand.eliminate_zeros()
        for e, enzyme in enumerate(network.enzymes):
            (columns, per_s), (_, costs) = entries(kcats, e), entries(demand, e)
            names = [network.reactions[j] for j in columns]
            if names:
                k = np.lexsort((-costs, costs * fluxes[columns]))[-1]
                every = ", ".join(dict.fromkeys(map(base_name, names)))
                title = titles[base_name(names[k])]
                rows.append((enzyme.id, every, names[k], title, masses[e], per_s[k]))
    table = pd.DataFrame(rows, columns=["enzyme", *KCAT_COLUMNS[2:6], "prior"])
    return table.loc[table.groupby("enzyme")["mass"].idxmax()].set_index("enzyme")


def kcat_changes(ensemble: Ensemble, kcats: pd.DataFrame) -> pd.DataFrame:
    """The few changes of kcats that explain most of the fit's gain, in the order of their effect.

    Step 0 has the prior's kcats, with all else at the members' median. Each later step makes the
    change that leaves the lowest RMS misfit. `explained` is the share of the way from step 0 to the
    members' own misfit, which is `attrs["fitted"]`. `name` is the `change` in words.
    """
    study, prior = ensemble.study, ensemble.study.prior
    parts = study.space.parts.items()
    blocks = [part for block, part in parts if isinstance(block, KcatBlock | StrainKcatBlock)]
    if not blocks:
        return pd.DataFrame(columns=CHANGE_COLUMNS)
    places = np.r_[tuple(blocks)]
    median = np.median(ensemble.particles, axis=0)
    particle = median.copy()
    particle[places] = prior.mean[places]
    changes = _possible_changes(prior, places, median - particle, kcats)

    fitted = float(np.median(_rms_sigmas(ensemble, ensemble.particles)))
    start = now = float(_rms_sigmas(ensemble, particle[None])[0])
    gain, rows = start - fitted, [(0, "", "", 1.0, start, 0.0)]
    while changes and len(rows) <= MOST_CHANGES and 0 <= start - now < ENOUGH * gain < np.inf:
        trials = particle + np.array([change.shift for change in changes])
        misfits = _rms_sigmas(ensemble, trials)
        if not misfits[k := int(misfits.argmin())] < now - LEAST_STEP * gain:
            break
        particle, now, best = trials[k], float(misfits[k]), changes[k]
        changes = [change for change in changes if change.name != best.name]
        rows.append((len(rows), best.name, best.genes, best.factor, now, (start - now) / gain))
    table = pd.DataFrame(rows, columns=CHANGE_COLUMNS[:-1])
    titles = {step.id: step.name for step in study.naming.steps}
    table["name"] = [titles.get(change, change) for change in table["change"]]
    table.attrs["fitted"] = fitted
    return table


class _KcatChange(NamedTuple):
    name: str
    genes: str
    factor: float
    shift: Floats  # of a particle


def _possible_changes(
    prior: Prior, places: Indices, shift: Floats, kcats: pd.DataFrame
) -> list[_KcatChange]:
    """The changes of kcats that `kcat_changes` chooses from.

    `shift` takes the kcat parameters, at `places`, from their prior to their median.
    A reaction's subunits and isozymes change together, since one alone seldom alters a route.
    The candidates are the reactions with the clearest change, and those that move most protein.
    """

    def at(chosen: list[int], values: Floats | float) -> Floats:
        moved = np.zeros(len(shift))
        moved[chosen] = values
        return moved

    changes = []
    for k in (k for k in places if not prior.enzymes[k]):
        strain = prior.names[k].removeprefix(f"{LN_KCAT}_")
        name = "all kcats" + f" of {strain}" * (prior.names[k] != SHARED)
        # Much of a shared factor makes up for the members' scatter, so a part may do better.
        steps = shift[k] * np.array([0.25, 0.5, 1.0])
        changes += [_KcatChange(name, "", float(np.exp(step)), at([k], step)) for step in steps]
    place = {prior.enzymes[k]: k for k in places}
    rows = kcats.dropna(subset="reaction")
    rows = rows.assign(place=rows["enzyme"].map(place), name=rows["reaction"].map(base_name))
    protein = (rows["mass"] * np.expm1(shift[rows["place"]])).abs().groupby(rows["name"]).sum()
    likely = {*rows["name"].unique()[:CANDIDATES], *protein.nlargest(CANDIDATES).index}
    for name, own in rows[rows["name"].isin(likely)].groupby("name", sort=False):
        ln_factors, weights = shift[own["place"]], own["mass"] + 1e-12
        factor = float(np.average(np.exp(ln_factors), weights=weights))
        genes = ", ".join(own.sort_values("mass", ascending=False)["gene"])
        changes.append(_KcatChange(str(name), genes, factor, at(list(own["place"]), ln_factors)))
    return changes


def _rms_sigmas(ensemble: Ensemble, particles: Floats) -> Floats:
    """Each particle's misfit over all measurements. It is infinite if the solver failed."""
    found = ensemble.evaluator.run(particles)
    residuals = ensemble.study.likelihood.residuals(found.predicted, found.status)
    return np.nan_to_num(np.sqrt((residuals**2).mean(axis=1)), nan=np.inf, posinf=np.inf)
