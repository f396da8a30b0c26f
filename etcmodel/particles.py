"""Tables of particles, checked and put in the prior's order."""

import numpy as np
import pandas as pd

from etcmodel.prior import Prior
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


def particle_array(particles: pd.DataFrame | pd.Series, prior: Prior) -> Floats:
    """Columns that are not parameters are ignored."""
    table, names = particle_table(particles), pd.Index(prior.names)
    if len(repeated := table.columns[table.columns.duplicated()].intersection(names)):
        raise EtcflowError(f"the particles have more than one column {repeated[0]!r}")
    if len(missing := names.difference(table.columns, sort=False)):
        raise EtcflowError(f"the particles lack the column {some(map(repr, missing), 1)}")
    chosen = table[names]
    numeric = all(kind.kind in "fiu" for kind in chosen.dtypes)
    numbers = chosen if numeric else chosen.astype(str).apply(pd.to_numeric, errors="coerce")
    values = np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan))

    cold = np.zeros(values.shape, bool)
    cold[:, : 3 * prior.enzymes : 3] = prior.thermal(values)[..., 0] < LOWEST_TM
    for wrong, expected in (
        (~np.isfinite(values), "expected a number"),
        (cold, "expected kelvin, not °C"),
        (prior.violations(values), "expected Tm > Topt > 0 and a positive saturation"),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            where = f"particle {table.index[row]}, column {names[column]!r}"
            raise EtcflowError(f"{where}: {expected}, found '{chosen.iat[row, column]}'")
    return values
