"""The level of maintenance, and how it rises with temperature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from etcmodel.network.network import Enzyme
from etcmodel.parameters.block import Block
from etcmodel.parameters.settings import BlockSettings
from etcmodel.parameters.traits import DatasetLike, Sensitivities, Traits
from etcmodel.prior import Prior
from solvers.errors import EtcflowError
from solvers.program import Floats


@dataclass(frozen=True, eq=False)
class MaintenanceBlock(Block):
    """Multiplies the stated maintenance by exp(level + slope (t − `celsius`))."""

    name = "maintenance"
    celsius: float

    def apply(self, values: Floats, traits: Traits) -> Traits:
        factor = np.exp(self._terms(traits.celsius) @ values)
        return replace(traits, maintenance=traits.maintenance * factor)

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        return by.log_maintenance[:, None] * self._terms(by.celsius)

    def _terms(self, celsius: Floats) -> Floats:
        return np.column_stack((np.ones(len(celsius)), celsius - self.celsius))


class MaintenanceSettings(BlockSettings):
    """The keys of [fit.maintenance]. A slope of 0.07 /K doubles maintenance in 10 K."""

    celsius: Annotated[float, Field(gt=-30, lt=130)] = 30.0
    level_sd: Annotated[float, Field(ge=0, le=3)] = 0.7
    slope: Annotated[float, Field(ge=-0.5, le=0.5)] = 0.0
    slope_sd: Annotated[float, Field(ge=0, le=0.5)] = 0.05

    def block(self, enzymes: Sequence[Enzyme], datasets: Sequence[DatasetLike]) -> Block:
        for dataset in datasets:
            if dataset.maintenance is None:
                raise EtcflowError(
                    f"the dataset {dataset.name!r} states no maintenance to start from: set "
                    "maintenance, in mmol ATP/gDW/h"
                )
        names = ("maintenance_level", "maintenance_slope")
        kinds = (f"ln factor on maintenance at {self.celsius:g} °C", "rise of ln maintenance per K")
        mean, sd = np.array([[0.0, self.slope], [self.level_sd, self.slope_sd]])
        return MaintenanceBlock(Prior(names, mean, sd, kinds), self.celsius)
