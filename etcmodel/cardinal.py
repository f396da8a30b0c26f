"""The cardinal curve of Rosso et al. 1993, and what it makes of a measured curve's optimum."""

from typing import NamedTuple

import numpy as np

from solvers.program import Floats

# Microbes grow from about 32 K below their optimum to about 8 K above it. Each pair is the
# median in K and the deviation of its logarithm.
BELOW_OPTIMUM, ABOVE_OPTIMUM = (32.0, 0.2), (8.0, 0.35)
BEYOND_KELVIN = 10.0  # the deviation of the optimum's prior, outside the measured range
LEAST_SCATTER = 0.05  # of the peak: the curve is no more exact than this
PEAK_FOLD = 3.0  # the deviation of the peak's prior, as a factor on the fastest measured rate
MOST_POINTS = 60


def cardinal_curve(
    celsius: Floats, lowest: Floats | float, best: Floats | float, highest: Floats | float
) -> Floats:
    """Growth as a share of its peak."""
    t, span = celsius, best - lowest
    below = span * (span * (t - best) - (best - highest) * (best + lowest - 2 * t))
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (t - highest) * (t - lowest) ** 2 / below
    return np.where((t > lowest) & (t < highest), np.maximum(share, 0), 0.0)


class Optimum(NamedTuple):
    celsius: float
    sd: float  # K
    headroom: float  # the peak, as a multiple of the fastest measured rate


def locate_optimum(celsius: Floats, rates: Floats) -> Optimum:
    """The optimum's posterior, over a grid of cardinal curves.

    Every point counts, so one fast culture does not decide it, and data that stop short of the
    peak give an optimum beyond them with a large deviation.
    """
    if np.ptp(celsius) == 0 or not rates.max() > 0:
        return Optimum(float(celsius[rates.argmax()]), BEYOND_KELVIN, 1.0)
    parts = np.array_split(np.argsort(celsius), min(len(celsius), MOST_POINTS))
    t, y = np.array([(celsius[part].mean(), rates[part].mean()) for part in parts]).T
    y, scores = y / rates.max(), np.linspace(-2.5, 2.5, 15)
    candidates = np.linspace(t[0] - 2.5 * BEYOND_KELVIN, t[-1] + 2.5 * BEYOND_KELVIN, 200)
    best, cold, hot = (axis.reshape(-1, 1) for axis in np.meshgrid(candidates, scores, scores))
    below = BELOW_OPTIMUM[0] * np.exp(BELOW_OPTIMUM[1] * cold)
    above = ABOVE_OPTIMUM[0] * np.exp(ABOVE_OPTIMUM[1] * hot)
    # The formula has a pole unless the optimum lies in the upper half of the range.
    shapes = cardinal_curve(t, best - below, best, best + np.minimum(above, 0.95 * below))
    peak = np.maximum(shapes @ y / ((shapes**2).sum(axis=1) + 1e-12), 1e-3)
    misfit = ((peak[:, None] * shapes - y) ** 2).sum(axis=1)
    outside = (best - best.clip(t[0], t[-1])) / BEYOND_KELVIN
    prior = (cold**2 + hot**2 + outside**2).ravel() + (np.log(peak) / np.log(PEAK_FOLD)) ** 2
    # The scatter is unknown, and is integrated out.
    log_weights = -0.5 * (prior + (len(t) + 1) * np.log(misfit + (len(t) + 1) * LEAST_SCATTER**2))
    weights = np.exp(log_weights - log_weights.max())
    mean = np.average(best.ravel(), weights=weights)
    sd = np.sqrt(np.average((best.ravel() - mean) ** 2, weights=weights))
    headroom = np.exp(np.average(np.log(peak), weights=weights))
    return Optimum(float(mean), float(sd), max(float(headroom), 1.0))
