"""The mean flux over cultures whose central fluxes were measured with 13C."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import Mapper
from etcmodel.turnover.fluxes.fit import Measurement, fit_fluxes
from etcmodel.turnover.metabolism import Metabolism


def fitted_flux(
    model: Metabolism, cultures: Mapping[str, Sequence[Measurement]], mapper: Mapper = map
) -> tuple[pd.Series, pd.DataFrame]:
    """Each direction's mean flux, and how well each culture's measurements are fitted."""
    fits = list(mapper(partial(fit_fluxes, model.network), cultures.values()))
    agreement = [
        (source, np.corrcoef(fit.fitted, [m.value for m in measured])[0, 1])
        for (source, measured), fit in zip(cultures.items(), fits, strict=True)
    ]
    mean = pd.concat([model.by_direction(fit.fluxes) for fit in fits], axis=1).mean(axis=1)
    return mean, pd.DataFrame(agreement, columns=["carbon_source", "pearson_r"])
