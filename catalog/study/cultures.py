"""A table with a row for each culture, on any medium, as the observations of one dataset."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pandas as pd

from catalog.study.culture_columns import INWARD, OUTWARD, Rate, exchange_named
from catalog.study.culture_media import MediumMaker, RowMedium, is_aerobic
from catalog.study.culture_rows import LINE, CultureRow, CultureRows, read_rows, require_alike
from catalog.study.culture_signs import SignedRate, positive_directions
from catalog.study.errors import StudyErrors
from catalog.study.file import DatasetSpec
from catalog.study.measurements import Experiment, summarise
from catalog.tables import Table
from catalog.tables.headers import fold, words
from catalog.tables.numbers import GAPS, is_number
from etcmodel.cache import Cache, no_cache
from etcmodel.network.exchanges import Exchange
from etcmodel.network.network import NO_LIMIT, Flux, Network
from etcmodel.reading import QuantityRead, TableReading
from etcmodel.study import Medium, Observation
from solvers.errors import EtcflowError, some, unknown

# The deviations of values that have none, as (absolute, relative). Rates on different media differ
# a hundredfold, so a share of the largest would leave the small ones unfitted.
ASSUMED_GROWTH_SD, ASSUMED_FLUX_SD = (0.01, 0.05), (0.2, 0.1)
_IMPOSED = dict.fromkeys(
    ("imposed", "impose", "limit", "limited", "fixed", "yes", "true", "1"), True
)
_IMPOSED |= dict.fromkeys(("predicted", "predict", "free", "measured", "no", "false", "0"), False)
_OPPOSITE: dict[str, Literal["=", "<", ">"]] = {"=": "=", "<": ">", ">": "<"}


@dataclass(frozen=True)
class Cultures:
    experiment: Experiment
    media: dict[str, Medium]
    observables: dict[str, Flux]
    substrate: Flux  # the uptake of all the carbon sources
    other_kind: int  # the number of rows that are left to a dataset of the other kind


class _Measured(NamedTuple):
    """A value under its name in the dataset. That of an exchange rate is positive."""

    row: CultureRow
    header: str
    seen: Observation


def read_cultures(
    table: Table,
    spec: DatasetSpec,
    network: Network,
    medium: Mapping[str, float] | None = None,
    cache: Cache = no_cache,
) -> Cultures:
    """The rows of the dataset's kind. `medium` has the uptake limits that the study file states."""
    return _CultureReader(
        read_rows(table, spec, network), spec, MediumMaker(network, medium or {}, spec.media, cache)
    ).read()


class _CultureReader:
    def __init__(self, read: CultureRows, spec: DatasetSpec, maker: MediumMaker) -> None:
        self.found, self.table, self.rates = read, read.table, read.columns.rates
        self.spec, self.maker, self.notes = spec, maker, list(read.notes)
        self.media: dict[CultureRow, RowMedium] = {}
        self.observables: dict[str, Flux] = {}
        self.exchange_of: dict[str, Exchange] = {}  # of each observable

    def read(self) -> Cultures:
        problems = StudyErrors()
        for row in self.found.rows:
            with problems.at(self.table.where(row.index)):
                self.media[row] = self._medium(row)
        problems.raise_any()
        others = (
            _Measured(row, seen.observable, seen)
            for row in self.found.rows
            for seen in row.seen
            if seen.observable not in self.rates
            and (seen.observable != "growth" or self.spec.kind == "batch")
        )
        measured = [*others, *self._exchange_rates()]
        if not measured:
            raise EtcflowError(
                f"{self.table.name} has nothing to predict in its {self.spec.kind} rows: a "
                "chemostat needs an exchange rate, and an imposed uptake needs another rate"
            )
        lines, media = self._lines(measured)
        observations, quantities, averaged = summarise(self.table, lines, self._noise(), [])
        reading = self._reading(observations, quantities, tuple(averaged))
        substrate = self._substrate(media) if self.spec.kind == "chemostat" else {}
        experiment = Experiment(observations, reading, self.notes)
        return Cultures(experiment, media, self.observables, substrate, self.found.other_kind)

    def _medium(self, row: CultureRow) -> RowMedium:
        medium, maker, roles = RowMedium(), self.maker, self.found.columns.roles
        for role in ("carbon", "medium"):
            maker.read(row.cells.get(role, ""), medium)
        if air := roles.get("oxygen"):
            cell, with_rates = row.cells["oxygen"], air.name in self._rate_names()
            if not (with_rates and (is_number(cell) or fold(cell) in GAPS)):
                gap = cell == "-" and "+" not in air.cells
                if not gap and (aerobic := is_aerobic(cell, air.header)) is not None:
                    medium.breathes(aerobic)
        given = [(self.rates[o.observable], o) for o in row.seen if o.observable in self.rates]
        for rate, seen in given:
            if rate.exchange and rate.exchange.is_oxygen and seen.relation == "=":
                medium.breathes(seen.value != 0)
        if not maker.sources_of(medium):
            medium.sources = self._evident_sources(given)
            if not medium.sources and "carbon" in roles and not medium.names:
                raise EtcflowError("the row names no carbon source")
        return medium

    def _rate_names(self) -> set[str]:
        return set(map(words, self.rates))

    def _evident_sources(self, given: Sequence[tuple[Rate, Observation]]) -> list[Exchange]:
        """Where a row names no carbon source, its uptakes do."""
        organic = [(e, r, o) for r, o in given if (e := r.exchange) and e.organic and o.value]
        # Beside a positive rate of the usual carbon source, a negative one may be a secretion.
        inverted = any(e == self.maker.main and o.value > 0 for e, _, o in organic)
        return [
            e
            for e, rate, seen in organic
            if e == self.maker.main
            or (rate.direction == INWARD and (seen.value > 0 or not inverted))
            or (not rate.direction and seen.value < 0 and not inverted)
        ]

    def _sources(self, row: CultureRow) -> list[Exchange]:
        return self.maker.sources_of(self.media[row]) or [*filter(None, [self.maker.main])]

    def _exchange_rates(self) -> Iterator[_Measured]:
        """Those to be predicted. The others become limits in their rows' media."""
        cells, signed = [], []
        for row in self.found.rows:
            sources, limits = self._sources(row), self.maker.limits(self.media[row])
            for seen in (o for o in row.seen if o.observable in self.rates):
                rate = self.rates[seen.observable]
                if not rate.exchange and len(sources) != 1:
                    raise EtcflowError(
                        f"{seen.origin}: {seen.observable!r} needs one carbon source. Give each "
                        "source a column, headed as in 'glucose uptake'"
                    )
                exchange = rate.exchange or sources[0]
                expected = 0 if limits.get(exchange.id, exchange.limit) else OUTWARD
                if exchange in sources or exchange.is_oxygen or rate.limit:
                    expected = INWARD
                elif exchange.common_name == "CO2":
                    expected = OUTWARD
                noisy = replace(seen, sd=seen.sd if seen.sd > 0 else ASSUMED_FLUX_SD[0] / 4)
                name = exchange.common_name
                signed.append(SignedRate(seen.observable, rate.direction, expected, name, noisy))
                cells.append((row, rate, exchange, expected, seen))
        directions = positive_directions(signed)
        fed = {e.id for row in self.found.rows for e in self._sources(row)}
        made = {e.id for _, _, e, expected, o in cells if expected == OUTWARD and o.value}
        for (row, rate, exchange, expected, seen), positive in zip(cells, directions, strict=True):
            way, medium = expected or rate.direction or INWARD, self.media[row]
            value = seen.value * positive * way + 0.0
            relation = seen.relation if positive == way else _OPPOSITE[seen.relation]
            absent = rate.direction == INWARD or (exchange.id in fed - made and not rate.direction)
            if value >= NO_LIMIT or (exchange.is_oxygen and medium.aerobic is False):
                continue  # The medium says it all.
            if rate.limit or (exchange in self._sources(row) and self._imposed(row)):
                if relation == ">":
                    raise EtcflowError(
                        f"{seen.origin}: a least uptake cannot be imposed as a limit"
                    )
                medium.imposed[exchange.id] = max(value, 0.0)
            elif value or way == INWARD or not absent:  # A nutrient that is absent is given as 0.
                name = f"{exchange.common_name} {'uptake' if way == INWARD else 'secretion'}"
                self.observables[name] = {r: way * w for r, w in exchange.uptake.items()}
                self.exchange_of[name] = exchange
                renamed = replace(seen, observable=name, value=value, relation=relation)
                yield _Measured(row, seen.observable, renamed)

    def _imposed(self, row: CultureRow) -> bool:
        """A chemostat's uptake follows from its dilution rate, so it is always predicted."""
        cell = fold(row.cells.get("uptake", ""))
        if cell not in _IMPOSED and cell not in GAPS:
            place = self.found.columns.roles["uptake"].where(row.index)
            raise EtcflowError(f"{place}: {cell!r} is neither imposed nor predicted")
        return self.spec.kind == "batch" and _IMPOSED.get(cell, self.spec.uptake == "imposed")

    def _dilution(self, row: CultureRow) -> float:
        if self.spec.kind == "batch":
            return 0.0
        growth = [seen.value for seen in row.seen if seen.observable == "growth"]
        stated = [rate for rate in (row.dilution, *growth, self.spec.dilution or 0.0) if rate > 0]
        if not stated:
            raise EtcflowError(f"{self.table.where(row.index)}: a chemostat needs a dilution rate")
        return stated[0]

    def _lines(self, measured: Sequence[_Measured]) -> tuple[pd.DataFrame, dict[str, Medium]]:
        """The values as `summarise` takes them, and their media.

        Rows at one condition are replicates, unless their source or group tells them apart.
        """
        rows = sorted(dict.fromkeys(m.row for m in measured), key=lambda row: row.index)
        roles = [r for r in ("source", "group") if len({x.cells.get(r) for x in rows}) > 1]
        media, labels = {}, {}
        for row in rows:
            apart = ", ".join(dict.fromkeys(filter(None, (row.cells[role] for role in roles))))
            labels[row] = self.maker.label(self.media[row]) + (f" ({apart})" if apart else "")
            if labels[row] not in media:
                media[labels[row]] = self.maker.medium(self.media[row], row.cells.get("group", ""))
        quantities = [q for reading in self.found.readings for q in reading.quantities]
        read, titles = (
            {q.name: q for q in quantities},
            {(q.name, h) for q in quantities for h in q.headers},
        )
        rest = self.found.columns.rest
        columns = {name: tuple(c for c in rest if (name, c.title) in titles) for name in read}
        lines, together = [], defaultdict(list)
        for row, header, o in measured:
            condition = o.condition.celsius, self._dilution(row), labels[row]
            cell = o.value, o.sd, o.relation, read[header].unit_read, columns[header]
            lines.append((row.index, *condition, o.observable, o.observable, *cell))
            together[condition].append(row)
        for replicates in together.values():
            for name in replicates[0].labels:
                require_alike(self.table, replicates, name)
        fields = (
            "row temperature dilution medium quantity observable value sd relation unit columns"
        )
        return pd.DataFrame(lines, columns=fields.split()), media

    def _noise(self) -> DatasetSpec:
        """The dataset's noise by observable, with what is assumed where it states none."""
        names = ["growth", *self.observables, *self.spec.observables]
        keys: dict[str, dict[str, float]] = {}
        for key in ("sd", "relative_sd", "min_sd"):
            stated = getattr(self.spec, key)
            keys[key] = dict.fromkeys(names, stated[""]) if "" in stated else {}
            for text in sorted(stated.keys() - {""}, key=names.__contains__):
                keys[key] |= dict.fromkeys(self._meant(key, text, names), stated[text])
        self.assumed = [name for name in names if name not in keys["sd"] | keys["relative_sd"]]
        for name in self.assumed:
            assumed = ASSUMED_GROWTH_SD if name == "growth" else ASSUMED_FLUX_SD
            keys["sd"][name], keys["relative_sd"][name] = assumed
        return self.spec.model_copy(update=keys)

    def _meant(self, key: str, text: str, names: Sequence[str]) -> list[str]:
        """The key "acetate" means both its uptake and its secretion."""
        if text in names:
            return [text]
        try:
            exchange = exchange_named(self.maker.network, text)
        except EtcflowError:
            raise EtcflowError(f"{key}: {unknown('observable', text, names)}") from None
        return [name for name, own in self.exchange_of.items() if own == exchange]

    def _reading(
        self, seen: Sequence[Observation], quantities: list[QuantityRead], averaged: tuple[str, ...]
    ) -> TableReading:
        first, roles = self.found.readings[0], self.found.columns.roles
        guessed = [
            q.name for q in quantities if q.name in self.assumed and "study file" in q.deviation
        ]
        for names, (least, share), unit in (
            ([n for n in guessed if n == "growth"], ASSUMED_GROWTH_SD, "1/h"),
            ([n for n in guessed if n != "growth"], ASSUMED_FLUX_SD, "mmol/gDW/h"),
        ):
            if names:
                self.notes.append(
                    f"Where the table gives none, the standard deviation of {some(names)} is "
                    f"assumed to combine {share:.0%} of the value and {least:g} {unit}; set sd or "
                    "relative_sd to state it."
                )
        quantities = [
            replace(q, deviation=q.deviation.replace("from the study file", "assumed"))
            if q.name in guessed
            else q
            for q in quantities
        ]
        celsius, rates, _ = zip(*(o.condition for o in seen), strict=True)
        axes = [
            replace(q, low=min(celsius), high=max(celsius))
            for q in first.quantities
            if q.name == "temperature" and self.spec.celsius is None
        ]
        if self.spec.kind == "chemostat" and (column := roles.get("dilution")):
            span = min(rates), max(rates)
            axes.append(QuantityRead("dilution", (column.title,), column.unit, "1/h", *span))
        unread = (
            text
            for text in first.unread_columns
            if all(text in reading.unread_columns for reading in self.found.readings)
            and not text.startswith(LINE)
        )
        return replace(
            first,
            quantities=(*axes, *quantities),
            labels=self.spec.where,
            averaged=averaged,
            unread_columns=tuple(unread),
        )

    def _substrate(self, media: dict[str, Medium]) -> Flux:
        """One sum serves all the media, since each has only its own carbon sources to take up.

        Where an exchange is one reversible reaction, its secretion would count against that sum. It
        is therefore closed in the media that lack it.
        """
        sources = {e.id: e for row in self.found.rows for e in self._sources(row)}
        if len(sources) < 2:
            return {r: w for e in sources.values() for r, w in e.uptake.items()}
        substrate, network = dict[str, float](), self.maker.network
        for e in sources.values():
            inlets = {r: w for r, w in e.uptake.items() if w > 0} or e.uptake
            substrate |= {r: w * (e.carbons or 1) for r, w in inlets.items()}
            if inlets != e.uptake:
                continue
            if f"{e.common_name} secretion" in self.observables:
                raise EtcflowError(
                    f"{self.table.name}: {e.common_name} feeds one chemostat and is a product of "
                    "another. Give those rows a dataset of their own, with where"
                )
            for label, medium in media.items():
                bounds = dict(medium.bounds)
                for r, w in inlets.items():
                    j = network.column(r)
                    low, high = bounds.get(r, (float(network.lower[j]), float(network.upper[j])))
                    bounds[r] = (max(low, 0.0), high) if w > 0 else (low, min(high, 0.0))
                media[label] = replace(medium, bounds=bounds)
        return substrate
