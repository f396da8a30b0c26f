"""The analyses of growth, enzymes and exchanges that every run gets."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims, MeasuredGrowth
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from etcmodel.analysis.enzymes.curves import enzyme_curves
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures, growth_curve
from etcmodel.analysis.enzymes.identifiability import (
    constrained_directions,
    constrained_parameters,
    constrained_steps,
)
from etcmodel.analysis.enzymes.limiting import limiting_enzymes, limiting_pathways, limiting_steps
from etcmodel.analysis.enzymes.next_measurement import next_measurements
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.analysis.exchanges import exchange_table
from etcmodel.analysis.kcats import kcat_changes, kcat_table
from etcmodel.analysis.selection import SAMPLE
from etcmodel.analysis.strains import compare_strains

PRIOR_DRAWS = 32  # for what the prior alone would answer


@dataclass(frozen=True, eq=False)
class Answers:
    """Each table's `attrs` says what it may claim: see `Claims`."""

    growth_curve: pd.DataFrame
    cardinal_temperatures: pd.DataFrame
    limiting_steps: pd.DataFrame
    limiting_pathways: pd.DataFrame
    limiting_enzymes: pd.DataFrame
    drop_causes: pd.DataFrame
    enzyme_curves: pd.DataFrame
    constrained_steps: pd.DataFrame
    constrained_parameters: pd.DataFrame
    constrained_directions: pd.DataFrame
    next_measurements: pd.DataFrame
    exchanges: pd.DataFrame
    kcats: pd.DataFrame
    kcat_changes: pd.DataFrame
    strain_differences: pd.DataFrame
    strain_shifts: pd.DataFrame
    strain_causes: pd.DataFrame

    @classmethod
    def read(cls, table: Callable[[str], pd.DataFrame]) -> "Answers":
        """From a function that gives each table by its name."""
        return cls(*(table(field.name) for field in fields(cls)))

    @property
    def claims(self) -> Claims:
        return Claims.of(self.growth_curve)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def answer(ensemble: Ensemble) -> Answers:
    """Every table, cut down to what the ensemble and the data support."""
    scans, few = scan_growth(ensemble), ensemble.thinned(SAMPLE)
    unfitted = scan_growth(ensemble.from_prior(min(len(ensemble), PRIOR_DRAWS)))
    cardinal = cardinal_temperatures(scans, unfitted)
    optima = cardinal[cardinal["quantity"] == "optimum"].itertuples()
    causes = []
    curves = [found for found in scans if found.is_curve]
    for found, optimum in zip(curves, optima, strict=True):
        measured = MeasuredGrowth(found.dataset, found.medium)
        unknown = optimum.extrapolated or np.isnan(optimum.median)
        reference = measured.fastest_celsius if unknown else optimum.median
        inside = found.state_celsius[~measured.outside(found.state_celsius)]
        causes.append(drop_causes(few, found.dataset.name, inside, reference, found.medium))
    claimed, parameters = ensemble.claims.applied_to, constrained_parameters(ensemble)
    kcats = kcat_table(ensemble, parameters)
    no_rows = pd.DataFrame(columns=["dataset", "medium", "temperature"])
    return Answers(
        claimed(growth_curve(scans)),
        claimed(cardinal),
        claimed(limiting_steps(scans, unfitted), counted="growing"),
        claimed(limiting_pathways(scans, unfitted), counted="growing"),
        claimed(limiting_enzymes(scans, unfitted), counted="growing"),
        claimed(pd.concat(causes, ignore_index=True) if curves else no_rows),
        claimed(enzyme_curves(ensemble, scans[0].grid)[: None if curves else 0]),
        claimed(constrained_steps(parameters, scans)),
        claimed(parameters),
        claimed(constrained_directions(few)),
        claimed(next_measurements(ensemble, scans)),
        claimed(exchange_table(ensemble)),
        claimed(kcats),
        claimed(kcat_changes(ensemble, kcats)),
        **compare_strains(ensemble, scans, cardinal),
    )
