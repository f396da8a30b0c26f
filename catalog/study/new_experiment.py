"""The experiment that a new study describes: its datasets, medium and by-products."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from catalog.storage.cache import DiskCache
from catalog.study.culture_columns import find_columns
from catalog.study.culture_media import MediumMaker, RowMedium
from catalog.study.culture_rows import kinds_of
from catalog.study.cultures import read_cultures
from catalog.study.file import DatasetSpec
from catalog.study.measurements import COLUMN, read_experiment, read_experiments
from catalog.tables import Table
from etcmodel.media import fastest_growth
from etcmodel.network.byproducts import fermentation_products, overflow_products
from etcmodel.network.exchanges import Exchange, exchanges, find_exchange
from etcmodel.network.medium import carbon_sources, describe, with_medium
from etcmodel.network.minimal_medium import Change, main_substrate, minimal_medium
from etcmodel.network.network import Network
from etcmodel.study import Medium, Observation
from solvers.errors import EtcflowError, some

_DATASET_NAMES = {"batch": "growth", "chemostat": "chemostat"}


@dataclass(frozen=True)
class NewDataset:
    name: str
    spec: DatasetSpec
    observations: list[Observation]
    remarks: list[str]
    media: Mapping[str, Medium]
    measured: frozenset[str]  # the reactions of its observables


@dataclass(frozen=True)
class NewExperiment:
    network: Network  # with the medium
    medium: list[Change]
    not_secreted: list[Exchange]
    byproducts: list[Exchange] | None  # None leaves them all open


def read_datasets(table: Table, spec: DatasetSpec, network: Network) -> list[NewDataset]:
    """A growth curve, or from a table of cultures a dataset for each kind of culture in it."""
    if not _has_cultures(table, spec, network):
        seen, _, remarks = read_experiment(table, spec)
        return [NewDataset("growth", spec, seen, remarks, {}, frozenset())]
    datasets = []
    for kind in sorted(set(kinds_of(table, spec, network)) - {""}) or ["batch"]:
        own = spec.model_copy(update={"cultures": True, "kind": kind})
        read = read_cultures(table, own, network, cache=DiskCache())
        seen, _, remarks = read.experiment
        measured = frozenset(r for flux in read.observables.values() for r in flux)
        datasets.append(NewDataset(_DATASET_NAMES[kind], own, seen, remarks, read.media, measured))
    return datasets


def growth_columns(table: Table, spec: DatasetSpec, network: Network) -> list[str]:
    """The labels of a table's columns of growth rates, if it has several that are not media."""
    if _has_cultures(table, spec, network):
        return []
    labels = (experiment.reading.labels.get(COLUMN) for experiment in read_experiments(table, spec))
    return list(dict.fromkeys(filter(None, labels)))


def _has_cultures(table: Table, spec: DatasetSpec, network: Network) -> bool:
    """Whether it says more of its cultures than their temperatures and growth rates."""
    found = find_columns(table, spec, network)
    stated = spec.celsius is not None or spec.uptake == "imposed"
    if stated or found.rates or found.roles.keys() & {"carbon", "oxygen", "dilution"}:
        return True
    if column := found.roles.get("medium"):
        names = [label for name, label in spec.where.items() if table.find(name) is column]
        names = names or list(dict.fromkeys(column.cells))
    else:
        names = [e.reading.labels.get(COLUMN, "") for e in read_experiments(table, spec)]
    # Names such as LB and WT are mere labels, of which a study takes one.
    maker, understood = MediumMaker(network, {}, {}, DiskCache()), False
    for cell in dict.fromkeys(names):
        try:
            maker.read(cell, row := RowMedium())
        except EtcflowError:
            continue
        understood |= row != RowMedium()
    return understood


def design_experiment(
    network: Network,
    datasets: Sequence[NewDataset],
    limits: Mapping[str, float],
    byproducts: Sequence[str],
    as_saved: bool,
    notes: list[str],
) -> NewExperiment:
    """`network` has the user's `limits`. With `as_saved`, the rest stays as its file has it."""
    stated = [Change(find_exchange(network, name), float(v), "") for name, v in limits.items()]
    opened = [find_exchange(network, name) for name in byproducts]
    forced = describe(network, cache=DiskCache()).forced
    tailored = [e for e in exchanges(network).values() if e.carbons and forced.keys() & {*e.uptake}]
    if tailored and not as_saved:
        notes.append(
            f"The model file forces the exchange of {_names(tailored)}, so it describes one "
            "experiment. Its medium and secretions are left as they are."
        )
    if as_saved or tailored:
        return NewExperiment(network, stated, [], opened or None)
    named = {change.exchange.id for change in stated}
    fastest = fastest_growth(o for dataset in datasets for o in dataset.observations)
    sources = main_substrate(carbon_sources(network, DiskCache()), named, fastest)
    lifted = [
        Change(e, math.inf, f"in excess; the model file has {e.limit:.4g}")
        for e in exchanges(network).values()
        if 0 < e.limit < math.inf and (e in sources or not e.organic) and e.id not in named
    ] * (network.pool < math.inf)
    network = _with_changes(network, lifted)
    media = [network.with_bounds(m.bounds) for d in datasets for m in d.media.values()]
    spoken = {r for d in datasets for r in d.measured}
    spoken |= {r for d in datasets for medium in d.media.values() for r in medium.bounds}
    exempt = {e.id for e in exchanges(network).values() if e.organic and spoken & {*e.uptake}}
    exempt |= {e.id for e in exchanges(network).values() if not e.limit and spoken & {*e.uptake}}
    exempt |= named | {e.id for e in (*sources, *opened)}
    minimal = minimal_medium([network, *media], exempt, fastest)
    network = _with_changes(network, minimal.uptakes)
    grown = [_with_changes(medium, minimal.uptakes) for medium in media] or [network]
    fermented = [e for e in fermentation_products(grown, DiskCache()) if e.id not in _ids(opened)]
    experiment = NewExperiment(
        network, [*stated, *lifted, *minimal.uptakes], minimal.retained, [*opened, *fermented]
    )
    notes += _explained(experiment, lifted, minimal.uptakes, fermented)
    if minimal.bulk:
        notes.append(
            f"Growth needs more {_names(minimal.bulk)} than cells can hold, so yields and uptakes "
            f"may be far off. Check that the growth reaction {network.growth} is balanced, and "
            "that it gives back ADP for the ATP that it spends."
        )
    allowed = _ids([*opened, *fermented])
    closed = [
        e for e in overflow_products(network) if not (e.id in allowed or spoken & {*e.uptake})
    ]
    notes.append(
        "By-products that were not measured are held near zero. "
        + (f"Left free, the model would secrete {_names(closed)}. " if closed else "")
        + "Name any that your cells make with --byproducts."
    )
    return experiment


def _ids(chosen: Sequence[Exchange]) -> set[str]:
    return {exchange.id for exchange in chosen}


def _with_changes(network: Network, changes: Sequence[Change]) -> Network:
    return with_medium(network, {change.exchange.id: change.limit for change in changes})


def _explained(
    experiment: NewExperiment,
    lifted: Sequence[Change],
    changed: Sequence[Change],
    fermented: Sequence[Exchange],
) -> list[str]:
    parts = {
        "closes": [c.exchange for c in changed if not c.limit],
        "allows only what growth needs of": [c.exchange for c in changed if c.limit],
        "lifts the model file's limit on": [c.exchange for c in lifted],
        "stops the secretion of": experiment.not_secreted,
    }
    done = [f"{verb} {_names(chosen)}" for verb, chosen in parts.items() if chosen]
    notes = [f"To make the medium minimal, the study {'; '.join(done)}."] * bool(done)
    if fermented:
        notes.append(f"The cells cannot respire, so they may secrete {_names(fermented)}.")
    return notes


def _names(chosen: Sequence[Exchange]) -> str:
    return some([exchange.common_name for exchange in chosen], 8)
