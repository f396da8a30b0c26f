"""What the model gets wrong, learned from the data: a discrepancy, and a scale on the noise.

    measured = predicted + discrepancy(temperature) + scale × σ × standard normal

Each quantity, which is one observable of one experiment, has its own scale and its own amplitude of
the discrepancy. That is a Gaussian process with a broad part, and for growth a narrow one in the
heat. docs/uncertainty.md gives the reasons for these choices.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solvers.problem import GROWTH
from solvers.program import Floats, Indices

BROAD_KELVIN, HOT_KELVIN = 6.0, 1.5  # Each part is correlated as exp(−Δt² / 2 length²).
HOT_FACTOR = 6.0  # the hot part's amplitude, over the broad one's
HOT_ONSET_KELVIN = 1.5  # The hot part is half on this far above the fastest measurement.
# The hyperprior, on a grid. The amplitude is half-normal, and so is the scale's logarithm.
SCALES, SCALE_LN_SD = 2 ** (np.arange(12) / 2), 1.0
AMPLITUDES, AMPLITUDE_SD = 0.3 / 1.6 ** np.arange(11), 0.08
_WEIGHTS = np.outer(
    np.exp(-0.5 * (np.log(SCALES) / SCALE_LN_SD) ** 2),
    AMPLITUDES * np.exp(-0.5 * (AMPLITUDES / AMPLITUDE_SD) ** 2),
)
LOG_HYPERPRIOR = np.log(_WEIGHTS / _WEIGHTS.sum())  # (scale, amplitude)

# Each part is a sum of bell curves with random weights, so that one draw has a value everywhere.
_LENGTHS = np.array([BROAD_KELVIN, HOT_KELVIN])
_BELLS = np.array(
    [(part, t) for part, length in enumerate(_LENGTHS) for t in np.arange(-65, 165, length / 1.5)]
)
_PART, _CENTRES = _BELLS[:, 0].astype(int), _BELLS[:, 1]

Series = tuple[float, str]  # a dilution rate and a medium, along which the discrepancy is smooth


def _bells(celsius: Floats) -> Floats:
    """(temperature, bell). With standard normal weights, each part's sum has a variance of 1."""
    bells = np.exp(-(((celsius[:, None] - _CENTRES) / _LENGTHS[_PART]) ** 2))
    return bells / np.sqrt(1.5 * np.sqrt(np.pi / 2))


def choose(log_weights: Floats, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
    """Scales and amplitudes, drawn by their (scale, amplitude) weights."""
    weights = np.exp(log_weights - log_weights.max()).ravel()
    drawn = rng.choice(weights.size, count, p=weights / weights.sum())
    return SCALES[drawn // len(AMPLITUDES)], AMPLITUDES[drawn % len(AMPLITUDES)]


def log_normal(errors: Floats, covariance: Floats, scales: Floats = SCALES) -> Floats:
    """The (scale, amplitude) density of errors with a covariance of scale² I + amplitude² this."""
    values, vectors = np.linalg.eigh(covariance)
    variances = scales[:, None, None] ** 2 + AMPLITUDES[:, None] ** 2 * np.maximum(values, 0)
    return -0.5 * ((errors @ vectors) ** 2 / variances + np.log(2 * np.pi * variances)).sum(axis=-1)


class Quantity:
    """The measurements that share a scale and an amplitude. Its arrays follow `rows`."""

    def __init__(self, seen: pd.DataFrame) -> None:
        self.rows: Indices = seen.index.to_numpy()
        self.datasets: tuple[str, ...] = tuple(seen["dataset"].unique())
        self.celsius, self.observed, self.sd = (
            seen[name].to_numpy(float) for name in ("temperature", "observed", "sd")
        )
        self.peak = float(np.maximum(np.abs(self.observed), self.sd).max())
        self._hot_factor = HOT_FACTOR * (seen["observable"].iloc[0] == GROWTH)
        self._onset = self.celsius[self.observed.argmax()] + HOT_ONSET_KELVIN
        keys = list(zip(seen["dilution"], seen["medium"], strict=True))
        self._series = {key: k for k, key in enumerate(dict.fromkeys(keys))}
        self._series_of = np.array([self._series[key] for key in keys])

    @cached_property
    def _correlations(self) -> Floats:
        """Of each part. They are zero between media, and between dilution rates."""
        bells, same = _bells(self.celsius), self._series_of[:, None] == self._series_of
        return np.array([(bells * (part == _PART)) @ bells.T * same for part in (0, 1)])

    def levels(self, predicted: Floats, celsius: Floats) -> Floats:
        """(part, value): the deviations at an amplitude of 1. A prediction of zero has none."""
        root = np.sqrt(np.abs(predicted) / self.peak)
        heat = self._hot_factor / (1 + np.exp(self._onset - celsius))
        return self.peak * np.array([root, heat * np.sqrt(root)])

    def covariance(self, predicted: Floats) -> Floats:
        """Of the discrepancy at an amplitude of 1, in units of σ."""
        levels = self.levels(predicted, self.celsius) / self.sd
        return (levels[:, :, None] * self._correlations * levels[:, None]).sum(axis=0)

    def _log_joint(self, predicted: Floats) -> Floats:
        errors = (self.observed - predicted) / self.sd
        return LOG_HYPERPRIOR + log_normal(errors, self.covariance(predicted))

    def log_density(self, predicted: Floats) -> float:
        """Of one particle, with the discrepancy, its amplitude and the scale integrated out."""
        if np.isnan(predicted).any():
            return np.nan
        joint = self._log_joint(predicted)
        return float(
            joint.max() + np.log(np.exp(joint - joint.max()).sum()) - np.log(self.sd).sum()
        )

    def draw(self, predicted: Floats, rng: np.random.Generator, count: int) -> "ErrorDraws":
        """From the posterior, given one particle's predictions of the measurements."""
        predicted = np.where(np.isnan(predicted), self.observed, predicted)  # a failed solve
        scales, amplitudes = choose(self._log_joint(predicted), rng, count)
        s, a = scales[:, None], amplitudes[:, None]
        terms = _bells(self.celsius) * (self.levels(predicted, self.celsius) / self.sd)[_PART].T
        # Matheron's rule: a draw from the prior is corrected by what it misses of the data.
        weights = a * rng.standard_normal((len(self._series), count, len(_PART)))
        noise = s * rng.standard_normal((count, len(predicted)))
        misses = (self.observed - predicted) / self.sd - noise
        series = [self._series_of == k for k in range(len(self._series))]
        for own, rows in zip(weights, series, strict=True):
            misses[:, rows] -= own @ terms[rows].T
        values, vectors = np.linalg.eigh(self.covariance(predicted))
        pulls = (misses @ vectors / (s**2 + a**2 * values)) @ vectors.T
        for own, rows in zip(weights, series, strict=True):
            own += a**2 * pulls[:, rows] @ terms[rows]
        by_series = dict(zip(self._series, weights, strict=True))
        return ErrorDraws(self, scales, amplitudes, by_series, int(rng.integers(2**63)))

    def draw_unseen(self, rng: np.random.Generator, count: int) -> "ErrorDraws":
        """From the prior, for a fit that saw none of the measurements."""
        return ErrorDraws(self, *choose(LOG_HYPERPRIOR, rng, count), {}, int(rng.integers(2**63)))


@dataclass(frozen=True, eq=False)
class ErrorDraws:
    """Several draws of one quantity's error, for one particle."""

    quantity: Quantity
    scales: Floats
    amplitudes: Floats
    weights: dict[Series, Floats]  # (draw, bell)
    seed: int

    def corrected(
        self, values: Floats, celsius: Floats, series: Series = (0.0, ""), hot_part: bool = True
    ) -> Floats:
        """(draw, value): predictions with the discrepancy, which never changes their sign.

        A series that was not measured gets one of its own, with the amplitude that was learned.
        """
        weights = self.weights.get(series)
        if weights is None:
            rng = np.random.default_rng([self.seed, *repr(series).encode()])
            weights = self.amplitudes[:, None] * rng.standard_normal((len(self.scales), len(_PART)))
        terms = _bells(celsius).T * self.quantity.levels(values, celsius)[_PART]
        broad, hot = (weights[:, part == _PART] @ terms[part == _PART] for part in (0, 1))
        moved = values + broad
        if hot_part:  # It says where growth falls off, so it makes no new peak.
            moved += np.minimum(hot, np.maximum(self.quantity.peak - moved, 0))
        return np.where(moved * values < 0, 0.0, moved)


def learned_quantities(observations: pd.DataFrame) -> dict[tuple[str, str], Quantity]:
    """By experiment and observable. Limits and abundances keep their σ, and have no discrepancy.

    An experiment is one dataset, or one for each strain. Strains share their error, so that it
    cannot stand in for a difference between them.
    """
    if "learns_error" not in observations:
        return {}
    seen = observations.reset_index(drop=True)
    seen = seen[seen["learns_error"] & ~seen["ceiling"] & (seen["relation"] == "=")]
    groups = seen.groupby(
        ["experiment" if "experiment" in seen else "dataset", "observable"], sort=False
    )
    return {key: Quantity(rows) for key, rows in groups}
