"""An experiment that was not done: what it changes in a dataset, and in the organism's traits."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.media import with_needed_byproducts
from etcmodel.network.medium import carbon_uptake, with_knockouts, with_medium
from etcmodel.network.network import NO_LIMIT, Network
from etcmodel.network.products import with_outlet, with_secretion
from etcmodel.parameters.traits import Demands
from etcmodel.study import Dataset, Study
from etcmodel.thermal import THERMAL
from solvers.errors import EtcflowError, some
from solvers.program import Floats

LARGEST_SHIFT = 100.0  # K
LARGEST_FOLD = 1e6  # on a kcat, either way
MG_PER_G = 1000.0


@dataclass(frozen=True)
class Scenario:
    """Changes to a culture's medium and to its organism.

    Enzymes go by id or gene name, and a step's name stands for all of its enzymes. Knock-outs may
    also be reactions or other genes.
    An enzyme with a fixed `expression` takes that mass from the pool, used or not, and has no more.
    """

    medium: Mapping[str, float] = field(default_factory=dict)  # uptake limits, mmol/gDW/h
    knockouts: Sequence[str] = ()
    tm_shifts: Mapping[str, float] = field(default_factory=dict)  # K
    topt_shifts: Mapping[str, float] = field(default_factory=dict)  # K
    kcat_factors: Mapping[str, float] = field(default_factory=dict)
    expression: Mapping[str, float] = field(default_factory=dict)  # mg/gDW
    secretion: Mapping[str, float] = field(default_factory=dict)  # the least, in mmol/gDW/h

    def __post_init__(self) -> None:
        if isinstance(self.knockouts, str):
            object.__setattr__(self, "knockouts", [self.knockouts])

    @property
    def changes_network(self) -> bool:
        return bool(self.medium or self.knockouts or self.expression or self.secretion)

    def lines(self) -> list[str]:
        return [
            *(f"{name} uptake at most {limit:g} mmol/gDW/h" for name, limit in self.medium.items()),
            *(f"{name} knocked out" for name in self.knockouts),
            *(f"Tm of {name} {kelvin:+g} K" for name, kelvin in self.tm_shifts.items()),
            *(f"Topt of {name} {kelvin:+g} K" for name, kelvin in self.topt_shifts.items()),
            *(f"kcat of {name} × {factor:g}" for name, factor in self.kcat_factors.items()),
            *(f"{name} fixed at {level:g} mg/gDW" for name, level in self.expression.items()),
            *(f"{name} secretion at least {q:g} mmol/gDW/h" for name, q in self.secretion.items()),
        ]


@dataclass(frozen=True, eq=False)
class EnzymeEdits:
    """A scenario's changes to the enzymes, which act on top of a particle's own parameters."""

    shifts: Floats | None = None  # (enzyme, THERMAL)
    log_kcat: Floats | float = 0.0
    reserved: float = 0.0  # g/gDW, taken from the pool by enzymes of fixed expression

    def demands(
        self, study: Study, dataset: Dataset, particle: Floats, celsius: Sequence[float] | Floats
    ) -> Demands:
        traits = study.space.traits(particle, celsius, dataset.name)
        if self.shifts is not None:
            traits = traits.moved(self.shifts)
        found = replace(traits, log_kcat=traits.log_kcat + self.log_kcat).demands(dataset)
        return found._replace(pool=max(found.pool - self.reserved, 0.0))


def enzyme_edits(study: Study, dataset: Dataset, scenario: Scenario) -> EnzymeEdits:
    """The part of a scenario that changes a particle's demands on this dataset's network."""
    shifts, log_kcat = np.zeros((len(study.enzymes), len(THERMAL))), np.zeros(len(study.enzymes))
    for column, wanted in enumerate((scenario.tm_shifts, scenario.topt_shifts)):
        for name, places, kelvin in each_enzyme(study, wanted):
            if not abs(kelvin) <= LARGEST_SHIFT:
                raise EtcflowError(
                    f"the shift of {name!r} is {kelvin:g} K: expected at most ±{LARGEST_SHIFT:g}"
                )
            shifts[places, column] = kelvin
    for name, places, factor in each_enzyme(study, scenario.kcat_factors):
        if not 1 / LARGEST_FOLD <= factor <= LARGEST_FOLD:
            raise EtcflowError(
                f"the factor on the kcat of {name!r} is {factor:g}: expected {1 / LARGEST_FOLD:g} "
                f"to {LARGEST_FOLD:g}, where 1 is no change"
            )
        log_kcat[places] = np.log(factor)
    network = dataset.network
    fixed = _fixed_levels(study, network, scenario)
    reserved = sum(level for e, level in fixed.items() if network.pooled[e])
    if reserved and reserved >= (pool := network.pool * study.saturation):
        raise EtcflowError(
            f"the fixed enzymes would take {MG_PER_G * reserved:g} mg/gDW, and the whole pool is "
            f"{MG_PER_G * pool:.3g} mg/gDW"
        )
    return EnzymeEdits(shifts if shifts.any() else None, log_kcat, reserved)


def each_enzyme(study: Study, given: Mapping[str, float]) -> Iterator[tuple[str, list[int], float]]:
    """Each name with its enzymes' places in the study, and its value."""
    taken = set[int]()
    for name, value in given.items():
        places = study.naming.positions(study.naming.find_enzymes(name, steps=True))
        if not (places := [e for e in places if not study.enzymes[e].placeholder]):
            raise EtcflowError(f"unknown enzyme {name!r}: that is a placeholder, and no protein")
        if not taken.isdisjoint(places):
            raise EtcflowError(f"{name!r} names an enzyme that has a value already: keep one")
        taken.update(places)
        yield name, places, value


def _fixed_levels(study: Study, network: Network, scenario: Scenario) -> dict[int, float]:
    """The scenario's levels of expression in g/gDW, by each enzyme's place in the network."""
    position, levels = {enzyme.id: e for e, enzyme in enumerate(network.enzymes)}, {}
    for name, places, level in each_enzyme(study, scenario.expression):
        ids = [study.enzymes[e].id for e in places if study.enzymes[e].id in position]
        if len(ids) != 1:
            which = f"the enzymes {some(ids)}: give one id" if ids else "no enzyme of this dataset"
            raise EtcflowError(f"a level of expression is of one enzyme, and {name!r} is {which}")
        if not 0 <= level < np.inf:
            raise EtcflowError(
                f"the expression of {name!r} is {level:g}: expected 0 mg/gDW or more"
            )
        e = position[ids[0]]
        if not (network.pooled[e] or network.enzymes[e].kilodaltons):
            raise EtcflowError(f"the model gives no mass for {name!r}, so its level cannot be set")
        levels[e] = level / MG_PER_G
    return levels


def changed_dataset(study: Study, data: Dataset, scenario: Scenario) -> Dataset:
    """The dataset with the scenario's network. `data` must come from `Dataset.in_medium`."""
    if not scenario.changes_network:
        return data
    network = with_medium(data.network, scenario.medium)
    swapped = data.kind == "chemostat" and scenario.medium
    if swapped and carbon_uptake(network) != carbon_uptake(data.network):
        raise EtcflowError(
            f"the chemostat {data.name!r} is limited by its own carbon source, and this medium has "
            "another: ask about a batch dataset, or add such a chemostat to the study"
        )
    # A culture opens the maintenance reaction to set its flux, which would undo its knock-out.
    maintenance = data.maintenance
    if maintenance:
        network = network.with_bounds({maintenance.reaction: (0.0, np.inf)})
    network = with_knockouts(network, scenario.knockouts, study.enzymes)
    closed = maintenance and not network.upper[network.column(maintenance.reaction)]
    still = {r: bounds for r, bounds in data.open_bounds.items() if r not in scenario.knockouts}
    for name, least in scenario.secretion.items():
        if not 0 <= least < NO_LIMIT:
            raise EtcflowError(
                f"the secretion of {name!r} is {least:g}: expected mmol/gDW/h, from 0 to below "
                f"{NO_LIMIT:g} (secretion is positive here)"
            )
        network, outlet = with_outlet(network, name, still)
        network = with_secretion(network, outlet, least)
        still = {r: bounds for r, bounds in still.items() if r not in outlet.uptake}
    caps, pooled = network.caps.copy(), network.pooled.copy()
    for e, level in _fixed_levels(study, network, scenario).items():
        caps[e], pooled[e] = level, False
    network = replace(network, caps=caps, pooled=pooled)
    changed = replace(data, network=network, maintenance=None if closed else maintenance)
    return with_needed_byproducts(replace(changed, open_bounds=still), study.cache)


class SentCulture:
    """A culture that the study lacks, wrapped for sending to the workers.

    Each job carries it as bytes, and a worker opens only the first copy that it gets: opening one
    takes longer than a job's solves, and what a culture learns of its bounds is worth keeping.
    """

    def __init__(self, culture: Culture) -> None:
        self.culture, self._token = culture, uuid4()

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(self.culture)

    def __getstate__(self) -> dict[str, object]:
        return {"_token": self._token, "_packed": self._packed}

    def first_copy(self, simulator: Simulator) -> Culture:
        token, culture = _kept.get(simulator, (None, None))
        if culture is None or token != self._token:
            culture = self.culture if "culture" in vars(self) else pickle.loads(self._packed)
            _kept[simulator] = self._token, culture
        return culture


# By simulator, since a Dask worker has one for each thread, and threads cannot share a solver.
_kept: WeakKeyDictionary[Simulator, tuple[UUID, Culture]] = WeakKeyDictionary()
