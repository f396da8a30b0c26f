"""What a particle says about the organism, and what that asks of a metabolic model."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from etcmodel.network.network import Network
from etcmodel.thermal import Maintenance, Thermal
from solvers.program import Floats, Indices


class DatasetLike(Protocol):
    """What the parameters need to know of a dataset."""

    @property
    def name(self) -> str: ...

    @property
    def network(self) -> Network: ...

    @property
    def maintenance(self) -> Maintenance | None: ...


class Demands(NamedTuple):
    """All that an engine is told of a particle, for some conditions of one dataset."""

    log_burdens: Floats  # (condition, enzyme), in the study's order of enzymes
    pool: float  # g/gDW
    maintenance: Floats | None  # mmol ATP/gDW/h in each condition; None keeps the model's bounds


@dataclass(frozen=True, eq=False)
class Traits:
    """The organism that one particle describes, at some temperatures."""

    celsius: Floats
    curves: Thermal
    log_kcat: Floats | float = 0.0  # ln of the factor on each enzyme's kcats, at any temperature
    saturation: float = 1.0  # the factor on the pool
    maintenance: Floats | float = 1.0  # the factor on it, by temperature once a block has set it

    @cached_property
    def log_burdens(self) -> Floats:
        """ln of the factor on the protein that each enzyme's reactions need, by temperature."""
        return self.curves.log_burden(self.celsius) - self.log_kcat

    def moved(self, shifts: Floats) -> "Traits":
        """The same organism with `shifts` added to its enzymes' Tm, Topt and dCpt."""
        return replace(self, curves=self.curves.moved(shifts))

    def demands(self, dataset: DatasetLike, at: Indices | slice = slice(None)) -> Demands:
        """What an engine needs to solve a dataset. `at` picks each condition from `celsius`."""
        maintenance = None
        if dataset.maintenance:
            stated = _stated(dataset.maintenance, tuple(self.celsius.tolist()))
            maintenance = (stated * self.maintenance)[at]
        return Demands(self.log_burdens[at], dataset.network.pool * self.saturation, maintenance)


@lru_cache(256)
def _stated(maintenance: Maintenance, celsius: tuple[float, ...]) -> Floats:
    """A dataset's maintenance fluxes, which are the same for every particle."""
    return np.array([maintenance.flux(t) for t in celsius])


class Sensitivities(NamedTuple):
    """The derivatives of some predictions by the traits. Each array has a row a prediction."""

    celsius: Floats  # at which the prediction was made
    thermal: Floats  # (prediction, enzyme, THERMAL)
    log_kcat: Floats  # (prediction, enzyme)
    log_saturation: Floats
    log_maintenance: Floats
    log_burden: Floats  # (prediction, enzyme), whatever the blocks make of the kcats
    curves: Thermal  # as the last block leaves them
