"""A study file and a prior table, from a model and a table of growth rates or cultures."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from catalog.sources import locate
from catalog.storage.cache import DiskCache
from catalog.study.culture_columns import expected_headers
from catalog.study.enzyme_tables import merge_enzyme_tables
from catalog.study.file import DatasetSpec
from catalog.study.loader import load_study
from catalog.study.medium import parse_medium
from catalog.study.meltome import MELTOME, meltome_table, offer
from catalog.study.models import load_model
from catalog.study.new_experiment import NewExperiment, design_experiment
from catalog.study.new_strains import StrainOptions, read_strains
from catalog.study.placement import Placement, place
from catalog.study.sources import StudyFile
from catalog.study.writing import (
    prior_text,
    reference,
    save_model,
    save_table,
    study_text,
    write_study,
)
from catalog.tables import read_table
from etcmodel.checks.proposal import FitProposal, propose_fit
from etcmodel.network.medium import describe, find_maintenance, with_medium
from etcmodel.network.network import Network
from etcmodel.prior_defaults import INDEPENDENT, WITH_SHIFTS, EnzymeDefaults, complete
from solvers.errors import EtcflowError, unknown

STARTS, UPTAKES = ("minimal", "saved"), ("predicted", "imposed")
TableSource: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Created:
    file: StudyFile
    notes: list[str]

    @property
    def path(self) -> Path:
        return self.file.path


def new_study(
    model: str | Path | Any,
    growth: TableSource,
    into: str | Path | None,
    medium: str | Mapping[str, float] = "",
    enzymes: Sequence[TableSource] = (),
    best_celsius: float | None = None,
    pool_metabolite: str | None = None,
    growth_reaction: str | None = None,
    where: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
    byproducts: Sequence[str] = (),
    celsius: float | None = None,
    uptake: str = "predicted",
    start: str = "minimal",
    strains: StrainOptions | None = None,
) -> Created:
    """Write `into`/study.toml and prior.csv. The user's own files or edits are never replaced.

    Without `into` the study stays in memory. With it, a model or growth table that is in memory is
    saved there too.
    `enzymes` are tables of measured or predicted Tm, Topt, T90 and length; the first has priority.
    "meltome" among them stands for that atlas.
    `where` chooses one of the table's experiments, and `ignore` names columns not to be read.
    A table with several strains gives a study that compares them, with the options in `strains`.
    `celsius` and `uptake` are the keys of a dataset of cultures. The medium is made minimal, and
    products other than `byproducts` are held small, unless `start` is "saved".
    """
    for kind, given, choices in (("start", start, STARTS), ("uptake", uptake, UPTAKES)):
        if given not in choices:
            raise EtcflowError(unknown(kind, given, choices))
    folder, notes = None if into is None else Path(into).expanduser().resolve(), list[str]()
    network_as_read = load_model(_source(model), pool_metabolite, growth_reaction)
    spec = DatasetSpec(table="", where=dict(where or {}), ignore=list(ignore))
    spec = spec.model_copy(update={"celsius": celsius, "uptake": uptake})
    table = read_table(_source(growth), expected_headers(spec))
    limits = parse_medium(medium) if isinstance(medium, str) else dict(medium)
    network = with_medium(network_as_read, limits)
    datasets, mutations = read_strains(table, spec, network, strains or StrainOptions(), notes)
    experiment = design_experiment(network, datasets, limits, byproducts, start == "saved", notes)
    from_data = best_celsius is None
    alike = (d.observations for d in datasets if d.spec.kind == datasets[0].spec.kind)
    fullest = max(alike, key=lambda seen: len({o.condition.celsius for o in seen}))
    placed = place(fullest, notes) if best_celsius is None else Placement(best_celsius)
    # One temperature says nothing of how enzymes or maintenance change with it.
    is_curve = len({o.condition.celsius for d in datasets for o in d.observations}) > 1
    defaults = WITH_SHIFTS if is_curve else INDEPENDENT
    priors = _prior(enzymes, network, placed.best_celsius, defaults, notes)
    shifts, prior = placed.shifts(priors) if is_curve else {}, prior_text(priors, network.enzymes)
    fields = {
        "name": folder.name if folder else _name_of(model),
        "best_celsius": placed.best_celsius,
        "shifts": shifts,
        "best_from_data": from_data,
        "pool_metabolite": pool_metabolite,
        "growth_reaction": growth_reaction,
        "datasets": datasets,
        "strains": mutations,
        **_setting(experiment),
    }

    def in_memory(proposal: FitProposal) -> StudyFile:
        keys = tomllib.loads(study_text(proposal=proposal, model="", growth="", **fields))
        keys["model"] = model
        for dataset in keys["datasets"].values():
            dataset["table"] = growth
        keys["prior"]["table"] = pd.read_csv(StringIO(prior), dtype=str, keep_default_na=False)
        return StudyFile.in_memory(keys)

    proposal = propose_fit(load_study(in_memory(FitProposal())), bool(byproducts), placed.headroom)
    notes += _decisions(proposal)
    if folder is None:
        return Created(in_memory(proposal), notes)
    if not _is_path(model):
        model = save_model(folder, model, network_as_read, pool_metabolite, growth_reaction)
    if isinstance(growth, pd.DataFrame):
        growth = save_table(folder, growth)
    files = {"model": reference(model, folder), "growth": reference(growth, folder)}
    write_study(folder, study_text(proposal=proposal, **files, **fields), prior)
    return Created(StudyFile(folder), notes)


def _is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def _name_of(model: Any) -> str:
    return Path(model).stem if _is_path(model) else str(model.id or "unnamed")


def _source(given: Any) -> Any:
    """A file's path, or the object that was given in place of one."""
    return locate(given) if _is_path(given) else given


def _setting(experiment: NewExperiment) -> dict[str, object]:
    network = experiment.network
    setting = describe(network, cache=DiskCache())
    main = [*setting.carbon_sources[:1], *filter(None, [setting.oxygen])]
    shown = [*(e for e in main if e.limit), *(experiment.byproducts or ())]
    return {
        "experiment": experiment,
        "lines": setting.lines(),
        "pool": network.pool if network.pool < math.inf else None,
        "maintenance": find_maintenance(network),
        "panel": {"growth": network.growth} | {e.common_name: e.id for e in shown},
    }


def _decisions(proposal: FitProposal) -> list[str]:
    if prior := proposal.saturation:
        fitted = f"a saturation factor, from {prior['mean']} ± {prior['sd']}"
        return [f"{proposal.reason} The study therefore fits {fitted}."]
    return [f"{proposal.reason} The study therefore fits the kcats."] * proposal.kcats


def _prior(
    tables: Sequence[TableSource],
    network: Network,
    best_celsius: float,
    defaults: EnzymeDefaults,
    notes: list[str],
) -> pd.DataFrame:
    sources = [
        meltome_table(network.enzymes) if _is_path(t) and t == MELTOME else _source(t)
        for t in tables
    ]
    known = merge_enzyme_tables(sources, network.enzymes, notes, network.gene_symbols)
    if tables:
        counts = ", ".join(
            f"{name} for {known[name].count()}" for name in ("Tm", "Topt", "T90", "length")
        )
        notes.append(
            f"The tables give {counts} of the {len(known)} enzymes; the rest are defaults."
        )
    if defaults is WITH_SHIFTS:
        notes += offer(list(compress(network.enzymes, known.Tm.isna())))
    return complete(known, network.enzymes, best_celsius, defaults)
