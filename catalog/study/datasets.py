"""One dataset of a study file: its network in its medium, its observables, its observations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from catalog.storage.cache import DiskCache
from catalog.study.cultures import read_cultures
from catalog.study.errors import StudyErrors
from catalog.study.file import CultureSpec, DatasetSpec, MaintenanceSpec, StudySpec
from catalog.study.measured_values import ABUNDANCE
from catalog.study.measurements import Experiment, read_experiment
from catalog.tables import Table
from etcmodel.network.byproducts import with_secretion_limits
from etcmodel.network.exchanges import find_exchange
from etcmodel.network.medium import find_maintenance, with_knockouts, with_medium
from etcmodel.network.names import resolve
from etcmodel.network.network import Enzyme, Flux, Network
from etcmodel.study import Abundance
from etcmodel.thermal import Maintenance
from solvers.errors import EtcflowError, unknown

COLUMN_ROLES = ("temperature", "dilution", "growth", "enzyme", "abundance")


def make_flux(network: Network, weights: Mapping[str, float]) -> Flux:
    flux: dict[str, float] = {}
    for name, weight in weights.items():
        for reaction, sign in resolve(network, name).items():
            flux[reaction] = flux.get(reaction, 0.0) + weight * sign
    return flux


def with_settings(
    network: Network,
    culture: CultureSpec,
    enzymes: Sequence[Enzyme],
    place: str,
    problems: StudyErrors,
) -> Network:
    if culture.pool is not None:
        network = replace(network, pool=culture.pool)
    medium = {}
    for nutrient, limit in culture.medium.items():
        with problems.at(f"{place}medium"):
            with_medium(network, {nutrient: limit})  # Each is tried, so that all mistakes are told.
            medium[nutrient] = limit
    with problems.at(f"{place}medium"):
        network = with_medium(network, medium)
    retained = {}
    for product in culture.not_secreted:
        with problems.at(f"{place}not_secreted"):
            retained[find_exchange(network, product).id] = 0.0
    network = with_secretion_limits(network, retained)
    for reaction, (low, high) in culture.bounds.items():
        with problems.at(f"{place}bounds"):
            if low > high:
                raise EtcflowError(f"the lower bound of {reaction} is above its upper bound")
            network = network.with_bounds({reaction: (low, high)})
    if culture.knockouts:
        with problems.at(f"{place}knockouts"):
            network = with_knockouts(network, culture.knockouts, enzymes)
    return network


def make_maintenance(network: Network, spec: MaintenanceSpec | None) -> Maintenance | None:
    if spec is None:
        return None
    keys = spec.model_dump(exclude_none=True)
    if spec.reaction is None:
        found = find_maintenance(network)
        if found is None:
            raise EtcflowError("no maintenance reaction was recognised: name it with reaction")
        keys["reaction"] = found.reaction
    network.column(keys["reaction"])
    if spec.clamp:
        keys["clamp"] = tuple(sorted(spec.clamp))
    return Maintenance(**keys)


def load_observations(
    spec: DatasetSpec, enzymes: Sequence[Enzyme], table: Table, notes: list[str]
) -> dict[str, Any]:
    """The fields of a Dataset that its table gives."""
    for key in spec.columns.keys() - {*COLUMN_ROLES, *spec.observables}:
        raise EtcflowError(f"columns: {unknown('role', key, [*COLUMN_ROLES, *spec.observables])}")
    if "growth" in spec.observables:
        raise EtcflowError("growth is the model's own growth reaction: take it out of observables")
    return _fields(read_experiment(table, spec, enzymes), spec, table, notes)


def load_cultures(
    spec: DatasetSpec, study: StudySpec, network: Network, table: Table, notes: list[str]
) -> dict[str, Any]:
    """As `load_observations`, for a table whose rows have media of their own."""
    cultures = read_cultures(table, spec, network, study.medium | spec.medium, DiskCache())
    # Data frames have names of their own, so any dataset of cultures may hold the other rows.
    elsewhere = any(d.cultures and d.kind != spec.kind for d in study.datasets.values())
    if cultures.other_kind and not elsewhere:
        kind = "chemostat" if spec.kind == "batch" else "batch"
        notes.append(
            f"{cultures.other_kind} of the table's rows are {kind} cultures, and are not fitted. "
            f'Add a dataset with this table and kind = "{kind}".'
        )
    return _fields(cultures.experiment, spec, table, notes) | {
        "media": cultures.media,
        "observables": cultures.observables,
        "substrate": cultures.substrate or None,
    }


def _fields(
    experiment: Experiment, spec: DatasetSpec, table: Table, notes: list[str]
) -> dict[str, Any]:
    seen, reading, remarks = experiment
    notes += remarks
    held = {round(celsius, 6) for celsius in spec.held_out}
    for celsius in held - {observation.condition.celsius for observation in seen}:
        raise EtcflowError(f"held_out: {table.name} has no measurement at {celsius:g} °C")
    fitted = tuple(o for o in seen if o.condition.celsius not in held)
    if not fitted:
        raise EtcflowError("held_out leaves nothing to fit")
    abundances = {}
    if any(quantity.name == ABUNDANCE for quantity in reading.quantities):
        if spec.observables:
            raise EtcflowError("abundances are scored apart from fluxes: give each a dataset")
        abundances = {o.observable: Abundance(o.observable) for o in seen}
    held_out = tuple(o for o in seen if o.condition.celsius in held)
    return {
        "observations": fitted,
        "held_out": held_out,
        "observables": abundances,
        "reading": reading,
    }
