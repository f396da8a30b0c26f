"""What the model gets wrong, learned from the data: a discrepancy, and a scale on the noise.

    measured = predicted + level(predicted) × g(temperature) + scale × σ × standard normal

Each quantity, which is one observable of one dataset, has its own scale and its own amplitude of
g. docs/uncertainty.md gives the reasons for these choices.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solvers.program import Floats, Indices

LENGTH_KELVIN = 4.0  # g is correlated as exp(−Δt² / 2 length²)
# The hyperprior, on a grid. The scale's logarithm is half-normal, and the amplitude's is normal.
SCALES, SCALE_LN_SD = 2 ** (np.arange(12) / 2), 1.0
_SCORES = np.linspace(-2, 2, 7)
AMPLITUDES = 0.08 * np.exp(_SCORES)
_WEIGHTS = np.exp(-0.5 * ((np.log(SCALES) / SCALE_LN_SD)[:, None] ** 2 + _SCORES**2))
LOG_HYPERPRIOR = np.log(_WEIGHTS / _WEIGHTS.sum())  # (scale, amplitude)
# g is a sum of bell curves with these centres (°C), so that one draw has a value everywhere.
CENTRES = np.arange(-60.0, 160.0, LENGTH_KELVIN / 1.5)

Series = tuple[float, str]  # a dilution rate and a medium, along which g is smooth


def _basis(celsius: Floats) -> Floats:
    """(temperature, centre). With standard normal weights, their sum has a variance of 1."""
    bells = np.exp(-(((celsius[:, None] - CENTRES) / LENGTH_KELVIN) ** 2))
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
        self.observed, self.sd = (seen[name].to_numpy(float) for name in ("observed", "sd"))
        self.peak = float(np.abs(self.observed).max())
        self._basis = _basis(seen["temperature"].to_numpy(float))
        keys = list(zip(seen["dilution"], seen["medium"], strict=True))
        self._series = {key: k for k, key in enumerate(dict.fromkeys(keys))}
        self._series_of = np.array([self._series[key] for key in keys])

    @cached_property
    def correlation(self) -> Floats:
        """Of g. It is zero between media, and between dilution rates."""
        return self._basis @ self._basis.T * (self._series_of[:, None] == self._series_of)

    def level(self, predicted: Floats) -> Floats:
        """The discrepancy per unit of g. What the model stops altogether stays stopped."""
        return np.sqrt(np.abs(predicted) * self.peak)

    def covariance(self, predicted: Floats) -> Floats:
        """Of the discrepancy at an amplitude of 1, in units of σ."""
        level = self.level(predicted) / self.sd
        return level[:, None] * self.correlation * level

    def _log_joint(self, predicted: Floats) -> Floats:
        errors = (self.observed - predicted) / self.sd
        return LOG_HYPERPRIOR + log_normal(errors, self.covariance(predicted))

    def log_density(self, predicted: Floats) -> float:
        """Of one particle, with g, its amplitude and the scale integrated out."""
        if np.isnan(predicted).any():
            return np.nan
        total = np.logaddexp.reduce(self._log_joint(predicted), axis=None)
        return float(total - np.log(self.sd).sum())

    def draw(self, predicted: Floats, rng: np.random.Generator, count: int) -> "ErrorDraws":
        """From the posterior, given one particle's predictions of the measurements."""
        predicted = np.where(np.isnan(predicted), self.observed, predicted)  # a failed solve
        scales, amplitudes = choose(self._log_joint(predicted), rng, count)
        level, a = self.level(predicted) / self.sd, amplitudes[:, None]
        # Matheron's rule: a draw from the prior is corrected by what it misses of the data.
        weights = a * rng.standard_normal((len(self._series), count, len(CENTRES)))
        misses = (self.observed - predicted) / self.sd
        misses = misses - scales[:, None] * rng.standard_normal((count, len(level)))
        parts = [self._series_of == k for k in range(len(self._series))]
        for own, part in zip(weights, parts, strict=True):
            misses[:, part] -= own @ self._basis[part].T * level[part]
        values, vectors = np.linalg.eigh(self.covariance(predicted))
        pulls = (misses @ vectors / (scales[:, None] ** 2 + a**2 * values)) @ vectors.T * level
        for own, part in zip(weights, parts, strict=True):
            own += a**2 * pulls[:, part] @ self._basis[part]
        by_series = dict(zip(self._series, weights, strict=True))
        return ErrorDraws(self, scales, amplitudes, by_series, int(rng.integers(2**63)))


@dataclass(frozen=True, eq=False)
class ErrorDraws:
    """Several draws of one quantity's error, for one particle."""

    quantity: Quantity
    scales: Floats
    amplitudes: Floats
    weights: dict[Series, Floats]  # (draw, centre)
    seed: int

    def corrected(self, values: Floats, celsius: Floats, series: Series = (0.0, "")) -> Floats:
        """(draw, value): predictions with the discrepancy, which never changes their sign.

        A series that was not measured gets a g of its own, with the amplitude that was learned.
        """
        weights = self.weights.get(series)
        if weights is None:
            rng = np.random.default_rng([self.seed, *repr(series).encode()])
            weights = self.amplitudes[:, None] * rng.standard_normal(
                (len(self.scales), len(CENTRES))
            )
        moved = values + self.quantity.level(values) * (weights @ _basis(celsius).T)
        return np.where(moved * values < 0, 0.0, moved)


def learned_quantities(observations: pd.DataFrame) -> dict[tuple[str, str], Quantity]:
    """By dataset and observable. Limits and abundances keep their σ, and have no discrepancy."""
    if "learns_error" not in observations:
        return {}
    seen = observations.reset_index(drop=True)
    seen = seen[seen["learns_error"] & ~seen["ceiling"] & (seen["relation"] == "=")]
    groups = seen.groupby(["dataset", "observable"], sort=False)
    return {key: Quantity(rows) for key, rows in groups}
