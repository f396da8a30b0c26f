"""Tables of particles, checked and put in the prior's order."""

import numpy as np
import pandas as pd

from etcmodel.parameters.space import ParameterSpace
from solvers.errors import EtcflowError, some
from solvers.program import Floats

LOWEST_TM = 200.0  # K: no enzyme melts below this, and none above it in °C


def particle_table(particles: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """One row of a table will do for a table."""
    if not isinstance(particles, pd.DataFrame | pd.Series):
        raise EtcflowError(
            f"expected particles as a pandas DataFrame, found {type(particles).__name__}: "
            "study.frame(array) makes one"
        )
    return particles.to_frame().T.infer_objects() if isinstance(particles, pd.Series) else particles


def particle_array(particles: pd.DataFrame | pd.Series, space: ParameterSpace) -> Floats:
    """Other columns are ignored, and a block with no column at all takes its neutral values."""
    prior = space.prior
    table, names = particle_table(particles), pd.Index(prior.names)
    if len(repeated := table.columns[table.columns.duplicated()].intersection(names)):
        raise EtcflowError(f"the particles have more than one column {repeated[0]!r}")
    for block in space.blocks:
        own = list(block.prior.names)
        if own and block.neutral is not None and not table.columns.isin(own).any():
            neutral = pd.DataFrame(np.tile(block.neutral, (len(table), 1)), table.index, own)
            table = pd.concat([table, neutral], axis=1)
    if len(missing := names.difference(table.columns, sort=False)):
        raise EtcflowError(f"the particles lack the column {some(map(repr, missing), 1)}")
    chosen = table[names]
    numeric = all(kind.kind in "fiu" for kind in chosen.dtypes)
    numbers = chosen if numeric else chosen.astype(str).apply(pd.to_numeric, errors="coerce")
    values = np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan))

    cold = np.zeros(values.shape, bool)
    cold[:, prior.where("Tm")] = values[:, prior.where("Tm")] < LOWEST_TM
    for wrong, expected in (
        (~np.isfinite(values), "a number"),
        (cold, "kelvin, not °C"),
        (prior.violations(values), ""),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            where = f"particle {table.index[row]}, column {names[column]!r}"
            expected = expected or prior.support(column)
            raise EtcflowError(f"{where}: expected {expected}, found '{chosen.iat[row, column]}'")
    return values
