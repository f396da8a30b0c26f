"""The medium of each row in a table of cultures."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from catalog.study.culture_columns import exchange_named
from catalog.tables.headers import fold, words
from catalog.tables.numbers import GAPS
from etcmodel.cache import Cache
from etcmodel.media import make_medium
from etcmodel.network.exchanges import Exchange, exchanges, find_exchange, matching_exchanges
from etcmodel.network.medium import carbon_sources
from etcmodel.network.network import Network
from etcmodel.study import Medium
from solvers.errors import EtcflowError

ANAEROBIC = "anaerobic"  # the named medium that is added to every row without oxygen
_AIR = {"aerobic": True, "aerated": True, "oxic": True, "anaerobic": False, "anoxic": False}
_YES = dict.fromkeys(("yes", "y", "true", "1", "+", "air", "o2"), True)
_NO = dict.fromkeys(("no", "n", "false", "0", "-", "none", "n2"), False)
# Words for a medium of salts, which say nothing of its carbon, and concentrations.
_SALTS = re.compile(
    r"(?i)(?<![^\s(])(?:m9|m63|mops|verduyn|delft|ynb|cgxii|minimal|mineral|defined|medium|salts"
    r"|batch|chemostat|[\d.]+ ?(?:%|g/l|mm))(?![^\s),])|[- ]limited|\((?:w/v|v/v)\)"
)


@dataclass
class RowMedium:
    """What one row says of its medium."""

    sources: list[Exchange] = field(default_factory=list)  # of carbon
    names: list[str] = field(default_factory=list)  # of the media that the study file defines
    aerobic: bool | None = None
    imposed: dict[str, float] = field(default_factory=dict)  # uptake limits by exchange

    def breathes(self, aerobic: bool) -> None:
        if self.aerobic == (not aerobic):
            raise EtcflowError("the row is said to be both aerobic and anaerobic")
        self.aerobic = aerobic


class MediumMaker:
    """Makes media from a dataset's network, in which a row's carbon source replaces the main one.

    `stated` are the uptake limits of the study file, and `named` are its media.
    """

    def __init__(
        self,
        network: Network,
        stated: Mapping[str, float],
        named: Mapping[str, Mapping[str, float]],
        cache: Cache,
    ) -> None:
        self.network, self.exchanges = network, exchanges(network)
        self.main = next(iter(carbon_sources(network, cache)), None)
        self.oxygen = next(iter(matching_exchanges(network, "oxygen")), None)
        self.stated, self.named = {}, {}
        with suppress(EtcflowError):  # the study's medium reports its own faults
            self.stated = self._by_id(stated)
        for name, limits in named.items():
            try:
                self.named[fold(name)] = self._by_id(limits)
            except EtcflowError as error:
                raise EtcflowError(f"media.{name}: {error}") from None

    def _by_id(self, limits: Mapping[str, float]) -> dict[str, float]:
        return {find_exchange(self.network, name).id: limit for name, limit in limits.items()}

    def read(self, text: str, row: RowMedium) -> None:
        """Add what a cell such as "glucose + xylose" or "M9 glycerol, anaerobic" says."""
        if fold(text) in GAPS or self._read_part(text, row):
            return
        for word in re.findall(rf"(?i)\b(?:{'|'.join(_AIR)})\b", text):
            row.breathes(_AIR[word.lower()])
        text = re.sub(rf"(?i)\b(?:{'|'.join(_AIR)})\b", "", text)
        for part in re.split(r"[+;&]|,(?!\d)|/(?![lLv]\b)| and | with ", text):
            bare = re.sub(r"\(\s*\)", "", _SALTS.sub("", part)).strip()
            if not self._read_part(part.strip(), row) and bare and not self._read_part(bare, row):
                try:
                    row.sources.append(exchange_named(self.network, bare))
                except EtcflowError as error:
                    raise EtcflowError(
                        f"{str(error).replace('unknown exchange', 'unknown carbon source')} "
                        "(write an exchange's name or id, or define the medium in the study file, "
                        f'as in media."{bare}" = {{ glucose = inf }})'
                    ) from None

    def _read_part(self, text: str, row: RowMedium) -> bool:
        if fold(text) in self.named and fold(text) != ANAEROBIC:
            row.names.append(fold(text))
        elif text and not _SALTS.fullmatch(text) and matching_exchanges(self.network, text):
            row.sources.append(find_exchange(self.network, text))
        else:
            return False
        return True

    def sources_of(self, row: RowMedium) -> list[Exchange]:
        """A named medium's carbon source is the first organic compound that it lists."""
        listed = (self.exchanges[e] for n in row.names for e, v in self.named[n].items() if v)
        first = [e for e in listed if e.organic][:1]
        return list({e.id: e for e in row.sources or first}.values())

    def limits(self, row: RowMedium) -> dict[str, float]:
        """By exchange, those that differ from the dataset's or may do so."""
        sources = self.sources_of(row)
        limits = {self.main.id: 0.0} if self.main and sources else {}
        limits |= {e.id: self.stated.get(e.id) or math.inf for e in sources}
        if self.oxygen and row.aerobic is not None:
            limits[self.oxygen.id] = (self.oxygen.limit or math.inf) if row.aerobic else 0.0
        for name in [*([ANAEROBIC] if row.aerobic is False else []), *row.names]:
            limits |= self.named.get(name, {})
        return limits | row.imposed

    def label(self, row: RowMedium) -> str:
        """Such as "glucose, anaerobic, glucose ≤ 12". Media that differ have different labels."""
        parts = [self._title(row), *([ANAEROBIC] if row.aerobic is False else [])]
        if row.aerobic and self.oxygen and not self.oxygen.limit:
            parts.append("aerobic")
        parts += [f"{self.exchanges[e].common_name} ≤ {v:.6g}" for e, v in row.imposed.items()]
        return ", ".join(parts)

    def _title(self, row: RowMedium) -> str:
        names = [*sorted(set(row.names)), *sorted({e.common_name for e in row.sources})]
        return " + ".join(names) or (self.main.common_name if self.main else "no carbon")

    def medium(self, row: RowMedium, group: str) -> Medium:
        main = next(iter(self.sources_of(row)), self.main)
        source = main.id if main else ""
        return make_medium(self.network, self.limits(row), source, group or self._title(row))


def is_aerobic(cell: str, header: str) -> bool | None:
    """From a word in a column of aeration. None for a gap."""
    text = fold(cell)
    if words(cell) in _AIR:
        return _AIR[words(cell)]
    if (yes := (_YES | _NO).get(text)) is not None:
        return yes != (words(header) == ANAEROBIC)
    if text not in GAPS:
        raise EtcflowError(
            f"{cell!r} is neither aerobic nor anaerobic. For a limited supply, give its rate in a "
            "column 'oxygen limit'"
        )
    return None
