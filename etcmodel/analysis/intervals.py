"""The median and 90% interval of an ensemble's values."""

import warnings
from statistics import NormalDist

import numpy as np

from etcmodel.likelihood import Likelihood
from solvers.program import Floats

LEVELS = {"low": 0.05, "median": 0.5, "high": 0.95}
# A standard normal, without random numbers. Importing SciPy for it would slow every summary.
NOISE = np.array([NormalDist().inv_cdf((k + 0.5) / 200) for k in range(200)])


def interval(values: Floats, sd: Floats | float | None = None) -> dict[str, Floats]:
    """The 5th, 50th and 95th percentile over the first axis, leaving out NaN.

    With `sd`, they are those of a measurement: the values plus normal noise. The (n + 1) rule
    keeps the coverage of a small ensemble, which the usual rule would cut.
    """
    if not values.size:
        return dict.fromkeys(LEVELS, np.full(values.shape[1:], np.nan))
    if sd is not None:
        noisy = values[None] + NOISE.reshape(-1, *[1] * values.ndim) * sd
        values = noisy.reshape(-1, *values.shape[1:])
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN gives NaN
        found = quantile(values, list(LEVELS.values()), axis=0, method="weibull")
    return dict(zip(LEVELS, found, strict=True))


def measured_interval(values: Floats, scales: Floats, likelihood: Likelihood) -> dict[str, Floats]:
    """The `low` and `high` end of what measuring these values would give, with these scales on σ.

    Both arrays are (draw, member, observation).
    """
    noisy = np.concatenate([likelihood.measured(values, z * scales) for z in NOISE])
    found = interval(noisy.reshape(-1, values.shape[-1]))
    return {"low": found["low"], "high": found["high"]}


def prefixed(prefix: str, columns: dict[str, Floats]) -> dict[str, Floats]:
    return {f"{prefix}_{name}": values for name, values in columns.items()}
