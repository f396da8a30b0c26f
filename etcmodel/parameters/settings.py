"""How a study file asks for a block: as a table [fit.NAME]."""

from abc import abstractmethod
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from etcmodel.network.network import Enzyme
from etcmodel.parameters.block import Block
from etcmodel.parameters.traits import DatasetLike


class BlockSettings(BaseModel):
    """The keys of one block's table, with their defaults."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @abstractmethod
    def block(self, enzymes: Sequence[Enzyme], datasets: Sequence[DatasetLike]) -> Block:
        """The block for a study with these enzymes and datasets."""
