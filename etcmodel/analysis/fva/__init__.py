"""Flux variability analysis (Mahadevan and Schilling 2003) in batch and chemostat cultures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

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
from solvers.problem import GROWTH, MAINTENANCE, SUBSTRATE, ByCondition, FluxQuestion, Objective
from solvers.program import Floats
from solvers.units import LIMIT

FRACTION = 0.999  # as in the code of Pettersen and Almaas 2023
LEAST_SLACK = 1e-7  # a bound exactly on the optimum can leave no state, by rounding
UNBOUNDED = "unbounded"
STATUSES = [*(status.label for status in Status), UNBOUNDED]
KEYS = ["dataset", "medium", "temperature", "dilution", "reaction"]


class Variability:
    """The intervals of some fluxes in one dataset.

    A panel's fluxes are rows of the reduced network, so the kernel finds their ends. HiGHS takes
    longer lists, and any condition in which a flux passes the kernel's limit or has no end.
    """

    def __init__(
        self, study: Study, dataset: Dataset, fluxes: Mapping[str, Flux], fraction: float
    ) -> None:
        self.fluxes, self.slack = fluxes, max(1 - fraction, LEAST_SLACK)
        self.is_panel = len(fluxes) <= MOST_NAMED_FLUXES
        # Numbers serve as names, since a user's name for a flux could be one of the culture's own.
        named = {str(k): flux for k, flux in enumerate(fluxes.values()) if self.is_panel}
        self.culture = Culture(study, replace(dataset, observables={}), named_fluxes=named)
        if not self.is_panel:
            self._ranges  # noqa: B018  # Its reduction is made once, before any worker starts.

    @cached_property
    def _ranges(self) -> FluxRanges:
        culture, fluxes = self.culture, [*self.fluxes.values()]
        held = {
            n: f for n, f in culture.named_fluxes.items() if n in (GROWTH, MAINTENANCE, SUBSTRATE)
        }
        return FluxRanges(culture.network, held, fluxes, culture.study.cache)

    def intervals(
        self, particle: Floats, conditions: Sequence[Condition]
    ) -> tuple[NDArray[np.int8], Floats]:
        """Each condition's Status, and (condition, flux, [least, greatest]), NaN where unknown."""
        culture = self.culture
        log_burdens, pool, maintenance = demands = culture.demands(particle, conditions)
        status, optima = culture.solve(conditions, [demands])
        dilution = np.array([condition.dilution for condition in conditions])
        bounds: dict[str, tuple[ByCondition, ByCondition]] = {**locked(dilution, maintenance)}
        if culture.chemostat:
            least = optima[SUBSTRATE]
            bounds[SUBSTRATE] = -np.inf, least + abs(least) * self.slack / (1 - self.slack)
        else:
            bounds[GROWTH] = optima[GROWTH] * (1 - self.slack), np.inf

        ends = np.full((len(conditions), len(self.fluxes), 2), np.nan)
        for k in range(len(self.fluxes) if self.is_panel else 0):
            name = culture.row_name_of[str(k)]
            for side, maximise in enumerate((False, True)):
                question = FluxQuestion((Objective(name, maximise),), bounds)
                found = culture.answer(question, optima.terms, optima.found)
                ends[found.found, k, side] = found[name][found.found]
        left = optima.found & ~(np.abs(ends) < 0.999 * LIMIT).all(axis=(1, 2))
        if left.any():
            self._ranges.forget()
        for k in np.flatnonzero(left).tolist():
            own, held = log_burdens[k, culture.enzymes], FluxQuestion((), bounds).bounds_at(k)
            ends[k] = self._ranges.solve(own, pool, held, optima[GROWTH][k])
        return status, ends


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
        for part in ([conditions] if analysis.is_panel else zip(conditions))
    ]
    with Workers(lambda: (analyses, values), processes, cluster) as workers:
        answers = workers.map(_solve, jobs)
    tables = [
        _table(*name, particles.index[row], part, list(analyses[name].fluxes), *answer)
        for (name, row, part), answer in zip(jobs, answers, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def _chosen_media(study: Study, labels: Sequence[str]) -> dict[str, list[str]]:
    """The labels of the media to analyse, by dataset."""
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
