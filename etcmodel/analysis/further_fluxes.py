"""What a scenario's table shows besides the dataset's observables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.analysis.enzymes.scan import panel_of
from etcmodel.analysis.exchanges import LEAST_FLUX, exchanged_by
from etcmodel.analysis.intervals import interval
from etcmodel.analysis.scenario import Scenario, each_enzyme
from etcmodel.network.exchanges import CARBONATE, Exchange
from etcmodel.network.network import Flux, Network
from etcmodel.network.products import with_outlet
from etcmodel.study import Dataset, Study
from solvers.program import Floats

MAIN_SHARE = 0.02  # An exchange is a main one if it reaches this share of the largest.
MOST_EXCHANGES = 8


class _Row(NamedTuple):
    kind: str  # "panel" or "exchange"
    name: str
    flux: Flux  # An exchange's is positive inwards.
    always: bool  # It is shown however small it is.


@dataclass(frozen=True, eq=False)
class FurtherFluxes:
    """The study's panel, each exchange of carbon or oxygen, and the changed enzymes' use."""

    rows: Sequence[_Row]
    enzymes: Sequence[str]
    genes: Sequence[str]

    @classmethod
    def none(cls) -> "FurtherFluxes":
        return cls((), (), ())

    @classmethod
    def of(
        cls, study: Study, dataset: Dataset, changed: Dataset, scenario: Scenario
    ) -> "FurtherFluxes":
        """`changed` is the dataset under the scenario, which may give it more outlets."""
        network, panel = changed.network, panel_of(study, changed)
        forced = {with_outlet(network, name)[1].id for name in scenario.secretion}
        known = exchanged_by(dataset, network)
        # CO2 can often leave as bicarbonate at no cost, so only their sum is determined.
        carbonate = [e for e in known if _is_carbonate(e)]
        outer = [
            _Row("exchange", e.common_name, e.uptake, e.id in forced)
            for e in known
            if e.id in forced or (e not in carbonate and (e.organic or e.is_oxygen))
        ]
        summed = {r: weight for e in carbonate for r, weight in e.uptake.items()}
        outer += [_Row("exchange", "CO2", summed, False)] * bool(summed)
        own = [flux for flux in changed.observables.values() if isinstance(flux, dict)]
        outer = [row for row in outer if not any(_same(row.flux, flux) for flux in own)]
        listed = [*own, *(row.flux for row in outer)]
        inner = [
            _Row("panel", name, flux, True)
            for name, flux in panel.items()
            if name not in changed.observables and not any(_same(flux, other) for other in listed)
        ]
        outer = [
            row._replace(always=row.always or any(_same(row.flux, f) for f in panel.values()))
            for row in outer
        ]
        present = {enzyme.id for enzyme in network.enzymes}
        edited = (
            study.enzymes[e].id
            for given in (scenario.kcat_factors, scenario.expression)
            for _, places, _ in each_enzyme(study, given)
            for e in places
        )
        enzymes = [enzyme for enzyme in dict.fromkeys(edited) if enzyme in present]
        genes = [study.naming.symbol(enzyme) for enzyme in enzymes]
        return cls([*outer, *inner], enzymes, genes)

    def weights(self, network: Network) -> sp.csr_array:
        """The fluxes as a (row, reaction) matrix. An outlet that the network lacks is zero."""
        present = [{r: w for r, w in row.flux.items() if network.has(r)} for row in self.rows]
        return network.weights(present)

    def worth_showing(self, values: Floats) -> tuple[pd.DataFrame, Floats]:
        """Drops the minor exchanges, and gives the names and values of the rows that are left.

        `values` are (before or after, member, condition, row). Each exchange is named for the
        direction in which it mostly runs, and is positive in that.
        """
        values = np.where(np.abs(values) < LEAST_FLUX, 0.0, values)
        medians = np.nan_to_num(interval(values.swapaxes(0, 1))["median"])
        size = np.abs(medians).max(axis=(0, 1))
        outer = [k for k, row in enumerate(self.rows) if row.kind == "exchange"]
        outer.sort(key=lambda k: -size[k])
        least = MAIN_SHARE * size[outer].max(initial=0)
        main = [k for k in outer[:MOST_EXCHANGES] if size[k] > least]
        listed, signs = {}, np.ones(values.shape[-1])
        for k in dict.fromkeys([*main, *(k for k, row in enumerate(self.rows) if row.always)]):
            kind, name, _, _ = self.rows[k]
            if kind == "exchange":
                inwards = medians[..., k].sum() > 0
                name += " uptake" if inwards else " secretion"
                signs[k] = 1 if inwards else -1
            listed[k] = name, kind
        for k, (gene, enzyme) in enumerate(zip(self.genes, self.enzymes, strict=True)):
            name = f"{gene} ({enzyme})" if self.genes.count(gene) > 1 else gene
            listed[len(self.rows) + k] = f"{name} in use", "enzyme"
        table = pd.DataFrame(listed.values(), columns=["observable", "kind"], dtype=str)
        return table, (values * signs + 0.0)[..., list(listed)]


def _is_carbonate(exchange: Exchange) -> bool:
    names = {"co2", "carbon dioxide", "hco3", "bicarbonate"}
    return exchange.formula in CARBONATE or bool(exchange.words & names)


def _same(one: Flux, other: Flux) -> bool:
    """Whether two fluxes are of one exchange, of which either may list only one direction."""
    return one.keys() <= other.keys() or other.keys() <= one.keys()
