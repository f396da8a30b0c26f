"""Which fluxes a flux variability analysis covers in each dataset."""

from collections.abc import Sequence

from etcmodel.cache import Cache
from etcmodel.network.medium import describe
from etcmodel.network.names import base_name, net_fluxes, resolve
from etcmodel.network.network import Flux, Network
from etcmodel.study import Study
from solvers.errors import EtcflowError

ALL = "all"


def panel_fluxes(study: Study, reactions: Sequence[str], net: bool) -> dict[str, dict[str, Flux]]:
    """The fluxes that these names stand for, by dataset.

    A name is one in the study's panel, or a reaction as a study file would write it. A dataset
    whose model lacks a reaction goes without it, but some model must have it.
    """
    reactions = [reactions] if isinstance(reactions, str) else list(reactions)
    if ALL in reactions:
        return {d.name: _every_flux(d.network, net) for d in study.datasets}
    found: dict[str, dict[str, Flux]] = {}
    errors: dict[str, EtcflowError] = {}
    for dataset in study.datasets:
        network, fluxes = dataset.network, dict[str, Flux]()
        panel = {"growth": {network.growth: 1.0}} | dict(study.panel)
        for name in reactions or study.panel:
            try:
                flux = panel[name] if name in panel else resolve(network, name)
                for reaction in flux:
                    network.column(reaction)
                fluxes[name] = _net(network, flux) if net else flux
            except EtcflowError as error:
                errors[name] = error
        if fluxes := fluxes if reactions or study.panel else _supplies(network, study.cache):
            found[dataset.name] = fluxes
    for name, problem in errors.items():
        if not any(name in fluxes for fluxes in found.values()):
            raise problem
    return found


def _every_flux(network: Network, net: bool) -> dict[str, Flux]:
    return net_fluxes(network) if net else {name: {name: 1.0} for name in network.reactions}


def _net(network: Network, flux: Flux) -> Flux:
    """Each reaction once, in the direction of the first of its columns that the flux names."""
    firsts = {base_name(column): column for column in reversed(list(flux))}
    return {
        column: flux[first] * weight
        for first in firsts.values()
        for column, weight in resolve(network, f"net({first})").items()
    }


def _supplies(network: Network, cache: Cache) -> dict[str, Flux]:
    """For a study with no panel: the main carbon source, oxygen and growth."""
    setting = describe(network, cache=cache)
    uptakes = [*setting.carbon_sources[:1], setting.oxygen]
    fluxes = {f"{e.name} uptake": e.uptake for e in uptakes if e and e.limit}
    return fluxes | {"growth": {network.growth: 1.0}}
