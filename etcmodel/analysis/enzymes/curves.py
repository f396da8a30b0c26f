"""Each enzyme's native fraction and catalytic rate over temperature."""

import numpy as np
import pandas as pd

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.ranking import enzyme_table
from etcmodel.analysis.intervals import interval, prefixed
from solvers.program import Floats

LARGEST_LOG = 600.0


def enzyme_curves(ensemble: Ensemble, celsius: Floats) -> pd.DataFrame:
    """A row for each enzyme and temperature, with the median and 90% interval of three curves.

    `native` is the folded fraction, `rate` is kcat over its value at Topt, and `activity` is
    their product: the inverse of the enzyme's burden.
    """
    study, celsius = ensemble.study, np.asarray(celsius, float)
    named = enzyme_table(study)
    thermals = [study.space.traits(particle).curves for particle in ensemble.particles]
    native = np.array([thermal.log_native(celsius).T[named.index] for thermal in thermals])
    rate = np.array([thermal.log_rate(celsius).T[named.index] for thermal in thermals])
    table = named.merge(pd.DataFrame({"temperature": celsius}), how="cross")
    for name, logs in (("native", native), ("rate", rate), ("activity", native + rate)):
        values = np.exp(np.minimum(logs, LARGEST_LOG)).reshape(len(ensemble), -1)
        table = table.assign(**prefixed(name, interval(values)))
    return table
