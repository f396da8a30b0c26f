"""From the columns of a model back to the reactions that they were split from."""

import re
from functools import lru_cache
from typing import NamedTuple

from etcmodel.network.network import Flux, Network
from solvers.errors import EtcflowError, unknown

MAINTENANCE_NAME = re.compile(r"\bATPM(\b|_|No\d|aint)|NGAM|(?i:maintenance)")
_ARM = re.compile(r"armr?_|(?=_TG_arm_reaction_)")  # GECKO 1/2 and AutoPACMEN
_SUFFIX = re.compile(
    r"(?<=.)(?:(?P<backward>_REV|(?:_TG)?_reverse|_bw)|(?:_TG)?_forward|_fw"
    r"|No\d+|_EXP_\d+|_num\d+|_GPRSPLIT_\d+|_TG_\d+)$"
)


class Origin(NamedTuple):
    base: str
    sign: float  # -1 for a column that runs the reaction backwards
    arm: bool  # it repeats the total flux of the isozymes


def origin(reaction: str) -> Origin:
    arm = _ARM.match(reaction)
    base, sign = reaction[arm.end() :] if arm else reaction, 1.0
    for _ in range(2):  # a direction and an isozyme, in either order
        if suffix := _SUFFIX.search(base):
            base, sign = base[: suffix.start()], -sign if suffix["backward"] else sign
    return Origin(base, sign, bool(arm))


def base_name(reaction: str) -> str:
    return origin(reaction).base


def net_fluxes(network: Network) -> dict[str, Flux]:
    """Each reaction's forward minus backward flux, summed over its isozymes."""
    return {base: dict(flux) for base, flux in _net_fluxes(network).items()}


@lru_cache(maxsize=8)  # a study resolves many names against the same few models
def _net_fluxes(network: Network) -> dict[str, Flux]:
    arms: dict[str, dict[str, float]] = {}
    fluxes: dict[str, dict[str, float]] = {}
    for reaction in network.reactions:
        base, sign, arm = origin(reaction)
        (arms if arm else fluxes).setdefault(base, {})[reaction] = sign
    return {**arms, **fluxes}


def resolve(network: Network, text: str) -> Flux:
    """The flux that a user means.

    A reaction's base id is its net flux, even where the forward column has the same id. Any other
    column's id is that column. `net(ID)` is the net flux in the direction of ID, and `column(ID)`
    is one column whatever its id.
    """
    text = text.strip()
    call = None if network.has(text) else re.fullmatch(r"(net|column)\((.*)\)", text)
    kind, name = (call[1], call[2].strip()) if call else ("", text)
    if kind == "column":
        return {network.reactions[network.column(name)]: 1.0}
    nets = _net_fluxes(network)
    if name in nets:
        return dict(nets[name])
    base, sign, _ = origin(name)
    if network.has(name):
        flux = {column: weight * sign for column, weight in nets[base].items()}
        return flux if kind == "net" else {name: 1.0}
    # The backward direction of a reaction with isozymes has no column of its own.
    backward = [c for c in nets.get(base, {}) if sign < 0 and c.startswith(name)]
    if backward and _SUFFIX.sub("", name) == base:
        return {c: -w for c, w in nets[base].items()} if kind else dict.fromkeys(backward, 1.0)
    named = {base_name(r) for r, label in network.reaction_names.items() if label == name}
    if len(named) == 1 and named <= nets.keys():
        return dict(nets[named.pop()])
    raise EtcflowError(unknown("reaction", name, {**nets, **dict.fromkeys(network.reactions)}))
