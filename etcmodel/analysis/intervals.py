"""The median and 90% interval of an ensemble's values."""

from statistics import NormalDist

import numpy as np

from etcmodel.likelihood import Likelihood
from solvers.program import Floats

LEVELS = {"low": 0.05, "median": 0.5, "high": 0.95}
Z_90 = NormalDist().inv_cdf(LEVELS["high"])  # 90% of a standard normal lies within ± this.
# Evenly spaced quantiles of a standard normal. Importing SciPy for them would slow every summary.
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
    # These are NumPy's "weibull" quantiles. One sort is many times faster than its nanquantile.
    ordered, count = np.sort(np.asarray(values, float), axis=0), (~np.isnan(values)).sum(axis=0)
    last, found = np.maximum(count - 1, 0), []
    for level in LEVELS.values():
        place = np.clip(level * (count + 1) - 1, 0, last)
        below, above = (
            np.take_along_axis(ordered, np.asarray(rounded(place), int)[None], axis=0)[0]
            for rounded in (np.floor, np.ceil)
        )
        with np.errstate(invalid="ignore"):  # between two infinite values
            found.append(np.where(below == above, below, below + (above - below) * (place % 1))[()])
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
