"""How predictions are compared with measurements. Every fit and every analysis does it here."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.model_error import Quantity, learned_quantities
from etcmodel.status import DEAD
from solvers.program import Floats

Statuses = NDArray[np.int8]


class Likelihood:
    """Independent normal errors, for a table of observations such as `Study.observations`.

    A limit such as "<0.01" counts only on the side that it rules out. An enzyme's abundance is
    such a limit on its use, since a cell may hold more than it needs, and its error is one of
    log10. A dead culture passes no such ceiling but explains none of a proteome either, so there
    each abundance counts as if the proteome's mean had been predicted.

    Where a dataset's σ leaves out the model's error, that is `learned`. Only `log_density` allows
    for it: all else here uses the stated σ, so that a misfit still shows.

    The last axis of every array runs over the observations. `data` stands in for the observed
    values, as a noisy copy of them does.
    """

    def __init__(self, observations: pd.DataFrame) -> None:
        self._observations = observations
        self.observed = observations["observed"].to_numpy(float)
        self.sd = observations["sd"].to_numpy(float)
        self.ceiling = observations["ceiling"].to_numpy(bool)
        relation = observations["relation"].to_numpy()
        # An error counts if it has this sign, or always where this is zero.
        self.side = ((relation == "<") | self.ceiling).astype(float) - (relation == ">")
        # What was measured: each observable of each dataset, and a dataset's abundances together.
        kinds = observations["observable"].mask(self.ceiling, "")
        self.quantity = observations.groupby(["dataset", kinds], sort=False).ngroup().to_numpy()
        self.on_scale = self.observed.copy()  # on the scale of the errors
        self.on_scale[self.ceiling] = np.log10(self.observed[self.ceiling])
        means = np.bincount(self.quantity, self.on_scale) / np.bincount(self.quantity)
        self.from_mean = means[self.quantity] - self.on_scale

    @cached_property
    def learned(self) -> dict[tuple[str, str], Quantity]:
        """The quantities with a discrepancy and a scale on σ, by experiment and observable."""
        return learned_quantities(self._observations)

    @property
    def learned_in(self) -> tuple[str, ...]:
        """The datasets that have such a quantity."""
        return tuple(
            dict.fromkeys(d for quantity in self.learned.values() for d in quantity.datasets)
        )

    def record(self) -> dict[str, Any]:
        """The settings that a run stores."""
        learned = {"model_error_learned_in": sorted(self.learned_in)} if self.learned else {}
        return {"errors": "independent normal", **learned}

    def errors(
        self, predicted: Floats, status: Statuses | None = None, data: Floats | None = None
    ) -> Floats:
        """Predicted minus observed, in the unit of each observation's standard deviation."""
        data, ceiling = self.observed if data is None else data, self.ceiling
        errors = predicted - data
        if ceiling.any():
            ratio = predicted[..., ceiling] / data[..., ceiling]
            errors[..., ceiling] = np.log10(np.maximum(ratio, 1.0))
        errors[errors * self.side < 0] = 0.0
        if status is not None and ceiling.any():
            return np.where(ceiling & np.isin(status, DEAD), self.from_mean, errors)
        return errors

    def residuals(
        self, predicted: Floats, status: Statuses | None = None, data: Floats | None = None
    ) -> Floats:
        """The errors in standard deviations."""
        return self.errors(predicted, status, data) / self.sd

    def slopes(self, predicted: Floats, data: Floats | None = None) -> Floats:
        """The derivative of each residual by its prediction."""
        counted = (self.side == 0) | (self.errors(predicted, data=data) != 0)
        slopes, logged = counted / self.sd, counted & self.ceiling
        slopes[logged] /= np.log(10) * predicted[logged]
        return slopes

    def log_density(self, predicted: Floats, status: Statuses | None = None) -> Floats:
        """The log-likelihood of each particle, and NaN for one on which the solver failed.

        The model's error is integrated out.
        """
        alone, total = self.log_densities(predicted, status), 0.0
        for quantity in self.learned.values():
            alone[..., quantity.rows] = 0.0
            total += np.apply_along_axis(quantity.log_density, -1, predicted[..., quantity.rows])
        return alone.sum(axis=-1) + total

    def log_densities(
        self, predicted: Floats, status: Statuses | None = None, scales: Floats | float = 1.0
    ) -> Floats:
        """The log-likelihood of each observation alone, with the stated σ times `scales`."""
        residuals = self.residuals(predicted, status) / scales
        return -0.5 * residuals**2 - np.log(np.sqrt(2 * np.pi) * self.sd * scales)

    def measured(self, values: Floats, standard_normal: Floats | float) -> Floats:
        """What measuring these true values would give, with this draw of the noise."""
        noise = self.sd * standard_normal
        return np.where(self.ceiling, values * 10 ** (noise * self.ceiling), values + noise)

    def draw(self, values: Floats, rng: np.random.Generator) -> Floats:
        """A noisy measurement of each of these values."""
        return self.measured(values, rng.standard_normal(values.shape))

    def covered(self, low: Floats, high: Floats) -> NDArray[np.bool_]:
        """Whether each interval allows what was observed."""
        above, below = low <= self.observed, self.observed <= high
        return (above | (self.side < 0)) & (below | (self.side > 0))
