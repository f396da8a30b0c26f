"""The parameter space: the only map from a particle to burdens, pool and maintenance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from etcmodel.parameters.block import Block
from etcmodel.parameters.thermal import ThermalBlock
from etcmodel.parameters.traits import Sensitivities, Traits
from etcmodel.prior import Prior
from etcmodel.thermal import THERMAL
from solvers.program import Floats, Indices

NO_TEMPERATURE = np.empty(0)


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    """Blocks of parameters. A particle holds their values one after another."""

    thermal: ThermalBlock
    others: tuple[Block, ...] = ()

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.thermal, *self.others)

    @cached_property
    def prior(self) -> Prior:
        return Prior.joined([block.prior for block in self.blocks])

    @cached_property
    def parts(self) -> dict[Block, slice]:
        """Where each block's values are in a particle."""
        ends = np.cumsum([0, *(len(block.prior.names) for block in self.blocks)]).tolist()
        return {block: slice(*ends[k : k + 2]) for k, block in enumerate(self.blocks)}

    def with_block(self, block: Block) -> "ParameterSpace":
        """The space with this block added, in place of any with the same name and datasets."""
        others = {(other.name, other.datasets): other for other in (*self.others, block)}
        return replace(self, others=tuple(others.values()))

    def with_prior(self, mean: Floats, sd: Floats) -> "ParameterSpace":
        """The same parameters with other prior means and deviations."""
        thermal, *others = (
            replace(block, prior=replace(block.prior, mean=mean[part], sd=sd[part]))
            for block, part in self.parts.items()
        )
        assert isinstance(thermal, ThermalBlock)
        return ParameterSpace(thermal, tuple(others))

    def record(self) -> list[dict[str, Any]]:
        """The blocks as a run stores them."""
        return [
            {
                "block": block.name,
                "parameters": len(block.prior.names),
                "datasets": block.datasets and sorted(block.datasets),
            }
            for block in self.blocks
        ]

    def acting_in(self, dataset: str | None) -> tuple[Block, ...]:
        """The blocks that apply to a dataset, or with None those that apply to every dataset."""
        return tuple(b for b in self.blocks if b.datasets is None or dataset in b.datasets)

    def scales_maintenance(self, dataset: str) -> bool:
        """Whether a dataset's maintenance depends on the particle."""
        return np.ndim(self.traits(self.prior.mean, dataset=dataset).maintenance) > 0

    def traits(
        self,
        particle: Floats,
        celsius: Floats | Sequence[float] = NO_TEMPERATURE,
        dataset: str | None = None,
    ) -> Traits:
        """The organism that a particle describes in a dataset, at these temperatures."""
        *_, traits = self._stages(particle, np.asarray(celsius, float), dataset)
        return traits

    def _stages(self, particle: Floats, celsius: Floats, dataset: str | None) -> Iterator[Traits]:
        """The traits before each block that acts, and after the last."""
        traits = Traits(celsius, self.thermal.curves(particle[self.parts[self.thermal]]))
        for block in self.acting_in(dataset):
            yield traits
            traits = block.apply(particle[self.parts[block]], traits)
        yield traits

    def linearised(self, particle: Floats, celsius: Floats, dataset: str | None) -> "ChainRule":
        """As `traits`, together with their derivatives by the parameters."""
        *before, traits = self._stages(particle, celsius, dataset)
        acting = zip(self.acting_in(dataset), before, strict=True)
        return ChainRule(particle, traits, [(b, self.parts[b], given) for b, given in acting])


@dataclass(frozen=True, eq=False)
class ChainRule:
    """Turns an engine's gradients into derivatives by one particle's parameters."""

    particle: Floats
    traits: Traits
    _stages: Sequence[tuple[Block, slice, Traits]]

    @cached_property
    def _by_thermal(self) -> Floats:
        return self.traits.curves.log_burden_gradient(self.traits.celsius)

    @cached_property
    def _fitted(self) -> list[Block]:
        return [block for block, _, _ in self._stages if block.prior.sd.any()]

    @cached_property
    def columns(self) -> Indices:
        """The parameters that `jacobian` covers. A block that is not fitted has no derivatives."""
        parts = (part for block, part, _ in self._stages if block in self._fitted)
        return np.concatenate([np.zeros(0, int), *(np.arange(p.start, p.stop) for p in parts)])

    def jacobian(
        self, at: Indices, by_log_burden: Floats, by_log_pool: Floats, by_log_maintenance: Floats
    ) -> Floats:
        """The derivatives of predictions by the parameters, as (prediction, column).

        `at` gives each prediction's place in the temperatures. `by_log_burden` is (prediction,
        enzyme), and the other two have one value for each prediction.
        """
        thermal = np.broadcast_to(0.0, (*by_log_burden.shape, len(THERMAL)))
        if any(block.shapes_curves for block in self._fitted):
            thermal = self._by_thermal[at]
            for parameter in range(len(THERMAL)):  # Broadcasting over so short an axis is slower.
                thermal[:, :, parameter] *= by_log_burden
        celsius, curves = self.traits.celsius[at], self.traits.curves
        by = Sensitivities(
            celsius, thermal, -by_log_burden, by_log_pool, by_log_maintenance, by_log_burden, curves
        )
        parts = []
        for block, part, given in reversed(self._stages):
            if block in self._fitted:
                parts.append(block.gradient(self.particle[part], given, by))
            if len(parts) == len(self._fitted):
                break
            by = block.carried_back(self.particle[part], given, by)
        return parts[0] if len(parts) == 1 else np.hstack([np.zeros((len(at), 0)), *parts[::-1]])
