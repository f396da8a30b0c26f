"""From the published data and a user's files to the tables that learning starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from catalog.storage.cache import DiskCache
from catalog.turnover import ecoli
from catalog.turnover.features import read_features
from catalog.turnover.ids import directions_of
from catalog.turnover.omics import read_kappmax
from catalog.turnover.proteins import read_fasta, read_structures
from catalog.turnover.tables import per_chain, read_turnover
from etcmodel.network.readers import read_raw
from etcmodel.thermal import ZERO_CELSIUS
from etcmodel.turnover.examples import FEATURES, FLUX, Mapper
from etcmodel.turnover.features import log_flux, model_features, summarise
from etcmodel.turnover.fluxes.carbon13 import fitted_flux
from etcmodel.turnover.fluxes.environments import ENVIRONMENTS, Sampler, mean_flux
from etcmodel.turnover.learning.predictions import reaction_rows
from etcmodel.turnover.learning.training import available, labelled, training_table
from etcmodel.turnover.metabolism import Metabolism, from_raw
from solvers.errors import EtcflowError


@dataclass(frozen=True)
class Inputs:
    """Without a model, the files describe iML1515. No environments means no sampled flux."""

    model: Path | None = None
    sequences: Path | None = None
    structures: Path | None = None
    features: Sequence[Path] = ()
    labels: Path | None = None
    proteomics: Path | None = None
    fluxes: Path | None = None
    celsius: float | None = None
    environments: int = ENVIRONMENTS
    seed: int = 0


class Tables(NamedTuple):
    rows: pd.DataFrame  # the model's reactions, with their features
    training: pd.DataFrame
    notes: list[str]


def read_metabolism(path: Path) -> Metabolism:
    try:
        model = from_raw(read_raw(path))
        if model.enzymatic.empty:
            raise EtcflowError("the model has no gene rules, so its reactions have no enzymes")
        return model
    except EtcflowError as error:
        raise EtcflowError(f"{path}: {error}") from None


def _sampled(model: Metabolism, inputs: Inputs, mapper: Mapper, notes: list[str]) -> pd.Series:
    if not inputs.environments:
        return pd.Series(dtype=float)
    sampler = Sampler(model.network, DiskCache(), mapper)
    counts = ", ".join(
        f"{len(sources)} of {element}" for element, sources in sampler.sources.items()
    )
    notes.append(
        f"Flux is the mean over {inputs.environments:,} environments, from these sources: {counts}."
    )
    return mean_flux(sampler, inputs.environments, inputs.seed, mapper, DiskCache())


def _ecoli_features(model: Metabolism, flux: pd.Series) -> pd.DataFrame:
    """Computed where the inputs are public, and as published where they are not."""
    computed = model_features(model, flux).drop(columns=[] if len(flux) else FLUX)
    return computed.combine_first(ecoli.features().drop(columns=computed.columns, errors="ignore"))


def _own_features(model: Metabolism, inputs: Inputs, notes: list[str]) -> list[pd.DataFrame]:
    tables = []
    if inputs.structures:
        by_gene, strangers = read_structures(inputs.structures, model)
        if by_gene.empty:
            raise EtcflowError(
                f"no file in {inputs.structures} is of a gene of the model: name each for its gene"
            )
        if strangers:
            notes.append(f"Structures of no gene of the model: {', '.join(strangers)}.")
        tables.append(summarise(model, by_gene))
    return tables + [read_features(path, model, notes) for path in inputs.features]


def _own_labels(model: Metabolism, inputs: Inputs, notes: list[str]) -> pd.DataFrame:
    parts = []
    if inputs.labels:
        table = read_turnover(inputs.labels)
        table = table[table["measured"]]
        if table.empty:
            raise EtcflowError(f"{inputs.labels} holds predictions only: labels are measurements")
        for place in table.loc[table["kind"] == "", "where"][:1]:
            raise EtcflowError(f"{place} states no kind: call the column 'kcat' or 'kappmax'")
        keys = directions_of(inputs.labels.name, table, model, notes)
        columns = {"direction": keys, "target": table["kind"], "label": np.log10(per_chain(table))}
        columns["ph"] = table["ph"].where(table["kind"] == "kcat")
        parts.append(table[["celsius"]].assign(**columns).loc[keys.index].drop_duplicates())
    if bool(inputs.proteomics) != bool(inputs.fluxes):
        raise EtcflowError("kapp,max takes both --proteomics and --fluxes")
    if inputs.proteomics and inputs.fluxes:
        parts.append(
            read_kappmax(inputs.proteomics, inputs.fluxes, model, notes).assign(celsius=np.nan)
        )
        notes.append(f"The proteomics and fluxes give kapp,max for {len(parts[-1])} reactions.")
    labels = pd.concat(parts or [ecoli.labels().iloc[:0]], ignore_index=True)
    celsius = labels["celsius"].fillna(np.nan if inputs.celsius is None else inputs.celsius)
    in_vitro = labels["target"] == "kcat"
    return labels.assign(
        celsius=celsius, inverse_kelvin=1 / (celsius.where(in_vitro) + ZERO_CELSIUS)
    )


def prepare(inputs: Inputs, mapper: Mapper = map) -> Tables:
    """Every file is read before any flux is sampled, so that a mistake in one shows at once."""
    notes: list[str] = []
    reference = ecoli.metabolism()
    model = read_metabolism(inputs.model) if inputs.model else reference
    if inputs.sequences:
        model = model.with_sequences(read_fasta(inputs.sequences, model))
    tables, labels = _own_features(model, inputs, notes), _own_labels(model, inputs, notes)
    flux = _sampled(model, inputs, mapper, notes)
    features = model_features(model, flux) if inputs.model else _ecoli_features(model, flux)
    for table in tables:
        features = table.combine_first(features)
    names = [*FEATURES, *(name for name in features if name not in FEATURES)]
    published = features
    if inputs.model:
        published = _ecoli_features(reference, _sampled(reference, inputs, mapper, []))
        known = available(model, features)
        if lacking := [name for name in FEATURES if name not in known]:
            notes.append(
                f"Known for too few of the model's reactions to be used: {', '.join(lacking)}."
            )
        names = [name for name in names if name in known]
    training = training_table(
        labelled(reference, published, ecoli.labels()),
        labelled(model, features, labels),
        names,
        not inputs.model,
    )
    return Tables(reaction_rows(model, features[names]), training, notes)


def flux_sources(
    rows: pd.DataFrame | None, mapper: Mapper = map
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """iML1515's log10 flux from each source, and how well the 13C measurements are fitted.

    `rows` holds the sampled flux, if there is any.
    """
    fitted, agreement = fitted_flux(ecoli.metabolism(), ecoli.carbon13_fluxes(), mapper)
    fluxes = {} if rows is None else {"sampled": rows.set_index("key")[FLUX]}
    fluxes |= {"published": ecoli.features()[FLUX], "13C": log_flux(fitted)}
    return pd.DataFrame(fluxes).rename_axis("direction"), agreement
