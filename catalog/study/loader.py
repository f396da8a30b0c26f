"""From a study file to a Study."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from catalog.storage.cache import DiskCache
from catalog.study import enzyme_tables
from catalog.study.culture_columns import expected_headers
from catalog.study.datasets import (
    load_cultures,
    load_observations,
    make_flux,
    make_maintenance,
    with_settings,
)
from catalog.study.errors import StudyErrors
from catalog.study.file import CultureSpec, DatasetSpec
from catalog.study.models import load_model
from catalog.study.prior import make_space, prior_table
from catalog.study.sources import DERIVED, Recipe, StudyFile
from catalog.study.strains import as_experiments, strain_names, strain_of_each, with_strains
from catalog.tables import Table, from_frame, read_table
from etcmodel.cache import Arrays
from etcmodel.kcat_prior import fitting_kcats
from etcmodel.media import measured_products, with_small_byproducts
from etcmodel.network.medium import carbon_uptake
from etcmodel.network.naming import Naming
from etcmodel.network.network import Enzyme, Flux, Network
from etcmodel.parameters.settings import BlockSettings
from etcmodel.study import Dataset, Study
from etcmodel.yield_prior import with_yield_prior
from solvers.errors import EtcflowError

RESERVED = ("r2", "particle", "id", "generation")  # columns beside the datasets' in score tables


def load_study(name_or_path: str | Path | Mapping[str, Any] | StudyFile) -> Study:
    """Load a built-in study, a study file or a dictionary of its keys. Errors come together."""
    given = StudyFile.in_memory(name_or_path) if isinstance(name_or_path, Mapping) else name_or_path
    return _Loader(given if isinstance(given, StudyFile) else StudyFile(given)).load()


class _Loader:
    def __init__(self, file: StudyFile) -> None:
        self.file, self.path, self.spec = file, file.path, file.spec
        self.problems, self.notes, self.cache = StudyErrors(), list(file.spec.notes), DiskCache()

    def load(self) -> Study:
        spec, problems, inputs = self.spec, self.problems, self.file.checksums()
        strains = strain_names(spec, f"{self.path}, ", problems)
        problems.raise_any()
        models = self._models()
        problems.raise_any()
        enzymes = tuple({e.id: e for network in models.values() for e in network.enzymes}.values())
        self.notes += [note for network in models.values() for note in network.notes]
        with problems.at(f"{self.path}, prior"):
            table = (
                self._table(spec.prior.table, enzyme_tables.HEADERS) if spec.prior.table else None
            )
            symbols = {g: s for network in models.values() for g, s in network.gene_symbols.items()}
            priors = prior_table(spec, enzymes, table, self.notes, symbols)
            enzymes = enzyme_tables.described(enzymes, priors)
        read = [
            self._dataset(name, dataset, models[dataset.model or spec.model], enzymes)
            for name, dataset in spec.datasets.items()
        ]
        read = as_experiments(read, spec) if strains else read
        datasets = [self._with_assumptions(dataset, read) for dataset in read]
        panel = self._panel(models.values())
        problems.raise_any()
        space = make_space(priors, spec, self.notes)
        for name, settings in spec.fit:
            with problems.at(f"{self.path}, fit.{name}"):
                if isinstance(settings, BlockSettings):
                    space = space.with_block(settings.block(enzymes, datasets))
        problems.raise_any()
        folder = self.path.resolve().parent.name
        study = Study(
            name=spec.name or (folder if self.path.stem == "study" else self.path.stem),
            enzymes=enzymes,
            space=space,
            datasets=tuple(datasets),
            measured_tm=frozenset(priors.index[priors.Tm_measured]),
            panel=panel,
            notes=tuple(dict.fromkeys(self.notes)),
            inputs=inputs,
            cache=self.cache,
        )
        return self._with_kcats(with_strains(study, spec, strains, f"{self.path}, ", problems))

    def _panel(self, networks: Collection[Network]) -> dict[str, Flux]:
        panel = {}
        for label, weights in self.spec.panel.items():
            for network in networks:
                with self.problems.at(f"{self.path}, panel.{label}"):
                    panel[label] = make_flux(network, weights)
        return panel

    def _with_kcats(self, study: Study) -> Study:
        """A turnover table replaces the model's kcats, and is their prior if they are fitted."""
        ln_sd: dict[str, float] = {}
        if self.spec.turnover:
            from catalog.turnover.link import apply_turnover

            keys = self.spec.turnover.model_dump(exclude_none=True)
            with self.problems.at(f"{self.path}, turnover"):
                study, ln_sd = apply_turnover(study, self.file.locate(keys.pop("table")), **keys)
        if self.spec.fit.kcats:
            with self.problems.at(f"{self.path}, fit.kcats"):
                study = fitting_kcats(study, self.spec.fit.kcats, ln_sd)
        self.problems.raise_any()
        return study

    def _models(self) -> dict[str | None, Network]:
        spec, models = self.spec, dict[str | None, Network]()
        for name in dict.fromkeys(d.model or spec.model for d in spec.datasets.values()):
            with self.problems.at(f"{self.path}, model"):
                if name is None:
                    raise EtcflowError("this key is required, for the study or for each dataset")
                models[name] = load_model(
                    self.file.source(name), spec.pool_metabolite, spec.growth_reaction
                )
        return models

    def _table(self, name: str, expect: Iterable[str]) -> Table:
        if not name.startswith(DERIVED):
            return read_table(self.file.source(name), expect)
        recipe = Recipe.named(name)
        paths = [self.file.locate(file) for file in recipe.files]

        def derive() -> Arrays:
            module = import_module(recipe.module)
            table = from_frame(getattr(module, recipe.function)(*paths), name)
            return {"cells": np.array([(c.header, *c.cells) for c in table.columns]).T}

        key = repr((name, self.file.checksums_of(name)))
        header, *rows = self.cache(key, derive)["cells"].tolist()
        return Table(name, header, dict(enumerate(rows, 2)))

    def _dataset(
        self, name: str, spec: DatasetSpec, network: Network, enzymes: tuple[Enzyme, ...]
    ) -> Dataset:
        problems, place, shared = self.problems, f"{self.path}, datasets.{name}.", f"{self.path}, "
        if name in RESERVED or not re.fullmatch(r"\w[\w.+-]*", name):
            problems.add(
                f"{place[:-1]}: a dataset's name takes letters, digits and _ . + -, "
                f"and may not be {' or '.join(RESERVED)}"
            )
        network = with_settings(network, self.spec, enzymes, shared, problems)
        network = with_settings(network, spec, enzymes, place, problems)
        if (strain := strain_of_each(self.spec)[name]) in self.spec.strains:
            lacking = CultureSpec(knockouts=self.spec.strains[strain].knockouts)
            network = with_settings(
                network, lacking, enzymes, f"{shared}strains.{strain}.", problems
            )
        found: dict[str, Any] = {"maintenance": None, "observations": (), "observables": {}}
        with problems.at(f"{place if spec.maintenance else shared}maintenance"):
            maintenance = spec.maintenance or self.spec.maintenance
            found["maintenance"] = make_maintenance(network, maintenance)
        notes: list[str] = []
        # Only the pool settles an enzyme's use. Each is listed under every one of its names.
        naming, pooled = Naming([network], enzymes), compress(network.enzymes, network.pooled)
        named = [replace(e, gene=gene) for e in pooled for gene in naming.names(e.id)]
        with problems.at(place[:-1]):
            table = self._table(spec.table, expected_headers(spec))
            if spec.cultures:
                found |= load_cultures(spec, self.spec, network, table, notes)
            else:
                found |= load_observations(spec, named, table, notes)
        for observable, weights in spec.observables.items():
            with problems.at(f"{place}observables.{observable}"):
                found["observables"][observable] = make_flux(network, weights)
        if spec.kind == "chemostat" and (spec.substrate or not spec.cultures):
            with problems.at(f"{place}substrate"):
                found["substrate"] = _substrate(network, spec, self.cache)
        found |= spec.model_dump(include={"synthetic", "credit", "pooled_r2"})
        found["learns_error"] = not spec.sd_covers_model_error
        self.notes += [f"{name}: {note}" for note in notes]
        return Dataset(name, spec.kind, network, **found)

    def _with_assumptions(self, dataset: Dataset, datasets: Iterable[Dataset]) -> Dataset:
        """With what stands in for the by-products and the uptake that were not measured."""
        spec, notes = self.spec.datasets[dataset.name], list[str]()
        place, shared = f"{self.path}, datasets.{dataset.name}.", f"{self.path}, "
        if self.spec.byproducts is not None or spec.byproducts is not None:
            with self.problems.at(f"{place if spec.byproducts else shared}byproducts"):
                allowed = [*(self.spec.byproducts or ()), *(spec.byproducts or ())]
                # Strains must not differ just because a product was measured in only one.
                others = (d for d in datasets if d.strain and d.experiment == dataset.experiment)
                allowed += sorted({product for d in others for product in measured_products(d)})
                dataset = with_small_byproducts(dataset, allowed, self.cache)
        if share := spec.yield_prior:
            with self.problems.at(f"{place}yield_prior"):
                dataset = with_yield_prior(dataset, share.mean, share.sd, notes, self.cache)
        self.notes += [f"{dataset.name}: {note}" for note in notes]
        return dataset


def _substrate(network: Network, spec: DatasetSpec, cache: DiskCache) -> Flux:
    return make_flux(network, spec.substrate) if spec.substrate else carbon_uptake(network, cache)
