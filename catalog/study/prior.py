"""A study's prior, from its table and the defaults."""

from collections.abc import Mapping, Sequence

import pandas as pd

from catalog.study.enzyme_tables import blank_table, read_enzyme_table
from catalog.study.file import PriorSpec, StudySpec
from catalog.tables import Table
from etcmodel.network.network import Enzyme
from etcmodel.parameters.saturation import SaturationBlock
from etcmodel.parameters.space import ParameterSpace
from etcmodel.parameters.thermal import ThermalBlock, thermal_prior
from etcmodel.prior_defaults import INDEPENDENT, REFERENCE_TM, WITH_SHIFTS, complete, is_mesophile
from etcmodel.thermal import THERMAL, Unfolding
from solvers.errors import EtcflowError, some


def prior_table(
    study: StudySpec,
    enzymes: Sequence[Enzyme],
    table: Table | None,
    notes: list[str],
    symbols: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    spec, known = study.prior, blank_table(enzymes)
    if table is not None:
        known = read_enzyme_table(table, enzymes, notes, symbols=symbols)
    for name in ("Tm", "Topt"):
        lacking = list(known.index[known[name].isna()])
        if lacking and spec.best_celsius is None:
            raise EtcflowError(
                f"there is no prior {name} for {some(lacking)}. Add it to the table, or set "
                "best_celsius, the organism's best growth temperature, to take the defaults"
            )
        if lacking:
            notes.append(f"The prior {name} is a default for {some(lacking)}.")
    if spec.best_from_data and spec.best_celsius is not None:
        notes.append(
            f"The default priors are placed by a best growth temperature of {spec.best_celsius:g} "
            "°C, which was read from the fitted data: the prior is not independent of them."
        )
    return complete(
        known, enzymes, spec.best_celsius, WITH_SHIFTS if study.fit.shifts else INDEPENDENT
    )


def make_space(table: pd.DataFrame, spec: StudySpec, notes: list[str]) -> ParameterSpace:
    """The blocks that every study has."""
    mean = table[list(THERMAL)].to_numpy(float)
    sd = table[[f"{name}_sd" for name in THERMAL]].to_numpy(float)
    prior = thermal_prior(list(table.index), mean, sd)
    space = ParameterSpace(ThermalBlock(prior, make_unfolding(table, spec.prior, notes)))
    if spec.saturation:
        return space.with_block(SaturationBlock.of(spec.saturation.mean, spec.saturation.sd))
    return space


def make_unfolding(table: pd.DataFrame, spec: PriorSpec, notes: list[str]) -> Unfolding:
    shifted = spec.unfolding == "shifted" or (
        spec.unfolding == "auto" and not is_mesophile(table.Tm)
    )
    if shifted:
        notes.append(
            f"The median prior Tm is {table.Tm.median():.0f} K. Each unfolding curve is a "
            f"mesophile's (Tm {REFERENCE_TM} K), moved along the axis to the enzyme's own Tm."
        )
    gap = (table.T90 - table.Tm).to_numpy(float)
    return Unfolding(table.length.to_numpy(float), gap, REFERENCE_TM if shifted else None)
