"""The experiment that a study really describes, in words."""

import numpy as np

from etcmodel.checks.strains import describe_strains
from etcmodel.network.medium import describe
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.parameters.saturation import SATURATION
from etcmodel.study import Dataset, Study
from solvers.errors import some
from solvers.program import Floats

MOST_ENZYME = 0.5  # g/gDW; microbes are 0.4 to 0.6 protein, and not all of it is enzymes


def describe_experiments(study: Study) -> dict[str, list[str]]:
    """For each dataset: carbon source, oxygen, forced fluxes, growth cap, maintenance and pool."""
    return {dataset.name: _lines(study, dataset) for dataset in study.datasets}


def describe_study(study: Study) -> str:
    """The enzymes, each experiment and the assumptions, as text."""
    measured = len(study.measured_tm)
    lines = [f"Study {study.name}: {len(study.enzymes)} enzymes, {measured} with a measured Tm"]
    if free := np.count_nonzero(study.prior.sd[study.prior.where(LN_KCAT)]):
        lines[0] += f", and the kcats of {free} are fitted"
    lines += describe_strains(study)
    for name, about in describe_experiments(study).items():
        lines += [f"Dataset {name}", *(f"  {line}" for line in about)]
    return "\n".join([*lines, *(f"note: {note}" for note in study.notes)])


def _lines(study: Study, dataset: Dataset) -> list[str]:
    celsius = [condition.celsius for condition in dataset.conditions]
    network, upkeep = dataset.network, None
    if maintenance := dataset.maintenance:
        network = network.with_bounds({maintenance.reaction: (0.0, np.inf)})
        upkeep = (
            f"{_span(list(map(maintenance.flux, celsius)))} mmol ATP/gDW/h ({maintenance.reaction})"
        )
    culture = "batch"
    if dataset.kind == "chemostat":
        dilution = _span([condition.dilution for condition in dataset.conditions])
        culture = f"chemostat at {dilution} 1/h with least {' and '.join(dataset.substrate or ())}"
    held_out = f", and {len(dataset.held_out)} held out" if dataset.held_out else ""
    saturation = f"{study.saturation:.3g}"
    for sd in study.prior.sd[study.prior.where(SATURATION)]:
        saturation = f"fitted, from {saturation} ± {sd:.2g}"
    pool = (
        f"{network.pool:.4g} g/gDW × saturation {saturation}" if network.pool < np.inf else "none"
    )
    caps = int(np.isfinite(network.caps).sum())
    return [
        f"Culture: {culture}, {_span(celsius)} °C, {len(dataset.observations)} values{held_out}",
        *([f"Media: {some(list(dataset.media), 12, '; ')}"] if dataset.media else ()),
        *describe(network, upkeep, study.cache).lines(),
        f"Protein pool: {pool}" + (f"; {caps} enzymes have caps of their own" if caps else ""),
        *(dataset.reading.lines() if dataset.reading else ()),
    ]


def _span(values: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (min(values), max(values))))


def protein_warning(study: Study, particles: Floats) -> str | None:
    """Say so if these particles' median pool is more enzyme than a cell can hold."""
    saturation = study.space.traits(np.median(np.atleast_2d(particles), axis=0)).saturation
    pools = [d.network.pool for d in study.datasets if d.network.pool < np.inf]
    mass = max(pools, default=0.0) * saturation
    if mass <= MOST_ENZYME:
        return None
    return (
        f"A saturation factor of {saturation:.3g} makes the pool {mass:.2g} g of enzyme per gDW, "
        f"where more than {MOST_ENZYME} is implausible. The model's kcats are too low or its "
        "medium is poorer than the experiment's, so do not read its enzyme masses as real"
    )
