"""The means of replicate measurements, and their standard deviations."""

import numpy as np
from numpy.typing import NDArray

from solvers.program import Floats

ASSUMED_SD = 0.05  # of an observable's largest value
ASSUMED_LOG10_SD = 0.3  # absolute proteomics is good to about a factor of two
LEAST_DEGREES_OF_FREEDOM = 3  # for replicates to tell the noise


def average(group: NDArray[np.int_], values: Floats, stated_sd: Floats) -> tuple[Floats, Floats]:
    """Each group's mean and its standard error, which is NaN or 0 where nothing tells it."""
    count = np.bincount(group)
    means = np.bincount(group, values) / count
    sd = np.sqrt(np.bincount(group, stated_sd**2)) / count
    # Two or three replicates say little about their own variance, so it is pooled over groups.
    freedom, squares = len(values) - len(count), np.sum((values - means[group]) ** 2)
    if freedom >= LEAST_DEGREES_OF_FREEDOM and squares > 1e-24 * np.sum(values**2):
        sd = np.where(sd > 0, sd, np.sqrt(squares / freedom / count))
    return means, sd


def fill_deviations(
    means: Floats, sd: Floats, absolute: float, relative: float, least: float, log10: bool
) -> Floats:
    """Unknown deviations from the study's settings; 0 where those give none either."""
    size = 1 / np.log(10) if log10 else np.abs(means)
    return np.maximum(np.where(sd > 0, sd, np.hypot(absolute, relative * size)), least)


def assumed_deviation(means: Floats, log10: bool) -> float:
    return ASSUMED_LOG10_SD if log10 else ASSUMED_SD * (np.abs(means).max() or 1.0)
