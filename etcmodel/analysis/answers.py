"""The enzyme analyses that every run gets."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from etcmodel.analysis.enzymes.curves import enzyme_curves
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures, growth_curve
from etcmodel.analysis.enzymes.identifiability import constrained_directions, constrained_parameters
from etcmodel.analysis.enzymes.limiting import limiting_enzymes
from etcmodel.analysis.enzymes.next_measurement import next_measurements
from etcmodel.analysis.enzymes.survey import survey
from etcmodel.analysis.selection import SAMPLE


@dataclass(frozen=True, eq=False)
class Answers:
    """Each table's `attrs` has the ensemble's size, and whether its members are independent."""

    growth_curve: pd.DataFrame
    cardinal_temperatures: pd.DataFrame
    limiting_enzymes: pd.DataFrame
    drop_causes: pd.DataFrame
    enzyme_curves: pd.DataFrame
    constrained_parameters: pd.DataFrame
    constrained_directions: pd.DataFrame
    next_measurements: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def answer(ensemble: Ensemble) -> Answers:
    surveys, few = survey(ensemble), ensemble.thinned(SAMPLE)
    cardinal = cardinal_temperatures(surveys)
    optima = cardinal.loc[cardinal["quantity"] == "optimum", "median"]
    causes = []
    for found, optimum in zip(surveys, optima, strict=True):
        if np.isnan(optimum):  # no member grows, or each has a failed solve
            optimum = found.grid[np.nansum(found.growth, axis=0).argmax()]
        causes.append(drop_causes(few, found.dataset.name, found.stops, optimum))
    answers = Answers(
        growth_curve(surveys),
        cardinal,
        limiting_enzymes(surveys),
        pd.concat(causes, ignore_index=True),
        enzyme_curves(ensemble, surveys[0].grid),
        constrained_parameters(ensemble),
        constrained_directions(few),
        next_measurements(ensemble, surveys),
    )
    for table in answers.tables().values():
        table.attrs = {"members": len(ensemble), "independent": ensemble.independent}
    return answers
