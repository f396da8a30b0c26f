import numpy as np
import pandas as pd

from etcmodel.analysis.fit import spread


def test_the_band_of_19_particles_is_their_range_in_each_run_without_the_failed():
    predicted = {"a": [*range(19), np.nan], "b": [5.0]}
    rows = [
        (run, particle, measurement, value + 100 * measurement, "")
        for run, values in predicted.items()
        for particle, value in enumerate(values)
        for measurement in (1, 0)
    ]
    fit = pd.DataFrame(rows, columns=["run", "particle", "measurement", "predicted", "status"])
    fit["residual"] = fit["predicted"] / 2
    assert list(spread(fit)["residual"]) == [54.5, 4.5, 52.5, 2.5]
    found = spread(fit).set_index(["run", "measurement"])[["low", "median", "high"]]
    np.testing.assert_allclose(found.loc["a"].loc[[0, 1]], [[0, 9, 18], [100, 109, 118]])
    np.testing.assert_allclose(found.loc["b", 1], [np.nan, 105, np.nan])
    assert spread(fit.iloc[:0]).empty
