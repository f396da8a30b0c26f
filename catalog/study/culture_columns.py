"""The columns of a table of cultures: which describe a row's culture, and which hold rates."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from catalog.study.file import DatasetSpec
from catalog.study.measured_columns import has_column
from catalog.study.measured_labels import DEVIATION, REPLICATE
from catalog.study.measured_values import DOUBLING, RATE
from catalog.study.measurements import HEADERS, dilution_column
from catalog.tables import Column, Table, units
from catalog.tables.headers import cut_unit, fold, words
from catalog.tables.numbers import GAPS, is_number
from etcmodel.network.exchanges import Exchange, find_exchange, matching_exchanges
from etcmodel.network.network import Network
from solvers.errors import EtcflowError

INWARD, OUTWARD = 1, -1
# The headers of the columns that describe a culture, by their role.
ROLES = {
    "carbon": ("carbon source", "carbon sources", "C source", "carbon", "substrate", "sugar"),
    "medium": ("medium", "media", "growth medium", "condition", "conditions"),
    "oxygen": ("aeration", "aerobic", "anaerobic", "aerobiosis", "oxygen", "O2", "oxygen supply"),
    "mode": ("mode", "kind", "cultivation", "culture type", "culture mode", "type", "culture"),
    "uptake": ("uptake", "uptake is", "uptake mode", "imposed", "uptake imposed"),
    "source": ("source", "reference", "ref", "citation", "doi", "study", "paper", "lab"),
}
MODES = {"batch": "batch", "chemostat": "chemostat", "continuous": "chemostat"}
GROWTH_OR_DILUTION = "(?:growth(?: rate)?|mu)(?: or)? dilution rate|mu or d"

_IN = "uptake|consumption|consumed|utili[sz]ation"
_OUT = "secretion|secreted|excretion|excreted|production|produced|formation|evolution|release"
_LIMIT = "limit|bound|max|maximum|imposed"
_RATE = "specific|rates?|flux(?:es)?|exchange|net|measured|mean|of"
_GASES = {"our": "oxygen uptake", "cer": "CO2 production", "cpr": "CO2 production"}
_OWN_SOURCE = ("s", "substrate", "carbon source", "sugar")
_CONCENTRATION = re.compile(r"[mµn]?M|%.*|[mu]*(g|mol) ?(/ ?m?l|l ?-1)")
_COUNT = re.compile(rf"(?i)(?:[ _](?:{REPLICATE}) ?| |\.)[1-9]$")
_NO_COMPOUND = re.compile(r"(?i)\w\w?(?<![ohn]2)|growth|biomass|rep|lag|sem|std|min|max|ref|doi")


class Rate(NamedTuple):
    """What a header says of the exchange rate below it."""

    exchange: Exchange | None  # None for the carbon source of each row
    direction: int  # INWARD, OUTWARD, or 0 if it does not say
    limit: bool  # it is a limit to impose, and no measurement


@dataclass(frozen=True)
class CultureColumns:
    roles: dict[str, Column]  # by the keys of ROLES, with "dilution" and "group"
    rates: dict[str, Rate]  # by header, without the count of a replicate
    rest: list[Column]  # for the reader of measurements, with the rates among them


def expected_headers(spec: DatasetSpec) -> list[str]:
    """Those by which the header row of a dataset's table is found."""
    without_temperature = [*ROLES["carbon"], *ROLES["medium"], "growth rate", "dilution rate"]
    return [*(HEADERS if spec.celsius is None else without_temperature), *spec.columns.values()]


def find_columns(table: Table, spec: DatasetSpec, network: Network) -> CultureColumns:
    roles = _roles(table, spec)
    stated = {
        table.require(header): _stated_rate(network, role)
        for role, header in spec.columns.items()
        if role not in (*ROLES, "temperature", "dilution", "growth", *spec.observables)
    }
    named = (*spec.observables, *spec.ignore, *spec.columns.values())
    others = {table.find(name) for name in named} - stated.keys()
    rates, rest, deviations = dict[str, Rate](), list[Column](), dict[int, Rate]()
    # With no other growth rates in the table, a column headed "glucose" holds those on glucose.
    bare = (
        spec.kind == "chemostat"
        or "dilution" in roles
        or "growth" in spec.columns
        or has_column(table, f"{RATE}|{DOUBLING}")
        or any(re.fullmatch(GROWTH_OR_DILUTION, column.name) for column in table.columns)
    )
    for column in table.columns:
        if column in roles.values():
            # A column of oxygen uptakes may say "anaerobic" in some rows.
            if column is not roles.get("oxygen") or not any(map(is_number, column.cells)):
                continue
            column = replace(column, cells=tuple(c * is_number(c) for c in column.cells))
            if column.name not in ("oxygen", "o2"):
                continue
        if not any(fold(cell) not in GAPS for cell in column.cells):
            continue
        if any((c.title, c.cells) == (column.title, column.cells) for c in rest):
            continue  # This is a copy.
        name, unit = cut_unit(column.header)
        spread, name = _without(DEVIATION, name)
        name = _COUNT.sub("", name)
        if column not in others and (
            rate := stated.get(column) or _rate(network, column, name, bare)
        ):
            if spread:
                deviations[len(rest)] = rate
            elif rates.setdefault(name, rate) != rate:
                # Upper headers tell "Uptake: acetate" from "Secretion: acetate".
                name = f"{name} {column.above}"
                rates[name] = rate
                column = replace(column, header=f"{name} ({unit})" if unit else name)
        rest.append(column)
    for i, rate in deviations.items():  # "glucose sd" belongs to "glucose uptake (r_1714)"
        owners = [name for name, r in rates.items() if r == rate]
        owners = owners or [name for name, r in rates.items() if r.exchange == rate.exchange]
        spread, name = _without(DEVIATION, rest[i].header)
        if len(owners) == 1:
            unit = cut_unit(name)[1]
            rest[i] = replace(rest[i], header=f"{owners[0]} {spread}" + f" ({unit})" * bool(unit))
    return CultureColumns(roles, rates, rest)


def _roles(table: Table, spec: DatasetSpec) -> dict[str, Column]:
    ignored = {table.require(name) for name in spec.ignore if name != "section"}
    roles = {}
    for role, headers in ROLES.items():
        found = (c for name in headers for c in table.columns if c.name == words(name))
        worded = [c for c in found if c not in ignored and _has_words(c, role)]
        if role in spec.columns or worded:
            roles[role] = table.require(spec.columns[role]) if role in spec.columns else worded[0]
    if dilution := dilution_column(table, spec):
        roles["dilution"] = dilution
    return roles | ({"group": table.require(spec.group)} if spec.group else {})


def _has_words(column: Column, role: str) -> bool:
    """Whether the cells are what this role takes. The same header may stand over rates."""
    texts = {fold(cell) for cell in column.cells if not is_number(cell)} - GAPS
    if role == "mode":
        return any(word in MODES for text in texts for word in words(text).split())
    if role == "source" or column.name in ("aerobic", "anaerobic", "imposed", "uptake imposed"):
        return True
    if role == "oxygen" and any(map(is_number, column.cells)):
        return any("aerobic" in text or "anoxic" in text for text in texts)
    return bool(texts) and (role != "uptake" or not any(map(is_number, column.cells)))


def _without(pattern: str, text: str) -> tuple[str, str]:
    """The first match of whole words, and the text without any."""
    whole = re.compile(rf"(?i)(?:^|[\s_,]+)\(?({pattern})\.?\)?(?=$|[\s_,])")
    match = whole.search(text)
    return match[1] if match else "", whole.sub("", text).strip(" _,:")


def _stated_rate(network: Network, text: str) -> Rate:
    """From a key of the study file, such as "glucose" or "glucose uptake"."""
    compound, direction, limit, _ = _parts(text)
    return Rate(find_exchange(network, compound), direction, limit)


def exchange_named(network: Network, text: str) -> Exchange:
    """That of "glucose", "glucose uptake" or "glucose (r_1714)"."""
    return _exchange(network, _parts(text)[0]) or find_exchange(network, _parts(text)[0])


def _parts(text: str) -> tuple[str, int, bool, bool]:
    """The compound, the direction, and whether the text speaks of a limit and of a rate."""
    inward, text = _without(_IN, _GASES.get(fold(text), text))
    outward, text = _without(_OUT, text)
    limit, text = _without(_LIMIT, text)
    rate, text = _without(_RATE, text)
    direction = INWARD if inward else OUTWARD if outward else 0
    return text, direction, bool(limit) and not outward, bool(direction or rate)


def _rate(network: Network, column: Column, name: str, bare: bool) -> Rate | None:
    """None if the column holds something else. With `bare`, a compound's name alone will do."""
    unit = cut_unit(column.header)[1] or cut_unit(column.above)[1]
    timed = bool(unit) and unit in units.PER_HOUR | units.HOURS
    of_growth = timed or (not unit and bool(re.search("growth|doubling", words(column.above))))
    if _CONCENTRATION.fullmatch(unit) or of_growth or not any(map(is_number, column.cells)):
        return None
    compound, direction, limit, _ = _parts(name)
    certain = bool(direction) or cut_unit(column.header)[1] == "mmol/gDW/h"
    direction = direction or _parts(cut_unit(column.above)[0])[1]
    if not (bare or certain or direction or limit or unit or compound[:1] == "q"):
        return None
    symbol = re.sub(r"^[qrv][ _]?", "", compound, flags=re.IGNORECASE)
    own = fold(compound) in _OWN_SOURCE[1:] or (symbol != compound and fold(symbol) in _OWN_SOURCE)
    if (own and (certain or symbol != compound)) or (not compound and direction == INWARD and name):
        return Rate(None, INWARD, limit)
    try:
        spellings = [compound, symbol] if re.match(r"[qQ]|[rv][ _A-Z]", compound) else [compound]
        for spelling in spellings:
            plausible = certain or not _NO_COMPOUND.fullmatch(spelling)
            if spelling and plausible and (exchange := _exchange(network, spelling)):
                return Rate(exchange, direction or limit * INWARD, limit)
        if certain and compound:
            find_exchange(network, compound)
    except EtcflowError as error:
        raise EtcflowError(
            f"{column.table.name}, column {column.title!r}: {error} (put the exchange's id in "
            "brackets after the name, or list the column in ignore)"
        ) from None
    return None


def _exchange(network: Network, text: str) -> Exchange | None:
    """By a name or an id, or by a name with the id in brackets."""
    if matching_exchanges(network, text):
        return find_exchange(network, text)
    if not (both := re.fullmatch(r"(.*?) ?[(\[](.+)[)\]]", text)):
        return None
    by_name, by_id = (matching_exchanges(network, part) for part in both.groups())
    if len(by_id) != 1:
        return find_exchange(network, both[2]) if by_name else None
    if by_name and by_id[0] not in by_name:
        raise EtcflowError(f"in this model {both[2]} is the exchange of {by_id[0].name}")
    return by_id[0]
