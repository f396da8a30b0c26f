"""kapp,max from proteomics and fluxes (Davidi et al. 2016, PNAS 113:3401)."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from etcmodel.turnover.fluxes.fit import Measurement, fit_fluxes
from etcmodel.turnover.fluxes.programs import NO_FLUX
from etcmodel.turnover.metabolism import Metabolism
from etcmodel.turnover.rules import genes

WHOLE_STATE = 0.25  # a table that covers this share of the reactions is used without a fit


def flux_states(model: Metabolism, measured: Mapping[str, Sequence[Measurement]]) -> pd.DataFrame:
    """The flux of each direction in each condition. A few measured fluxes are filled out."""
    network, states = model.network, {}
    for condition, measurements in measured.items():
        if len(measurements) >= WHOLE_STATE * len(network.reactions):
            fluxes = np.zeros(len(network.reactions))
            for flux, value in measurements:
                for reaction, weight in flux.items():
                    fluxes[network.column(reaction)] += value / weight
        else:
            fluxes = fit_fluxes(network, measurements, norm=1).fluxes
        states[condition] = model.by_direction(fluxes)
    return pd.DataFrame(states)


def apparent_rates(
    model: Metabolism, fluxes: pd.DataFrame, abundance: pd.DataFrame
) -> pd.DataFrame:
    """Flux over polypeptide, in 1/s, from mmol/gDW/h by direction and mmol/gDW by gene.

    The ratio means something only where the protein does nothing else. So a reaction counts if
    none of its enzymes is a complex of different genes, and none serves another active reaction.
    Isozymes add up; one that was not detected counts as absent.
    """
    homomers = {r for r, rule in model.isozymes.items() if rule and all(len(i) == 1 for i in rule)}
    rates: dict[str, dict[str, float]] = {}
    for condition in fluxes:
        flux, amount = fluxes[condition], abundance[condition].fillna(0).to_dict()
        reactions = model.enzymatic["reaction"]
        active = reactions[flux.reindex(reactions.index) > 1e3 * NO_FLUX]
        uses = Counter(gene for reaction in active for gene in genes(model.isozymes[reaction]))
        rates[condition] = {}
        for name, reaction in active[active.isin(homomers)].items():
            own = genes(model.isozymes[reaction])
            total = sum(amount.get(gene, 0.0) for gene in own)
            if total > 0 and all(uses[gene] == 1 for gene in own):
                rates[condition][name] = flux[name] / (3600 * total)
    return pd.DataFrame(rates, dtype=float)


def kappmax_labels(rates: pd.DataFrame) -> pd.DataFrame:
    """The highest rate of each direction, as labels, with the condition that gave it."""
    columns = {"label": np.log10(rates.max(axis=1)), "condition": rates.idxmax(axis=1)}
    return pd.DataFrame(columns).rename_axis("direction").reset_index().assign(target="kappmax")
