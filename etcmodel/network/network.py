"""An enzyme-constrained metabolic network, as arrays."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.network.source import ModelSource
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

Flux = Mapping[str, float]  # a weighted sum of reactions
NO_LIMIT = 1000.0  # a flux bound of this size or more stands for "none"


@dataclass(frozen=True)
class Enzyme:
    id: str
    gene: str = ""
    kilodaltons: float | None = None
    sequence: str = ""
    placeholder: bool = False  # made up by the model's generator, as GECKO's "standard" is
    ec_numbers: tuple[str, ...] = ()
    pathways: tuple[str, ...] = ()
    subunits: tuple[str, ...] = ()  # the genes of a complex that the model treats as one enzyme


@dataclass(frozen=True, eq=False)
class Network:
    """Metabolism without the rows and columns that encode enzymes in a model file.

    Enzyme e is needed in the amount `demand[e] @ abs(flux)`, in g/gDW (in the unit of its cap, if
    it is outside the pool and its mass is unknown). That amount is at most `caps[e]`, and those
    of the `pooled` enzymes sum to at most `pool`.
    """

    reactions: tuple[str, ...]
    metabolites: tuple[str, ...]
    stoichiometry: sp.csc_array
    lower: Floats
    upper: Floats
    growth: str
    enzymes: tuple[Enzyme, ...]
    demand: sp.csr_array
    pool: float
    pooled: NDArray[np.bool_]
    caps: Floats
    dialect: str = ""
    reaction_names: Mapping[str, str] = field(default_factory=dict)
    metabolite_names: Mapping[str, str] = field(default_factory=dict)
    formulas: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)  # reaction to gene rule
    notes: tuple[str, ...] = ()  # what the reader had to assume
    gene_symbols: Mapping[str, str] = field(default_factory=dict)  # such as b2551 to glyA
    subsystems: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each reaction
    ec_numbers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each reaction
    # Each reaction's ids in public databases, such as "kegg.reaction:R00658".
    database_ids: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: ModelSource | None = None  # what a study read it from

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {reaction: j for j, reaction in enumerate(self.reactions)}

    @property
    def checksum(self) -> str:
        """Of the numbers that a solve depends on."""
        digest = hashlib.sha256(repr((self.pool, self.column(self.growth))).encode())
        for matrix in (self.stoichiometry, self.demand):
            for array in (matrix.data, matrix.indices, matrix.indptr):
                digest.update(array.tobytes())
        for array in (self.lower, self.upper, self.caps, self.pooled):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def has(self, reaction: str) -> bool:
        return reaction in self._columns

    def column(self, reaction: str) -> int:
        if not self.has(reaction):
            raise EtcflowError(unknown("reaction", reaction, self.reactions))
        return self._columns[reaction]

    def weights(self, fluxes: Sequence[Flux]) -> sp.csr_array:
        """These sums of reactions as a (flux, reaction) matrix."""
        weights = sp.lil_array((len(fluxes), len(self.reactions)))
        for k, flux in enumerate(fluxes):
            for reaction, weight in flux.items():
                weights[k, self.column(reaction)] = weight
        return sp.csr_array(weights)

    def rate(self, flux: Flux, rates: Floats) -> float:
        """The value of a sum of reactions, given the rate of every reaction."""
        return sum(weight * rates[self.column(reaction)] for reaction, weight in flux.items())

    def with_bounds(self, bounds: Mapping[str, tuple[float, float]]) -> "Network":
        lower, upper = self.lower.copy(), self.upper.copy()
        for reaction, (low, high) in bounds.items():
            lower[self.column(reaction)], upper[self.column(reaction)] = low, high
        return replace(self, lower=lower, upper=upper)

    def real_bounds(self, strict: Collection[int] = ()) -> tuple[Floats, Floats]:
        """The flux bounds without those of NO_LIMIT or more, but for the `strict` columns."""
        real = np.isin(np.arange(len(self.reactions)), list(strict))
        lower = np.where(real | (self.lower > -NO_LIMIT), self.lower, -np.inf)
        upper = np.where(real | (self.upper < NO_LIMIT), self.upper, np.inf)
        return lower, upper

    def max_growth(self) -> float:
        """The highest growth rate (1/h) with the file's own kcats, on the unreduced network."""
        from etcmodel.network.plain import max_growth  # the solvers are slow to import

        return max_growth(self)


def entries(matrix: sp.csc_array | sp.csr_array, k: int) -> tuple[NDArray, Floats]:
    """The positions and values in column k of a CSC matrix, or row k of a CSR one, as views."""
    span = slice(matrix.indptr[k], matrix.indptr[k + 1])
    return matrix.indices[span], matrix.data[span]
