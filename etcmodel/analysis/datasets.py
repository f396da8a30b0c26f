"""Which dataset, medium and temperature a question is about, and how noisy that dataset is."""

from collections import Counter

import numpy as np

from etcmodel.network.naming import NameIndex
from etcmodel.study import Dataset, Study
from solvers.errors import EtcflowError, some, unknown

COLDEST, HOTTEST = -50.0, 150.0  # °C
FEWEST_FOR_CURVE = 3  # temperatures


def growth_datasets(study: Study) -> list[Dataset]:
    """The batch datasets. A study with none is asked how fast it would grow in its first medium."""
    batches = [dataset for dataset in study.datasets if dataset.kind == "batch"]
    return batches or [study.datasets[0]]


def chosen_dataset(study: Study, name: str | None, medium: str | None = None) -> Dataset:
    """The dataset of this name, or else the first batch one that has this medium.

    The name of a strain leaves the choice among that strain's datasets. Case does not matter.
    """
    datasets = [*growth_datasets(study), *study.datasets]
    if name:
        by_name = [(dataset.name, dataset.name) for dataset in datasets]
        by_strain = [(dataset.strain, dataset.name) for dataset in datasets]
        index = NameIndex([by_name, by_strain])
        if not (datasets := [study.dataset(found) for found in index.get(name)]):
            kind = "dataset or strain" if study.strains else "dataset"
            known = dict.fromkeys(n for d in study.datasets for n in (d.name, d.strain) if n)
            raise EtcflowError(unknown(kind, name, known))
    if medium:
        having = [d for d in datasets if _media_called(d, medium)]
        datasets = having or [d for d in datasets if d.media] or datasets
    return datasets[0]


def measured_media(dataset: Dataset) -> dict[str, list[float]]:
    """Each medium's temperatures. The main medium comes first: the one that was measured in most
    conditions, and among equals the one with the fastest growth."""
    celsius: dict[str, set[float]] = {}
    counts = Counter(condition.medium for condition in dataset.conditions)
    fastest: dict[str, float] = {}
    for seen in dataset.observations:
        at, rate, medium = seen.condition
        celsius.setdefault(medium, set()).add(at)
        rate = seen.value if seen.observable == "growth" else rate
        fastest[medium] = max(fastest.get(medium, 0.0), rate)
    main = max(celsius, key=lambda medium: (counts[medium], fastest[medium]))
    return {medium: sorted(celsius[medium]) for medium in (main, *celsius)}


def shows_temperature(study: Study, dataset: Dataset, medium: str) -> bool:
    """Whether a fit has anything to say of growth against temperature on this medium.

    That takes a measured curve, or a dataset's only medium and fitted thermal parameters.
    """
    curve = len(measured_media(dataset).get(medium, ())) >= FEWEST_FOR_CURVE
    return curve or (not medium and fits_thermal(study))


def fits_thermal(study: Study) -> bool:
    return bool(study.prior.sd[study.space.parts[study.space.thermal]].any())


def on_medium(medium: str) -> str:
    """The words that follow a dataset or a temperature, if its medium has a label."""
    return f" on {medium}" if medium else ""


def chosen_medium(dataset: Dataset, label: str | None) -> str:
    """The medium with this label, or by default the dataset's main one."""
    if not label:
        return next(iter(measured_media(dataset)))
    if not dataset.media:
        raise EtcflowError(f"the dataset {dataset.name!r} has one medium, so none is {label!r}")
    if not (found := _media_called(dataset, label)):
        raise EtcflowError(f"{dataset.name}: {unknown('medium', label, dataset.media)}")
    if len(found) > 1:
        raise EtcflowError(f"{label!r} could be any of the media {some(found, 8, '; ')}")
    return found[0]


def _media_called(dataset: Dataset, label: str) -> list[str]:
    """The media that a label may mean, in any case: "galactose" fits "galactose, anaerobic"."""
    folded = {known: known.casefold() for known in dataset.media}
    return (
        [known for known in folded if known == label]
        or [known for known in folded if folded[known] == label.casefold()]
        or [known for known in folded if folded[known].startswith(f"{label.casefold()},")]
    )


def require_celsius(celsius: float) -> float:
    if not COLDEST <= celsius <= HOTTEST:
        raise EtcflowError(
            f"the temperature is {celsius:g}: expected °C, from {COLDEST:g} to {HOTTEST:g}"
        )
    return float(celsius)


def growth_sd(dataset: Dataset) -> float:
    """The noise of one growth measurement, or NaN if the dataset has none."""
    stated = [seen.sd for seen in dataset.observations if seen.observable == "growth"]
    return float(np.median(stated)) if stated else np.nan
