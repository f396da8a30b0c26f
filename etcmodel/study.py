"""A study: networks, enzymes, a prior and measurements, as immutable values."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from etcmodel.cache import Cache, no_cache
from etcmodel.likelihood import Likelihood
from etcmodel.network.naming import Naming
from etcmodel.network.network import Enzyme, Flux, Network
from etcmodel.parameters.block import Block
from etcmodel.parameters.space import ParameterSpace
from etcmodel.prior import Prior
from etcmodel.reading import TableReading
from etcmodel.thermal import Maintenance
from solvers.errors import EtcflowError, some, unknown
from solvers.program import Floats

ASSUMED_YIELD = "yield_prior"  # the origin of an observation that is a prior, and no measurement


@dataclass(frozen=True)
class Abundance:
    """An observable: an enzyme's mass in g/gDW. The model's use of it is a lower bound."""

    enzyme: str


class Condition(NamedTuple):
    celsius: float
    dilution: float = 0.0  # 1/h; zero in a batch culture
    medium: str = ""  # a key of `Dataset.media`, or "" for the medium of the dataset's network


@dataclass(frozen=True)
class Medium:
    """How one culture's surroundings differ from those of its dataset's network."""

    bounds: Mapping[str, tuple[float, float]]  # of the reactions that differ
    carbon_source: str = ""  # the id of its exchange, if there is one main source
    group: str = ""  # cultures that a validation leaves out together, such as those on one sugar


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

    The observable "growth" needs no entry in `observables`. Cultures on other `media` differ from
    the network only in the bounds of a few reactions, so all of them share one reduction.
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
    pooled_r2: bool = False  # one R² over all its observables, as the paper scores a chemostat
    media: Mapping[str, Medium] = field(default_factory=dict)
    # The bounds that exchanges had before unmeasured by-products were held small.
    open_bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    learns_error: bool = False  # its σ leaves out the model's error, so a fit learns that
    strain: str = ""  # empty in a study that names no strains
    # Datasets with one such name are the same experiment on different strains. They are compared
    # with each other, and share the model's error.
    experiment: str = ""

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(sorted({observation.condition for observation in self.observations}))

    @cached_property
    def switched(self) -> tuple[str, ...]:
        """The reactions whose bounds differ between the media."""
        return tuple(sorted({r for medium in self.media.values() for r in medium.bounds}))

    @cached_property
    def _bounds(self) -> dict[str, dict[str, tuple[float, float]]]:
        found = {}
        for label, medium in {"": Medium({}), **self.media}.items():
            lower, upper = self.network.with_bounds(medium.bounds).real_bounds()
            columns = {reaction: self.network.column(reaction) for reaction in self.switched}
            found[label] = {r: (float(lower[j]), float(upper[j])) for r, j in columns.items()}
        return found

    def bounds_in(self, medium: str) -> Mapping[str, tuple[float, float]]:
        """The bounds of all the `switched` reactions in one medium."""
        if medium not in self._bounds:
            raise EtcflowError(unknown("medium", medium, self.media))
        return self._bounds[medium]

    @cached_property
    def opened(self) -> Network:
        """The network with each `switched` reaction free in any direction that a medium allows."""
        widest = {}
        for reaction in self.switched:
            lower, upper = zip(*(bounds[reaction] for bounds in self._bounds.values()), strict=True)
            widest[reaction] = -np.inf if min(lower) < 0 else 0.0, np.inf if max(upper) > 0 else 0.0
        return self.network.with_bounds(widest) if widest else self.network

    def in_medium(self, medium: str) -> "Dataset":
        """The cultures on one medium, as a dataset whose network has that medium."""

        def there(seen: tuple[Observation, ...]) -> tuple[Observation, ...]:
            chosen = (o for o in seen if o.condition.medium == medium)
            return tuple(replace(o, condition=o.condition._replace(medium="")) for o in chosen)

        if not (bounds := self.bounds_in(medium)):
            return self
        return replace(
            self,
            network=self.network.with_bounds(bounds),
            observations=there(self.observations),
            held_out=there(self.held_out),
            media={},
        )

    def drives(self, observable: str) -> bool:
        """Whether it is what the culture optimises: growth in a batch, uptake in a chemostat."""
        if self.kind == "batch":
            return observable == "growth"
        return self.observables.get(observable) == self.substrate

    def asking(self, conditions: Iterable[Condition], observables: Sequence[str]) -> "Dataset":
        """The same experiment, with predictions wanted in other conditions."""
        wanted = (Observation(c, name, np.nan, np.nan) for c in conditions for name in observables)
        return replace(self, observations=tuple(wanted), held_out=())


@dataclass(frozen=True)
class Strain:
    """A strain and its known mutations. Its datasets' networks already lack the `knockouts`."""

    name: str
    genes: tuple[str, ...] = ()
    knockouts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Study:
    """What is to be fitted: an organism's model, its parameters, and the experiments made on it.

    `enzymes` covers every dataset's network. Arrays with a value for each enzyme are in its order.

    Attributes
    ----------
    observations
        A row for each fitted measurement, with its standard deviation.
    prior
        Its `table()` has a row for each parameter, and `draw(rng, count)` gives particles.
    datasets, enzymes, notes
        The experiments, the enzymes, and what had to be assumed.
    strains
        The strains that it compares, if any. The first is the reference.

    Examples
    --------
    >>> study.select("aerobic")
    <Study demo: 32 enzymes, 96 parameters, 10 measurements in aerobic>
    """

    name: str
    enzymes: tuple[Enzyme, ...]
    space: ParameterSpace
    datasets: tuple[Dataset, ...]
    measured_tm: frozenset[str] = frozenset()
    panel: Mapping[str, Flux] = field(default_factory=dict)  # for flux variability analysis
    notes: tuple[str, ...] = ()  # assumptions that the report repeats
    inputs: Mapping[str, str] = field(default_factory=dict)  # file name to SHA-256
    cache: Cache = no_cache
    strains: tuple[Strain, ...] = ()

    def __repr__(self) -> str:
        datasets = some(dataset.name for dataset in self.datasets)
        return (
            f"<Study {self.name}: {len(self.enzymes):,} enzymes, {len(self.prior.names):,} "
            f"parameters, {len(self.observations):,} measurements in {datasets}>"
        )

    def _repr_html_(self) -> str:
        """A notebook shows a row for each dataset."""
        rows = [
            {
                "Dataset": d.name + " (synthetic)" * d.synthetic,
                "Culture": d.kind,
                "°C": f"{min(d.conditions).celsius:g} to {max(d.conditions).celsius:g}",
                "Observables": some(dict.fromkeys(seen.observable for seen in d.observations), 4),
                "Fitted": len(d.observations),
                "Held out": len(d.held_out),
            }
            for d in self.datasets
        ]
        table = pd.DataFrame(rows).to_html(index=False, max_rows=12)
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b></p>{table}"

    @property
    def prior(self) -> Prior:
        return self.space.prior

    @cached_property
    def naming(self) -> Naming:
        """What its enzymes and metabolic steps are called."""
        return Naming([dataset.network for dataset in self.datasets], self.enzymes)

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.observations)

    @cached_property
    def saturation(self) -> float:
        """The factor on every pool, at its prior mean if it is fitted."""
        return self.space.traits(self.prior.mean).saturation

    def with_block(self, block: Block) -> "Study":
        """The same study with one block of parameters more, or with this one for its namesake."""
        return replace(self, space=self.space.with_block(block))

    def with_prior(self, mean: Floats | None = None, sd: Floats | None = None) -> "Study":
        """The same study with other prior means or deviations."""
        mean, sd = self.prior.mean if mean is None else mean, self.prior.sd if sd is None else sd
        return replace(self, space=self.space.with_prior(mean, sd))

    def dataset(self, name: str) -> Dataset:
        by_name = {dataset.name: dataset for dataset in self.datasets}
        if name not in by_name:
            raise EtcflowError(unknown("dataset", name, by_name))
        return by_name[name]

    def counterpart(self, dataset: Dataset) -> Dataset | None:
        """The same experiment on the reference strain, for a dataset of another strain."""
        same = (d for d in self.datasets if d.experiment == dataset.experiment and d is not dataset)
        return next((d for d in same if self.strains and d.strain == self.strains[0].name), None)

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
                seen.relation,
                dataset.pooled_r2,
                dataset.learns_error and seen.origin != ASSUMED_YIELD,
            )
            for dataset in self.datasets
            for seen in dataset.observations
        ]
        columns = ["dataset", "temperature", "dilution", "medium", "observable", "observed", "sd"]
        flags = ["ceiling", "driver", "relation", "pooled", "learns_error"]
        table = pd.DataFrame(rows, columns=[*columns, *flags])
        if self.strains:
            table["experiment"] = [d.experiment for d in self.datasets for _ in d.observations]
        return table

    def frame(self, particles: Floats) -> pd.DataFrame:
        """Particles with named columns."""
        values, names = np.atleast_2d(particles), list(self.prior.names)
        if values.shape[1:] != (len(names),):
            raise EtcflowError(
                f"expected particles as rows of {len(names)} parameters, found an array of shape "
                f"{np.shape(particles)}"
            )
        return pd.DataFrame(values, columns=names)
