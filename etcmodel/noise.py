"""The means of replicate measurements, and their standard deviations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.program import Floats

ASSUMED_SD = 0.05  # of an observable's largest value
ASSUMED_LOG10_SD = 0.3  # absolute proteomics is good to about a factor of two
LEAST_SHARE = 0.4  # of the assumed deviation; replicates share errors, so agreeing proves no more
LEAST_DEGREES_OF_FREEDOM = 3  # for replicates to tell the noise


class Noise(NamedTuple):
    """What a study says of an observable's standard deviation; 0 where it says nothing."""

    absolute: float = 0.0
    relative: float = 0.0
    least: float = 0.0
    log10: bool = False


def average(
    group: NDArray[np.int_],
    values: Floats,
    stated_sd: Floats,
    exact: NDArray[np.bool_],
    noise: Noise,
) -> tuple[Floats, Floats, list[str]]:
    """Each group's mean, that mean's standard deviation, and where the deviation came from.

    A value that is repeated exactly may be a copy, so it adds no evidence. Values that are not
    `exact`, but only limits, say nothing of the scatter.
    """
    count = np.bincount(group)
    means = np.bincount(group, values) / count
    rows = np.column_stack([group, values, np.nan_to_num(stated_sd)])
    _, first, copies = np.unique(rows, axis=0, return_index=True, return_counts=True)
    stated = np.sqrt(np.bincount(group[first], (copies * stated_sd[first]) ** 2)) / count
    size = 1 / np.log(10) if noise.log10 else np.abs(means)
    study = np.hypot(noise.absolute, noise.relative * size) * np.ones_like(means)
    assumed = ASSUMED_LOG10_SD if noise.log10 else ASSUMED_SD * (np.abs(means).max() or 1.0)
    distinct = first[exact[first]]
    scatter = _pooled_sd(group[distinct], values[distinct])
    error = scatter * np.sqrt(np.bincount(group[first], copies**2)) / count
    floor = LEAST_SHARE * assumed if scatter else 0.0
    choices = [
        ("from the table", stated > 0, stated),
        ("from the replicates", error > np.maximum(study, floor), error),
        ("from the study file", (study > 0) & (study >= floor), study),
        ("at the floor for replicates", np.full(len(means), floor > 0), floor),
    ]
    sources, applies, deviations = zip(*choices, strict=True)
    sd = np.maximum(np.select(applies, deviations, 0.0), noise.least)
    source = np.select([*applies, sd > 0], [*sources, "from the study file"], "assumed")
    return means, np.where(sd > 0, sd, assumed), source.tolist()


def _pooled_sd(group: NDArray[np.int_], values: Floats) -> float:
    """Two or three replicates say little about their own variance, so it is pooled over groups."""
    _, group, count = np.unique(group, return_inverse=True, return_counts=True)
    freedom = len(values) - len(count)
    if freedom < LEAST_DEGREES_OF_FREEDOM:
        return 0.0
    deviations = values - (np.bincount(group, values) / count)[group]
    return float(np.sqrt(np.sum(deviations**2) / freedom))
