"""The strains of a study file: which datasets are whose, and how each strain may differ."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from catalog.study.errors import StudyErrors
from catalog.study.file import CultureSpec, StrainSpec, StudySpec
from etcmodel.parameters import strains as kinds
from etcmodel.parameters.strains import StrainBlock
from etcmodel.study import Abundance, Dataset, Strain, Study
from solvers.errors import EtcflowError, some, unknown

MOST_STRAINS = 24
UNNAMED = "reference"  # the strain of the datasets that name none, where others do
# Nine in ten changes lie within these, in K or as the logarithm of a factor.
SIZES = {
    kinds.STABILITY: 4.0,
    kinds.OPTIMUM: 4.0,
    kinds.RATE: math.log(1.35),
    kinds.MAINTENANCE: math.log(2.5),
    kinds.SHIFT: 12.0,
    kinds.KCAT: math.log(10.0),
}
BESIDE_NAMED = 0.25  # the factor on the general sizes where the mutations are known


def strain_of_each(spec: StudySpec) -> dict[str, str]:
    """By dataset. All are "" in a study that names no strain."""
    named = {name: dataset.strain for name, dataset in spec.datasets.items()}
    rest = (spec.reference_strain or UNNAMED) if any(named.values()) else ""
    return {name: strain or rest for name, strain in named.items()}


def strain_names(spec: StudySpec, place: str, problems: StudyErrors) -> list[str]:
    """The reference comes first."""
    names = [name for name in dict.fromkeys(strain_of_each(spec).values()) if name]
    stated = {f"strains.{name}": name for name in spec.strains}
    stated |= {"reference_strain": spec.reference_strain} if spec.reference_strain else {}
    for key, name in stated.items():
        if name not in names:
            lacking = f'no dataset has the key strain = "{name}"'
            problems.add(f"{place}{key}: {unknown('strain', name, names) if names else lacking}")
    with problems.at(f"{place}datasets"):
        require_few(names)
    return sorted(names, key=lambda name: name != spec.reference_strain)


def require_few(names: Sequence[str]) -> None:
    if len(names) > MOST_STRAINS:
        raise EtcflowError(
            f"there are {len(names):,} strains ({some(names, 4)}), and a study takes at most "
            f"{MOST_STRAINS}: choose some, in NewStudy with --strains"
        )


def with_strains(
    study: Study, spec: StudySpec, names: Sequence[str], place: str, problems: StudyErrors
) -> Study:
    """The study with a block of differences for each strain but the first of `names`."""
    if not names:
        return study
    curves, strains = study.space.traits(study.prior.mean).curves, []
    for name in names:
        own, genes = spec.strains.get(name, StrainSpec()), dict[str, list[int]]()
        for gene in own.genes:
            with problems.at(f"{place}strains.{name}.genes"):
                enzymes = study.naming.find_enzymes(gene)
                genes[study.naming.symbol(enzymes[0])] = study.naming.positions(enzymes)
        strains.append(Strain(name, tuple(genes), tuple(own.knockouts)))
        datasets = [dataset for dataset in study.datasets if dataset.strain == name]
        if name != names[0]:
            with problems.at(f"{place}strains.{name}"):
                sizes = _sizes(own, datasets, _fits_temperature(study, spec))
                owned, gaps = [d.name for d in datasets], curves.tm - curves.topt
                study = study.with_block(StrainBlock.of(name, owned, sizes, genes, gaps))
                if len(set(study.prior.names)) < len(study.prior.names):
                    raise EtcflowError(
                        "its parameters would have the same names as another strain's, since a "
                        "space in a name becomes _. Rename one of the two"
                    )
        elif keys := list(own.model_dump(exclude_defaults=True, exclude={"knockouts"})):
            problems.add(
                f"{place}strains.{name}.{keys[0]}: {name} is the reference, from which the others "
                "differ. Give this key to them, or choose another with reference_strain"
            )
    return replace(study, strains=tuple(strains))


def as_experiments(datasets: Sequence[Dataset], spec: StudySpec) -> list[Dataset]:
    """Datasets of different strains are one experiment if their cultures have the same keys.

    Where a strain has several such datasets, they are paired with another's in the file's order.
    """
    strain_of, seen, matched = strain_of_each(spec), Counter[tuple](), []
    first: dict[tuple, str] = {}
    for dataset in datasets:
        own, strain = spec.datasets[dataset.name], strain_of[dataset.name]
        proteome = any(isinstance(o, Abundance) for o in dataset.observables.values())
        keys = own.model_dump(include=set(CultureSpec.model_fields))
        setting = dataset.kind, own.cultures, proteome, repr(_in_order(keys))
        seen[strain, setting] += 1
        experiment = first.setdefault((setting, seen[strain, setting]), dataset.name)
        matched.append(replace(dataset, strain=strain, experiment=experiment))
    # An error that one strain learned alone could stand in for its difference.
    learning = {dataset.experiment for dataset in matched if dataset.learns_error}
    return [replace(d, learns_error=d.experiment in learning) for d in matched]


def _in_order(keys: dict[str, object]) -> list[object]:
    """The order in which a list or a table was written does not matter."""
    listed = (list(value.items()) if isinstance(value, dict) else value for value in keys.values())
    return [sorted(value) if isinstance(value, list) else value for value in listed]


def _fits_temperature(study: Study, spec: StudySpec) -> bool:
    fixed = spec.fit.kcats is not None and spec.fit.kcats.thermal is False
    return not fixed and study.observations["temperature"].nunique() > 1


def _sizes(own: StrainSpec, datasets: Sequence[Dataset], thermal: bool) -> dict[str, float]:
    """The stated sizes, and the defaults of the changes that this study could show."""
    sizes = dict(SIZES)
    if own.genes or own.knockouts:
        sizes |= {kind: BESIDE_NAMED * SIZES[kind] for kind in kinds.GENERAL}
    if not thermal:
        sizes |= dict.fromkeys(kinds.IN_KELVIN, 0.0)
    if lacking := [dataset.name for dataset in datasets if dataset.maintenance is None]:
        sizes[kinds.MAINTENANCE] = 0.0
        if (own.maintenance_fold or 1) > 1:
            raise EtcflowError(
                f"maintenance_fold: the dataset {lacking[0]!r} states no maintenance to start "
                "from: set maintenance, in mmol ATP/gDW/h"
            )
    stated = {
        kinds.STABILITY: own.stability_kelvin,
        kinds.OPTIMUM: own.optimum_kelvin,
        kinds.RATE: own.rate_fold and math.log(own.rate_fold),
        kinds.MAINTENANCE: own.maintenance_fold and math.log(own.maintenance_fold),
    }
    return sizes | {kind: size for kind, size in stated.items() if size is not None}
