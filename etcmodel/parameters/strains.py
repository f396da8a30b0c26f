"""How one strain differs from the reference strain, whose parameters it shares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from etcmodel.parameters.block import Block
from etcmodel.parameters.traits import Sensitivities, Traits
from etcmodel.prior import Prior
from solvers.program import Floats

STABILITY, OPTIMUM, RATE, MAINTENANCE = GENERAL = ("stability", "optimum", "rate", "maintenance")
SHIFT, KCAT = "shift", "kcat"  # the changes in a named gene
IN_KELVIN = (STABILITY, OPTIMUM, SHIFT)  # The others are logarithms of factors.
_Z90 = 1.645  # Nine in ten standard normals lie within this.


class Change(NamedTuple):
    """What one of a strain's parameters changes."""

    kind: str
    gene: str = ""  # empty for a change to the whole cell

    @property
    def cause(self) -> str:
        return self.gene or self.kind


@dataclass(frozen=True, eq=False)
class StrainBlock(Block):
    """The four `GENERAL` changes, then a shift and a factor on the kcats for each named gene.

    Stability moves every Tm and optimum every Topt, as `ShiftBlock` does. Rate multiplies every
    kcat. A gene's shift moves its enzyme's Tm and Topt together.

    The general changes are sparse. Each is x (1 + x² / sd²) for a normal parameter x, its score.
    Most are then near zero and a few are large: data that one change can explain leave the others
    small.
    """

    name = "strain"
    shapes_curves = True
    strain: str
    changes: tuple[Change, ...]
    genes: Floats  # (named gene, enzyme): 1 for each of a gene's enzymes
    gap_kelvin: float  # Tm − Topt of a typical enzyme

    @staticmethod
    def of(
        strain: str,
        datasets: Collection[str],
        sizes: Mapping[str, float],
        genes: Mapping[str, Sequence[int]],
        gaps: Floats,
    ) -> "StrainBlock":
        """The block of a strain that was measured in these datasets.

        Nine in ten changes of each kind lie within its entry in `sizes`, and 0 rules it out.
        `genes` has the positions of each named gene's enzymes, and `gaps` each enzyme's Tm − Topt.
        """
        changes = (*map(Change, GENERAL), *(Change(k, g) for k in (SHIFT, KCAT) for g in genes))
        labels = [f"{gene} {kind}" if gene else f"{kind} score" for kind, gene in changes]
        # ArviZ's files take no slash in a name.
        names = (f"strain {strain} {label}".replace(" ", "_").replace("/", "|") for label in labels)
        prior = Prior(
            names=tuple(names),
            mean=np.zeros(len(changes)),
            sd=np.array([sizes[kind] / (_Z90 + (not gene) * _Z90**3) for kind, gene in changes]),
            kinds=tuple(f"{label} of strain {strain}" for label in labels),
        )
        members = np.zeros((len(genes), len(gaps)))
        for row, positions in zip(members, genes.values(), strict=True):
            row[list(positions)] = 1.0
        gap = max(float(np.median(gaps)), 5.0)
        return StrainBlock(prior, strain, changes, members, gap, datasets=frozenset(datasets))

    @cached_property
    def _cubic(self) -> Floats:
        sparse = (self.prior.sd > 0) & [not change.gene for change in self.changes]
        return np.divide(1.0, self.prior.sd**2, out=np.zeros(len(sparse)), where=sparse)

    @cached_property
    def _fits_maintenance(self) -> bool:
        return bool(self.prior.sd[GENERAL.index(MAINTENANCE)])

    def sizes(self, values: Floats) -> Floats:
        """The `changes` that these parameters stand for. The last axis runs over them."""
        return values + self._cubic * values**3

    @property
    def usual_sizes(self) -> Floats:
        """Under the prior, nine in ten of each change lie within these."""
        return self.sizes(_Z90 * self.prior.sd)

    def _gap_factor(self, values: Floats) -> float:
        stability, optimum = self.sizes(values)[:2]
        return float(np.exp((stability - optimum) / self.gap_kelvin))

    def apply(self, values: Floats, traits: Traits) -> Traits:
        sizes, curves = self.sizes(values), traits.curves
        stability, _, rate, upkeep = sizes[: len(GENERAL)]
        shifts, log_kcat = sizes[len(GENERAL) :].reshape(2, -1) @ self.genes
        tm = curves.tm + stability + shifts
        topt = tm - self._gap_factor(values) * (curves.tm - curves.topt)
        maintenance = traits.maintenance
        if self._fits_maintenance:
            maintenance = maintenance * np.full(len(traits.celsius), np.exp(upkeep))
        return replace(
            traits,
            curves=curves.altered(np.column_stack((tm, topt, curves.dcpt))),
            log_kcat=traits.log_kcat + rate + log_kcat,
            maintenance=maintenance,
        )

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        by_tm, by_topt, _ = np.moveaxis(by.thermal, -1, 0)
        gaps = (traits.curves.tm - traits.curves.topt) * self._gap_factor(values)
        both, optimum = by_tm + by_topt, by_topt @ gaps / self.gap_kelvin
        upkeep = by.log_maintenance * self._fits_maintenance
        general = both.sum(axis=1) - optimum, optimum, by.log_kcat.sum(axis=1), upkeep
        by_size = np.column_stack((*general, both @ self.genes.T, by.log_kcat @ self.genes.T))
        return by_size * (1 + 3 * self._cubic * values**2)

    def carried_back(self, values: Floats, traits: Traits, by: Sensitivities) -> Sensitivities:
        wider = self._gap_factor(values)
        after_by_before = np.array([[1, 0, 0], [1 - wider, wider, 0], [0, 0, 1]])
        return by._replace(thermal=by.thermal @ after_by_before)
