"""What the fitted model takes up and secretes, and which of that a biologist should doubt."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.cultures import culture_of, growth_rates
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval
from etcmodel.checks.prior_mean import MOST_CARBON
from etcmodel.evaluation.simulator import Simulator
from etcmodel.network.exchanges import Exchange, exchanges
from etcmodel.network.medium import find_maintenance
from etcmodel.network.network import Network
from etcmodel.study import ASSUMED_YIELD, Abundance, Dataset
from solvers.program import Floats

LEAST_FLUX = 1e-9  # mmol/gDW/h; anything less is rounding
LARGE_SHARE = 0.1  # of the carbon taken up
LARGE_MOLAR_SHARE = 0.3  # of the largest organic uptake, for models without formulas
# A gram of cells holds about 10 mmol of nitrogen, and far less of any other mineral.
MOST_MINERAL_MMOL_PER_G = 30.0
LEAST_GROWTH_SHARE = 0.25  # A culture that is nearly dead spends all on maintenance.
ABUNDANT = {"H2O", "H", "O2", "CO2", "CHO3", "HCO3"}  # These flow freely in any culture.
ABUNDANT_NAMES = re.compile(r"h2o|water|h\+?|protons?|co2|carbon dioxide|photons?")
SUPPLEMENTS = re.compile(
    r"thiamin|biotin|pantothen|nicotin|pyridox|riboflavin|fol(ate|ic)|cobalamin|aminobenzo"
    r"|inositol|sterol|\bheme\b"
)


def exchange_table(ensemble: Ensemble) -> pd.DataFrame:
    """A row for each fitted condition of each dataset, and each exchange that some member uses.

    `low`, `median` and `high` are of net uptake in mmol/gDW/h, so secretion is negative.
    `carbon_share` is the exchange's carbon over all the carbon taken up, with the same sign, and
    `biomass_share` is the carbon that is not secreted. Both are medians over the growing members,
    and NaN where nothing grows or a formula is missing. Only `carbon_share_mean` adds up.
    `attrs["cautions"]` names large unmeasured by-products and implausible substrates.
    """
    tables, cautions, said = [], list[str](), set()
    for dataset in ensemble.study.datasets:
        tables.append(_dataset_table(ensemble, dataset))
        by_kind: dict[str, list[str]] = {}
        for medium, rows in tables[-1].groupby("medium", sort=False):
            where = f"In dataset {dataset.name}" + f", on {medium}" * bool(medium)
            for kind, text in _cautions(dataset.in_medium(str(medium)), rows):
                # What differs between strains only in its numbers is said once.
                gist = dataset.experiment or dataset.name, medium, re.sub(r"[\d.]+", "", text)
                if gist not in said:
                    by_kind.setdefault(kind, []).append(f"{where}, {text}")
                said.add(gist)
        for first, *others in by_kind.values():
            more = "one other medium" if len(others) == 1 else f"{len(others)} other media"
            cautions.append(f"{first} The same goes for {more}." if others else first)
    table = pd.concat(tables, ignore_index=True)
    table.attrs["cautions"] = cautions
    return table


def exchanged_by(dataset: Dataset, network: Network | None = None) -> list[Exchange]:
    """The exchanges with the medium: of the dataset's own network, or of a changed copy of it.

    A model may write maintenance as a drain of ATP, and growth as a drain of biomass. Those look
    like exchanges, and are left out.
    """
    maintenance = dataset.maintenance or find_maintenance(dataset.network)
    drain = maintenance.reaction if maintenance else None
    known = exchanges(network or dataset.network).values()
    return [e for e in known if drain not in e.uptake and "biomass" not in e.name.casefold()]


def _net_uptakes(
    dataset: str, weights: sp.csr_array, simulator: Simulator, particle: Floats
) -> Floats:
    """One particle's growth and net uptakes, as (condition, 1 + exchange)."""
    culture = culture_of(simulator, dataset)
    results = culture.grow(particle, culture.dataset.conditions)
    values = np.repeat(growth_rates(results)[:, None], 1 + weights.shape[0], axis=1)
    for row, steady in zip(values, results, strict=True):
        if steady.state:
            row[1:] = weights @ steady.state.fluxes()
    return values


def _dataset_table(ensemble: Ensemble, dataset: Dataset) -> pd.DataFrame:
    known = exchanged_by(dataset)
    weights = dataset.network.weights([exchange.uptake for exchange in known])
    values = np.array(ensemble.map(partial(_net_uptakes, dataset.name, weights)))
    growth, uptake = values[..., 0], values[..., 1:]
    uptake[np.abs(uptake) < LEAST_FLUX] = 0.0
    in_use = (np.abs(uptake) > 0).any(axis=(0, 1))
    used = [exchange for exchange, kept in zip(known, in_use, strict=True) if kept]
    uptake = uptake[..., in_use]

    table = pd.DataFrame(dataset.conditions, columns=["temperature", "dilution", "medium"])
    grows, celsius = np.zeros(len(table), bool), table["temperature"].to_numpy()
    for medium, at in table.groupby("medium").indices.items():
        grows[at] = MeasuredGrowth(dataset, str(medium)).grows(celsius[at], growth[:, at])
    shares = _carbon_shares(uptake, used, (growth > 0) & grows)
    fitted = {seen.observable for seen in dataset.observations if seen.origin != ASSUMED_YIELD}
    fluxes = (flux for name, flux in dataset.observables.items() if name in fitted)
    measured = {r for flux in fluxes if not isinstance(flux, Abundance) for r in flux}
    names = pd.DataFrame([(e.id, e.name) for e in used], columns=["exchange", "name"], dtype=str)
    table = table.merge(names, how="cross")
    table.insert(0, "dataset", dataset.name)
    return table.assign(
        **interval(uptake.reshape(len(ensemble), -1)),
        carbon_share=interval(shares)["median"].ravel(),
        carbon_share_mean=pd.DataFrame(shares.reshape(len(ensemble), -1)).mean().to_numpy(),
        biomass_share=interval(shares.sum(axis=2))["median"].repeat(len(used)),
        measured=np.tile([not measured.isdisjoint(e.uptake) for e in used], len(grows)) > 0,
        growth=np.where(grows, interval(growth)["median"], 0.0).repeat(len(used)),
        growing=(growth > 0).sum(axis=0).repeat(len(used)),
        failed=np.isnan(growth).sum(axis=0).repeat(len(used)),
        members=len(ensemble),
    )


def _carbon_shares(uptake: Floats, used: list[Exchange], growing: np.ndarray) -> Floats:
    """Each exchange's share of the carbon taken up, shaped as `uptake`. NaN without growth."""
    atoms = [(np.nan if e.organic else 0) if e.carbons is None else e.carbons for e in used]
    carbon = np.where(uptake == 0, 0.0, uptake * np.array(atoms, float))
    # The total is unknown if anything without a formula is taken up.
    total = np.where(uptake > 0, carbon, 0.0).sum(axis=2, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(growing[..., None], carbon / total, np.nan)


def _cautions(dataset: Dataset, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Cautions by kind. An exchange is judged at the fastest growth where it is large."""
    known = exchanges(dataset.network)
    rows = table[table["growth"] > LEAST_GROWTH_SHARE * table["growth"].max()]
    if rows.empty:
        return
    rows = rows.sort_values(["growth", "carbon_share"], ascending=[False, True], kind="stable")
    organic = rows["exchange"].map(lambda name: known[name].organic)
    by_condition = rows["median"].where(organic).groupby([rows["temperature"], rows["dilution"]])
    molar_share = rows["median"] / by_condition.transform("max")
    large = rows["carbon_share"].abs() >= LARGE_SHARE
    large |= rows["carbon_share"].isna() & (molar_share.abs() >= LARGE_MOLAR_SHARE)
    outward = rows["carbon_share"].fillna(rows["median"]) < 0
    unmeasured = ~rows["measured"]

    def first(chosen: pd.Series) -> list:
        return list(rows[chosen & unmeasured].drop_duplicates("exchange").itertuples())

    if products := first(organic & large & outward):
        yield (
            "by-product",
            (
                f"the model secretes {_listed(products)}, which no measurement checks. "
                "If the culture does not, the fluxes and limiting enzymes are not the organism's: "
                "measure it and add it to the data."
            ),
        )

    # What the study limits or names as its substrate is there on purpose.
    free = rows["exchange"].map(
        lambda name: known[name].limit == np.inf and known[name].uptake != dataset.substrate
    )
    sources = rows.loc[organic & large & ~outward]
    sources = sources[[not SUPPLEMENTS.search(name.casefold()) for name in sources["name"]]]
    main = rows["exchange"].isin(sources.nlargest(1, ["carbon_share", "median"])["exchange"])
    mineral = ~organic & ~rows["exchange"].map(lambda name: _flows_freely(known[name]))
    fuel = mineral & (rows["median"] > MOST_MINERAL_MMOL_PER_G * rows["growth"])
    if odd := first(free & (fuel | (organic & large & ~outward & ~main))):
        yield (
            "substrate",
            (
                f"the model grows on an implausible substrate: it takes up "
                f"{_listed(odd)}, far more than a supplement or a mineral gives. Nothing limits "
                "that uptake: limit it in the study's medium, and fit again."
            ),
        )
    atoms = rows["exchange"].map(lambda name: known[name].carbons or 0)
    if fast := first(main & (rows["median"] * atoms > MOST_CARBON)):
        yield (
            "rate",
            (
                f"the model takes up {fast[0].median:.3g} mmol/gDW/h of "
                f"{fast[0].name} at {fast[0].temperature:g} °C, which is implausible for any cell. "
                "Limit it in the study's medium, and fit again."
            ),
        )


def _flows_freely(exchange: Exchange) -> bool:
    named = any(ABUNDANT_NAMES.fullmatch(word) for word in exchange.words)
    return named or exchange.is_oxygen or exchange.formula in ABUNDANT


def _listed(rows: list) -> str:
    return " and ".join(
        f"{abs(row.carbon_share):.0%} of its carbon as {row.name} (at {row.temperature:g} °C)"
        if abs(row.carbon_share) > 0
        else f"{abs(row.median):.3g} mmol/gDW/h of {row.name} (at {row.temperature:g} °C)"
        for row in rows
    )
