"""Flux variability analysis (Mahadevan and Schilling 2003) in batch and chemostat cultures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.datasets import chosen_dataset, chosen_medium, measured_media
from etcmodel.analysis.fva.panel import panel_fluxes
from etcmodel.analysis.fva.ranges import MOST_NAMED_FLUXES, FluxRanges
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.executors import Workers
from etcmodel.network.network import Flux
from etcmodel.particles import particle_array, particle_table
from etcmodel.status import Status
from etcmodel.study import Condition, Dataset, Study
from solvers.errors import EtcflowError, unknown
from solvers.formulations.targets import locked
from solvers.problem import GROWTH, SUBSTRATE
from solvers.program import Floats

FRACTION = 0.999  # as in the code of Pettersen and Almaas 2023
LEAST_SLACK = 1e-7  # a bound exactly on the optimum can leave no state, by rounding
UNBOUNDED = "unbounded"
STATUSES = [*(status.label for status in Status), UNBOUNDED]
KEYS = ["dataset", "medium", "temperature", "dilution", "reaction"]


class Variability:
    """The intervals of some fluxes in one dataset."""

    def __init__(
        self, study: Study, dataset: Dataset, fluxes: Mapping[str, Flux], fraction: float
    ) -> None:
        self.fluxes, self.slack = fluxes, max(1 - fraction, LEAST_SLACK)
        self.culture = culture = Culture(study, replace(dataset, observables={}))
        self._ranges = FluxRanges(
            culture.network, culture.named_fluxes, [*fluxes.values()], study.cache
        )

    def intervals(
        self, particle: Floats, conditions: Sequence[Condition]
    ) -> tuple[NDArray[np.int8], Floats]:
        """Each condition's Status, and (condition, flux, [least, greatest]), NaN where unknown."""
        culture = self.culture
        log_burdens, pool, maintenance = culture.demands(particle, conditions)
        optima = culture.simulate(conditions, log_burdens, pool, maintenance)
        ends = np.full((len(conditions), len(self.fluxes), 2), np.nan)
        self._ranges.forget()
        for k, (condition, steady) in enumerate(zip(conditions, optima, strict=True)):
            if (state := steady.state) is None:
                continue
            bounds = dict(
                locked(condition.dilution, None if maintenance is None else maintenance[k])
            )
            if culture.chemostat:
                least = state[SUBSTRATE]
                bounds[SUBSTRATE] = -np.inf, least + abs(least) * self.slack / (1 - self.slack)
            else:
                bounds[GROWTH] = state[GROWTH] * (1 - self.slack), np.inf
            ends[k] = self._ranges.solve(
                log_burdens[k, culture.enzymes], pool, bounds, state[GROWTH]
            )
        return np.array([steady.status for steady in optima], np.int8), ends


def flux_variability(
    study: Study,
    particles: pd.DataFrame,
    reactions: Sequence[str] = (),
    net: bool = False,
    fraction: float = FRACTION,
    processes: int = 1,
    cluster: str | None = None,
    media: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each particle, condition and reaction: the study's panel, those named, or "all".

    A batch culture keeps `fraction` of its highest growth rate. A chemostat keeps its dilution
    rate, on at most the least substrate uptake / `fraction`. With `net`, each reaction is summed
    over its directions and isozymes. `media` are labels, or "all". By default each dataset is
    analysed on its main medium, since each needs a reduction of its own.
    """
    if not 0 < fraction <= 1:
        raise EtcflowError(f"the fraction of the optimum must be in (0, 1], not {fraction}")
    particles = particle_table(particles)
    values = particle_array(particles, study.space)
    if not len(values):
        raise EtcflowError("there are no particles to analyse")
    chosen = _chosen_media(study, media)
    analyses = {
        (name, medium): Variability(study, study.dataset(name).in_medium(medium), fluxes, fraction)
        for name, fluxes in panel_fluxes(study, reactions, net).items()
        for medium in chosen[name]
    }
    jobs = [
        (name, row, part)
        for name, analysis in analyses.items()
        for conditions in [analysis.culture.dataset.conditions]
        for row in range(len(values))
        for part in (zip(conditions) if len(analysis.fluxes) > MOST_NAMED_FLUXES else [conditions])
    ]
    with Workers(lambda: (analyses, values), processes, cluster) as workers:
        answers = workers.map(_solve, jobs)
    tables = [
        _table(*name, particles.index[row], part, list(analyses[name].fluxes), *answer)
        for (name, row, part), answer in zip(jobs, answers, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def _chosen_media(study: Study, labels: Sequence[str]) -> dict[str, list[str]]:
    """By dataset."""
    measured = {dataset.name: list(measured_media(dataset)) for dataset in study.datasets}
    if not labels or "all" in labels:
        return {name: media[: None if labels else 1] for name, media in measured.items()}
    wanted = {chosen_medium(chosen_dataset(study, None, label), label) for label in labels}
    known = dict.fromkeys(medium for media in measured.values() for medium in media)
    for label in wanted - known.keys():
        raise EtcflowError(unknown("fitted medium", label, known))
    return {name: [m for m in media if m in wanted] for name, media in measured.items()}


def _solve(
    state: tuple[Mapping[tuple[str, str], Variability], Floats],
    job: tuple[tuple[str, str], int, Sequence[Condition]],
) -> tuple[NDArray[np.int8], Floats]:
    (analyses, particles), (name, row, conditions) = state, job
    return analyses[name].intervals(particles[row], conditions)


def _table(
    dataset: str,
    medium: str,
    particle: object,
    conditions: Sequence[Condition],
    reactions: list[str],
    statuses: NDArray[np.int8],
    ends: Floats,
) -> pd.DataFrame:
    low, high = np.sort(ends.reshape(-1, 2)).T + 0.0  # rounding can cross the ends of a point
    status = np.repeat(statuses, len(reactions))
    status[np.isinf(low) | np.isinf(high)] = STATUSES.index(UNBOUNDED)
    unsolved = np.isnan(high)
    status[unsolved & np.repeat(statuses == Status.OPTIMAL, len(reactions))] = Status.FAILED
    low[unsolved] = np.nan
    celsius, dilution = np.repeat([c[:2] for c in conditions], len(reactions), axis=0).T
    with np.errstate(invalid="ignore"):
        midpoint = np.where(status == Status.OPTIMAL, (low + high) / 2, np.nan)
    return pd.DataFrame(
        {
            "particle": particle,
            "dataset": dataset,
            "medium": medium,
            "temperature": celsius,
            "dilution": dilution,
            "reaction": reactions * len(conditions),
            "minimum": low,
            "maximum": high,
            "midpoint": midpoint,
            "range": high - low,
            "status": np.array(STATUSES, object)[status],
        }
    )


def summarise(fva: pd.DataFrame) -> pd.DataFrame:
    """The mean, least and greatest midpoint and range, over the particles that have finite ones."""
    finite = fva.assign(range=fva["range"].where(fva["midpoint"].notna()))
    statistics = {
        f"{quantity}_{statistic}": (quantity, statistic)
        for quantity in ("midpoint", "range")
        for statistic in ("mean", "min", "max")
    }
    groups = finite.groupby([key for key in ("run", *KEYS) if key in fva], sort=False)
    return groups.agg(particles=("midpoint", "count"), **statistics).reset_index()
