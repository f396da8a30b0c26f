"""One experiment on a strain and on the reference, predicted side by side in each member."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from etcmodel.analysis.cultures import culture_of
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.parameters.strains import StrainBlock
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import ASSUMED_YIELD, Abundance, Condition, Dataset, Study
from solvers.program import Floats

PLACE = ["temperature", "dilution", "medium", "observable"]
KNOCKOUTS, NAMED_GENES = "knock-outs", "named genes"


@dataclass(frozen=True, eq=False)
class StrainPair:
    """A strain's dataset and the reference's, with their predictions.

    Those are (member, row of `measured`) arrays, without the model's learned error.
    """

    dataset: Dataset
    counterpart: Dataset  # the reference strain's
    measured: pd.DataFrame  # the PLACE of what either strain's dataset measured, with its values
    strain: Floats
    reference: Floats
    undone: dict[str, Floats]  # the strain's, without each cause of a difference in turn
    scans: list[tuple[GrowthScan, GrowthScan]]  # of the strain and the reference, on each medium

    @property
    def names(self) -> dict[str, str]:
        """The first columns of a table."""
        strains = {"strain": self.dataset.strain, "reference": self.counterpart.strain}
        return strains | {"dataset": self.dataset.name}

    def supports(self, rows: pd.DataFrame) -> np.ndarray:
        """Which rows lie within the conditions in which both strains were measured."""
        inside = np.ones(len(rows), bool)
        for dataset in (self.dataset, self.counterpart):
            groups = _measurements(dataset).groupby(["medium", "observable"])
            for axis in ("temperature", "dilution"):
                ends = rows.join(groups[axis].agg(["min", "max"]), on=["medium", "observable"])
                inside &= rows[axis].between(ends["min"], ends["max"]).to_numpy()
        return inside


def strain_pairs(ensemble: Ensemble, scans: Sequence[GrowthScan]) -> list[StrainPair]:
    """A pair for each dataset that shares a medium and an observable with the reference's."""
    study, pairs = ensemble.study, []
    knockouts = {strain.name: set(strain.knockouts) for strain in study.strains}
    curves = {(scan.dataset.name, scan.medium): scan for scan in scans if scan.is_curve}
    for dataset in study.datasets:
        if not (other := study.counterpart(dataset)) or (rows := _common(dataset, other)).empty:
            continue
        causes = causes_of(study, dataset.strain)
        conditions = [Condition(*row) for row in rows[PLACE[:3]].itertuples(index=False)]
        asked = dataset.name, other.name, conditions, list(rows["observable"]), causes
        found = np.array(ensemble.map(partial(_member, *asked))).swapaxes(0, 1)
        undone = dict(zip([*causes, KNOCKOUTS], found[2:], strict=True))
        if knockouts[dataset.strain] == knockouts[other.strain]:
            del undone[KNOCKOUTS]
        media = [m for name, m in curves if name == dataset.name and (other.name, m) in curves]
        both = [(curves[dataset.name, m], curves[other.name, m]) for m in media]
        pairs.append(StrainPair(dataset, other, rows, found[0], found[1], undone, both))
    return pairs


def block_of(study: Study, strain: str) -> StrainBlock:
    return next(b for b in study.space.blocks if isinstance(b, StrainBlock) and b.strain == strain)


def causes_of(study: Study, strain: str) -> dict[str, list[int]]:
    """The positions in a particle of each thing in which the strain may differ."""
    block, causes = block_of(study, strain), dict[str, list[int]]()
    several = len(block.genes) > 1
    for k, change in enumerate(block.changes):
        for cause in (change.cause, *[NAMED_GENES] * (several and bool(change.gene))):
            if block.prior.sd[k]:
                causes.setdefault(cause, []).append(study.space.parts[block].start + k)
    return causes


def _measurements(dataset: Dataset) -> pd.DataFrame:
    """A dataset's measured rates, without abundances and assumed yields."""
    rows = [
        (*seen.condition, seen.observable, seen.value, seen.sd)
        for seen in dataset.observations
        if seen.origin != ASSUMED_YIELD
        and not isinstance(dataset.observables.get(seen.observable), Abundance)
    ]
    return pd.DataFrame(rows, columns=[*PLACE, "observed", "sd"])


def _common(dataset: Dataset, other: Dataset) -> pd.DataFrame:
    """What either measured, of the media and observables that both have."""
    ours, theirs = _measurements(dataset), _measurements(other)
    rows = ours.merge(theirs, "outer", PLACE, suffixes=("", "_reference"))
    shared = ours[PLACE[2:]].drop_duplicates().merge(theirs[PLACE[2:]].drop_duplicates())
    rows = rows.merge(shared).assign(sd=lambda rows: rows[["sd", "sd_reference"]].max(axis=1))
    names = {"observed": "strain_observed", "observed_reference": "reference_observed"}
    return rows.drop(columns="sd_reference").rename(columns=names)


def _member(
    dataset: str,
    counterpart: str,
    conditions: list[Condition],
    observables: list[str],
    causes: dict[str, list[int]],
    simulator: Simulator,
    particle: Floats,
) -> Floats:
    """The strain, the reference, the strain without each cause, and without its knock-outs."""
    own, other = culture_of(simulator, dataset), culture_of(simulator, counterpart)
    distinct = sorted(set(conditions))
    at = [distinct.index(condition) for condition in conditions]

    def predict(culture: Culture, demands: list[Demands]) -> Floats:
        status, states = culture.solve(distinct, demands)
        values = np.where(status[:, None] == Status.FAILED, np.nan, states.readings)
        columns = [states.column(culture.row_name_of[name]) for name in observables]
        return values.reshape(len(demands), len(distinct), -1)[:, at, columns]

    variants = np.tile(particle, (1 + len(causes), 1))
    for variant, positions in zip(variants[1:], causes.values(), strict=True):
        variant[positions] = 0.0
    demands = [own.demands(variant, distinct) for variant in variants]
    strain, *undone = predict(own, demands)
    reference, intact = predict(other, [other.demands(particle, distinct), demands[0]])
    return np.array([strain, reference, *undone, intact])
