"""A network whose enzyme demands come from a table of turnover numbers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.network.names import origin
from etcmodel.network.network import Network, entries
from etcmodel.turnover.directions import Directions, direction
from etcmodel.turnover.metabolism import WHOLE_COMPLEXES
from solvers.errors import EtcflowError
from solvers.program import Floats

CLIP = (0.01, 1e5)  # 1/s


@dataclass(frozen=True, eq=False)
class Account:
    """`rows` is the table with an `outcome`: used, clipped, unmatched, no enzyme or repeated."""

    rows: pd.DataFrame
    replaced: int  # columns of the network
    costed: int
    charged_in_full: list[str]  # capped enzymes that the saturation could not be taken off
    ln_sd: dict[str, float]  # of each replaced column whose row has an interval

    def ids(self, outcome: str) -> list[str]:
        return list(dict.fromkeys(self.rows.loc[self.rows["outcome"] == outcome, "reaction"]))


def _assign(network: Network, table: pd.DataFrame) -> tuple[dict[int, int], np.ndarray]:
    """The table's row for each costed column, and what became of the rows that none took.

    An isozyme's own id wins over its reaction's, and of repeated rows the highest value wins.
    """
    keys = [direction(*origin(reaction)[:2]) for reaction in network.reactions]
    bases = {origin(reaction).base for reaction in network.reactions}
    known = Directions(bases, dict(zip(network.reactions, keys, strict=True)))
    demand = network.demand.tocsc()
    weighed = np.array([enzyme.kilodaltons is not None for enzyme in network.enzymes])
    costed: dict[str, list[int]] = {}
    massless = set()
    for j in np.flatnonzero(np.diff(demand.indptr)).tolist():
        costed.setdefault(keys[j], []).append(j)
        if not weighed[entries(demand, j)[0]].all():
            massless.add(j)
    columns = set(network.reactions) - bases
    general: dict[int, int] = {}
    specific: dict[int, int] = {}
    outcome = np.full(len(table), "repeated", object)
    for i in np.argsort(table["per_s"].to_numpy(), kind="stable"):
        name, backward = table["reaction"].iat[i], table["backward"].iat[i]
        key = known.find(name, backward)
        has_mass = table["kilodaltons"].iat[i] > 0
        served = [j for j in costed.get(key or "", ()) if has_mass or j not in massless]
        if not served:
            outcome[i] = "no enzyme" if key else "unmatched"
        elif own := [j for j in served if network.reactions[j] == name]:
            specific[own[0]] = i
        elif name in columns and not backward and not origin(name).arm:
            outcome[i] = "no enzyme"
        else:
            general |= dict.fromkeys(served, i)
    return general | specific, outcome


def _per_unit(network: Network, table: pd.DataFrame) -> Floats:
    """In 1/s for one of what the model's masses are of: a chain, or a whole complex."""
    whole = network.dialect in WHOLE_COMPLEXES
    other = table["counts"] != ("complexes" if whole else "subunits")
    other &= any(e.kilodaltons for e in network.enzymes)  # else the table gives the masses
    for row in table[other & ~(table["subunits"] > 0)].head(1).itertuples():
        raise EtcflowError(
            f"{row.where}: the table counts {row.counts}, but the model's masses are of"
            f" {'complexes' if whole else 'subunits'}. Add a column 'subunits' with the copies of"
            " the catalytic subunit in each complex (1 for a monomer)"
        )
    return (table["per_s"] * table["subunits"].where(other, 1.0) ** (1 if whole else -1)).to_numpy()


def _saturations(
    network: Network, columns: list[int], saturation: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each enzyme's factor on its new demands and its cap, and those charged in full.

    A pool that includes the saturation counts a real gram as `saturation` grams, but a cap is in
    real grams. One demand meets both if the cap is scaled with it. Where that would tighten the
    cap on reactions that keep their kcats, the pool pays for real grams instead.
    """
    uses = (network.demand != 0).astype(int)
    replaced = uses[:, columns].sum(axis=1)
    scaled = network.pooled & np.isfinite(network.pool) & (replaced > 0) & (saturation != 1)
    in_full = scaled & np.isfinite(network.caps) & (replaced < uses.sum(axis=1))
    return np.where(scaled & ~in_full, saturation, 1.0), in_full


def with_turnover_numbers(
    network: Network,
    table: pd.DataFrame,
    gains: dict[float, Floats],
    saturation: float,
    clip: tuple[float, float] = CLIP,
) -> tuple[Network, Account]:
    """Replace the demands of the reactions that the table names.

    `gains[celsius]` takes each enzyme's turnover from that temperature to Topt; a row without a
    temperature is at Topt already. `saturation` is the factor on the pool that the table's values
    include already. Subunits keep their ratios, with the scarcest at one copy.
    """
    rows, outcome = _assign(network, table)
    per_s, demand = _per_unit(network, table), network.demand.tocsc(copy=True)
    kilodaltons = np.array([enzyme.kilodaltons or np.nan for enzyme in network.enzymes])
    outcome[list(rows.values())] = "used"
    factors, in_full = _saturations(network, list(rows), saturation)
    for j, i in rows.items():
        (enzymes, costs), celsius = entries(demand, j), table["celsius"].iat[i]
        copies = costs / kilodaltons[enzymes]
        grams, rate = kilodaltons[enzymes] * copies / copies.min(), per_s[i]
        if np.isnan(grams).any():  # the table's mass is of whatever its value counts
            grams, rate = table["kilodaltons"].iat[i] * costs / costs.sum(), table["per_s"].iat[i]
        at_optimum = rate * (1.0 if np.isnan(celsius) else gains[celsius][enzymes])
        held = np.clip(at_optimum, *clip)
        if np.any(held != at_optimum):
            outcome[i] = "clipped"
        costs[:] = factors[enzymes] * grams / (3600 * held)
    ln_sd = table.reindex(columns=["ln_sd"])["ln_sd"].to_numpy(float)
    account = Account(
        table.assign(outcome=outcome),
        len(rows),
        int(np.count_nonzero(np.diff(demand.indptr))),
        [network.enzymes[e].id for e in np.flatnonzero(in_full)],
        {network.reactions[j]: float(ln_sd[i]) for j, i in rows.items() if ln_sd[i] >= 0},
    )
    return replace(network, demand=demand.tocsr(), caps=network.caps * factors), account
