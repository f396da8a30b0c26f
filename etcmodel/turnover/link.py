"""A study with its kcats taken from a turnover table."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etcmodel.network.names import origin
from etcmodel.network.network import Network
from etcmodel.study import Dataset, Study
from etcmodel.thermal import Thermal
from etcmodel.turnover.directions import Directions, direction
from etcmodel.turnover.examples import TARGETS
from etcmodel.turnover.metabolism import WHOLE_COMPLEXES
from solvers.errors import EtcflowError, some
from solvers.problem import GROWTH
from solvers.program import Floats, SolverFailure

CLIP = (0.01, 1e5)  # 1/s
LISTED = 20
TOO_SLOW = (
    "With the turnover table, the model cannot reach the measured growth. kapp,max is only the"
    " fastest that an enzyme was seen to work, so slow cultures understate it. Take it from faster"
    " ones, or fit the factor that CheckStudy asks for, with saturation = { mean = …, sd = … }."
)


@dataclass(frozen=True, eq=False)
class Account:
    """`rows` is the table with an `outcome`: used, clipped, unmatched, no enzyme or repeated."""

    rows: pd.DataFrame
    replaced: int  # columns of the network
    costed: int

    def ids(self, outcome: str) -> list[str]:
        return list(dict.fromkeys(self.rows.loc[self.rows["outcome"] == outcome, "reaction"]))


def _assign(network: Network, table: pd.DataFrame) -> tuple[dict[int, int], np.ndarray]:
    """The table's row for each costed column, and what became of the rows that none took.

    An isozyme's own id wins over its reaction's, and of repeated rows the highest value wins.
    """
    keys = [direction(*origin(reaction)[:2]) for reaction in network.reactions]
    known = Directions(
        {origin(r).base for r in network.reactions}, dict(zip(network.reactions, keys, strict=True))
    )
    demand = network.demand.tocsc()
    weighed = np.array([enzyme.kilodaltons is not None for enzyme in network.enzymes])
    costed: dict[str, list[int]] = {}
    massless = set()
    for j in np.flatnonzero(np.diff(demand.indptr)).tolist():
        costed.setdefault(keys[j], []).append(j)
        if not weighed[demand.indices[slice(*demand.indptr[j : j + 2])]].all():
            massless.add(j)
    columns = set(network.reactions) - {origin(r).base for r in network.reactions}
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
    for j, i in rows.items():
        span = slice(*demand.indptr[j : j + 2])
        enzymes, celsius = demand.indices[span], table["celsius"].iat[i]
        copies = demand.data[span] / kilodaltons[enzymes]
        grams, rate = kilodaltons[enzymes] * copies / copies.min(), per_s[i]
        if np.isnan(grams).any():  # the table's mass is of whatever its value counts
            grams = table["kilodaltons"].iat[i] * demand.data[span] / demand.data[span].sum()
            rate = table["per_s"].iat[i]
        at_optimum = rate * (1.0 if np.isnan(celsius) else gains[celsius][enzymes])
        held = np.clip(at_optimum, *clip)
        if np.any(held != at_optimum):
            outcome[i] = "clipped"
        share = np.where(network.pooled[enzymes] & np.isfinite(network.pool), saturation, 1.0)
        demand.data[span] = share * grams / (3600 * held)
    account = Account(
        table.assign(outcome=outcome), len(rows), int(np.count_nonzero(np.diff(demand.indptr)))
    )
    return replace(network, demand=demand.tocsr()), account


def _gains(study: Study, network: Network, table: pd.DataFrame, kind: str) -> dict[float, Floats]:
    """At the prior mean. kapp,max is per protein, folded or not; a kcat is per active enzyme."""
    thermal = Thermal(study.unfolding, study.prior.thermal(study.prior.mean))
    celsius = table["celsius"].dropna().unique()
    logs = thermal.log_burden(celsius) if kind == "kappmax" else -thermal.log_rate(celsius)
    order = pd.Index([e.id for e in study.enzymes]).get_indexer([e.id for e in network.enzymes])
    return dict(zip(celsius, np.exp(np.minimum(logs[:, order], 100)), strict=True))


def _growth(study: Study, network: Network) -> float:
    """With every enzyme at its optimum. NaN if the model is infeasible or unbounded."""
    network = replace(network, pool=network.pool * study.saturation)
    digest = hashlib.sha256(repr((network.pool, network.growth)).encode())
    for matrix in (network.stoichiometry, network.demand):
        digest.update(
            b"".join(part.tobytes() for part in (matrix.data, matrix.indices, matrix.indptr))
        )
    digest.update(
        np.concatenate((network.lower, network.upper, network.caps, network.pooled)).tobytes()
    )
    try:
        found = study.cache(
            f"growth-{digest.hexdigest()}", lambda: {"growth": np.array(network.max_growth())}
        )
    except SolverFailure:
        raise
    except EtcflowError:
        return np.nan
    return float(found["growth"])


def _rate(growth: float) -> str:
    return "no optimum" if np.isnan(growth) else f"{growth:.3g} 1/h"


def _fastest_seen(dataset: Dataset) -> float:
    rates = (
        o.value if o.observable == GROWTH else o.condition.dilution for o in dataset.observations
    )
    return max(rates, default=0.0)


def _included_saturation(study: Study, stated: float | None) -> float:
    """It is stated, never taken from the study's `saturation`.

    That factor says nothing of one inside the model file's pool. And a demand that rose with it
    would leave the table's reactions as slow as before, whatever it was set to.
    """
    if not any(np.isfinite(dataset.network.pool) for dataset in study.datasets):
        return 1.0
    if stated is None:
        raise EtcflowError(
            "kapp,max includes saturation, and so does the protein pool of most models. So that it"
            " is not applied twice, set pool_saturation to the factor on this pool, whether it is"
            " in the model file or the study's saturation (GECKO's sigma, 0.5 unless it was"
            " fitted), or to 1 if there is none"
        )
    if stated > study.saturation:
        raise EtcflowError(
            f"pool_saturation is {stated:g}, but the study's saturation of {study.saturation:g} is"
            " on the pool too, and would be applied to kapp,max a second time: expected at most"
            f" {study.saturation:g}"
        )
    return stated


def with_turnover(
    study: Study,
    table: pd.DataFrame,
    pool_saturation: float | None = None,
    clip: tuple[float, float] = CLIP,
) -> tuple[Study, dict[str, Account]]:
    """The study with a note of what changed, and an account for each dataset.

    `table` is of one kind, as `catalog.turnover.link.study_table` gives it. `pool_saturation` is
    the saturation that the protein available includes, by the model file or by the study.
    """
    kind = table["kind"].iat[0]
    if not 0 < clip[0] < clip[1]:
        raise EtcflowError(f"clip is {list(clip)}: expected two positive numbers, the lower first")
    if pool_saturation is not None and not 0 < pool_saturation <= 1:
        raise EtcflowError(f"pool_saturation is {pool_saturation}: expected a share from 0 to 1")
    saturation = _included_saturation(study, pool_saturation) if kind == "kappmax" else 1.0
    datasets, accounts, notes, too_slow = [], {}, [], False
    for dataset in study.datasets:
        gains = _gains(study, dataset.network, table, kind)
        network, account = with_turnover_numbers(dataset.network, table, gains, saturation, clip)
        if not account.replaced:
            raise EtcflowError(
                f"none of the table's ids ({', '.join(table['reaction'][:3])}, …) is a reaction"
                f" with enzymes of known mass; the model's ids look like {network.reactions[-1]}."
                " Where the model gives no masses, add a column 'kilodaltons'"
            )
        datasets.append(replace(dataset, network=network))
        accounts[dataset.name] = account
        before, after = _growth(study, dataset.network), _growth(study, network)
        too_slow |= before > 0 and not after >= min(before, _fastest_seen(dataset))
        notes.append(
            f"{dataset.name}: {account.replaced} of {account.costed} enzymatic reactions take"
            f" {TARGETS[kind]} from the turnover table. With every enzyme at its optimum, growth"
            f" goes from {_rate(before)} to {_rate(after)}."
        )
        for outcome, text in (
            ("clipped", f"clipped to between {clip[0]:g} and {clip[1]:g} 1/s at Topt"),
            ("unmatched", "not in the model"),
            ("no enzyme", "without an enzyme of known mass in the model"),
            ("repeated", "outranked by another row for the same reaction"),
        ):
            if ids := account.ids(outcome):
                notes.append(f"Turnover table, {len(ids)} ids {text}: {some(ids, LISTED)}.")
    if too_slow and kind == "kappmax":
        notes.append(TOO_SLOW)
    if table["extrapolated"].any():
        notes.append(
            "The turnover table is an extrapolation from E. coli, taken as values at Topt."
        )
    return replace(
        study, datasets=tuple(datasets), notes=(*study.notes, *dict.fromkeys(notes))
    ), accounts
