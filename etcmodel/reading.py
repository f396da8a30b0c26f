"""What was read from a table of measurements, so that its owner can check it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from solvers.errors import some


@dataclass(frozen=True)
class QuantityRead:
    """One quantity of a table: where it stood, the unit that it had, and its range as used."""

    name: str
    headers: tuple[str, ...]
    unit_read: str  # empty where the table states none
    unit: str  # of `low` and `high`
    low: float
    high: float
    deviation: str = ""  # where its standard deviations come from

    def __str__(self) -> str:
        span = " to ".join(dict.fromkeys(f"{value:.4g}" for value in (self.low, self.high)))
        unit = {"": " (unit assumed)", self.unit: ""}.get(
            self.unit_read, f" (converted from {self.unit_read})"
        )
        text = f"{self.name} from {some(map(repr, self.headers), 6)}: {span} {self.unit}{unit}"
        return f"{text}; sd {self.deviation}" if self.deviation else text


@dataclass(frozen=True)
class TableReading:
    """An account of a table: each of its cells is read, averaged, or named here."""

    table: str
    quantities: tuple[QuantityRead, ...]
    labels: Mapping[str, str] = field(default_factory=dict)  # such as {"strain": "WT"}
    averaged: tuple[str, ...] = ()
    unread_columns: tuple[str, ...] = ()
    unread_text: tuple[str, ...] = ()  # titles, comments and notes

    def lines(self) -> list[str]:
        """The account as "topic: text" lines."""
        chosen = "".join(f", {name} = {label}" for name, label in self.labels.items())
        topics = {
            "Table": self.table + chosen,
            **{f"Read {q.name}": str(q).removeprefix(f"{q.name} ") for q in self.quantities},
            "Averaged": "; ".join(self.averaged) or "nothing",
            "Columns not read": some(map(repr, self.unread_columns), 12),
            "Text in the table": some((repr(text[:120]) for text in self.unread_text), 8),
        }
        return [f"{topic}: {text}" for topic, text in topics.items() if text]
