"""A study: networks, enzymes, a prior and measurements, as immutable values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.network.network import Enzyme, Flux, Network
from etcmodel.prior import Prior
from etcmodel.reading import TableReading
from etcmodel.thermal import Maintenance, Thermal, Unfolding
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

Arrays = dict[str, NDArray]
Cache = Callable[[str, Callable[[], Arrays]], Arrays]  # (checksum of the inputs, how to compute)


def no_cache(key: str, compute: Callable[[], Arrays]) -> Arrays:
    return compute()


@dataclass(frozen=True)
class Abundance:
    """An observable: an enzyme's mass in g/gDW. The model's use of it is a lower bound."""

    enzyme: str


class Condition(NamedTuple):
    celsius: float
    dilution: float = 0.0  # 1/h; zero in a batch culture


@dataclass(frozen=True)
class Observation:
    condition: Condition
    observable: str
    value: float  # NaN where only a prediction is wanted
    sd: float
    origin: str = ""  # file and row
    relation: Literal["=", "<", ">"] = "="  # "<" if all that is known is that it is below `value`


@dataclass(frozen=True, eq=False)
class Dataset:
    """One experiment. Its network already has the medium, knock-outs and pool in use.

    The observable "growth" needs no entry in `observables`.
    """

    name: str
    kind: Literal["batch", "chemostat"]
    network: Network
    maintenance: Maintenance | None  # None leaves the network's own bounds in force
    observations: tuple[Observation, ...]
    held_out: tuple[Observation, ...] = ()
    observables: Mapping[str, Flux | Abundance] = field(default_factory=dict)
    substrate: Flux | None = None  # the uptake that a chemostat minimises
    synthetic: bool = False
    credit: str = ""
    reading: TableReading | None = None  # what was read, if the observations came from a table

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(sorted({observation.condition for observation in self.observations}))

    def drives(self, observable: str) -> bool:
        """Whether it is what the culture optimises: growth in a batch, uptake in a chemostat."""
        if self.kind == "batch":
            return observable == "growth"
        return self.observables.get(observable) == self.substrate

    def asking(self, conditions: Iterable[Condition], observables: Sequence[str]) -> "Dataset":
        """The same experiment, with predictions wanted in other conditions."""
        wanted = (Observation(c, name, np.nan, np.nan) for c in conditions for name in observables)
        return replace(self, observations=tuple(wanted), held_out=())


@dataclass(frozen=True, eq=False)
class Study:
    """`enzymes`, `unfolding` and the prior share one order, and cover every network's enzymes."""

    name: str
    enzymes: tuple[Enzyme, ...]
    unfolding: Unfolding
    prior: Prior
    datasets: tuple[Dataset, ...]
    saturation: float = 1.0  # the factor on every pool, unless the prior has that parameter
    measured_tm: frozenset[str] = frozenset()
    panel: Mapping[str, Flux] = field(default_factory=dict)  # for flux variability analysis
    notes: tuple[str, ...] = ()  # assumptions that the report repeats
    inputs: Mapping[str, str] = field(default_factory=dict)  # file name to SHA-256
    cache: Cache = no_cache

    def dataset(self, name: str) -> Dataset:
        by_name = {dataset.name: dataset for dataset in self.datasets}
        if name not in by_name:
            raise EtcflowError(unknown("dataset", name, by_name))
        return by_name[name]

    def select(self, names: Iterable[str]) -> "Study":
        """Keep these datasets, in the study's own order."""
        chosen = [self.dataset(name) for name in ([names] if isinstance(names, str) else names)]
        if not chosen:
            raise EtcflowError("no dataset is selected: expected one or more names")
        return replace(self, datasets=tuple(d for d in self.datasets if d in chosen))

    @cached_property
    def observations(self) -> pd.DataFrame:
        """A row for each fitted observation, in the order of every array of predictions."""
        rows = [
            (
                dataset.name,
                *seen.condition,
                seen.observable,
                seen.value,
                seen.sd,
                isinstance(dataset.observables.get(seen.observable), Abundance),
                dataset.drives(seen.observable),
            )
            for dataset in self.datasets
            for seen in dataset.observations
        ]
        columns = ["dataset", "temperature", "dilution", "observable", "observed", "sd"]
        return pd.DataFrame(rows, columns=[*columns, "ceiling", "driver"])

    def curves(self, particle: Floats) -> Thermal:
        return Thermal(self.unfolding, self.prior.thermal(particle))

    def frame(self, particles: Floats) -> pd.DataFrame:
        """Particles with named columns."""
        values, names = np.atleast_2d(particles), list(self.prior.names)
        if values.shape[1:] != (len(names),):
            raise EtcflowError(
                f"expected particles as rows of {len(names)} parameters, found an array of shape "
                f"{np.shape(particles)}"
            )
        return pd.DataFrame(values, columns=names)
