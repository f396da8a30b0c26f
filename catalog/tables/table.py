"""A table's columns, and the numbers in them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, repeat, zip_longest
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catalog.tables.headers import header_keys, name_key, split_header
from catalog.tables.numbers import decimal_marks, parse_number
from catalog.tables.units import HOURS
from solvers.errors import EtcflowError, some
from solvers.program import Floats

T = TypeVar("T")
YES_NO = {"yes": True, "no": False, "true": True, "false": False, "1": True, "0": False}


@dataclass(frozen=True, eq=False)
class Column:
    table: "Table"
    header: str
    cells: tuple[str, ...]
    above: str = ""  # a header that spans this column and its neighbours

    @property
    def name(self) -> str:
        """The header in lower-case words, without its unit."""
        return split_header(self.header)[0]

    @property
    def title(self) -> str:
        """Both levels of the header, for messages."""
        return f"{self.above} {self.header}".strip()

    @property
    def unit(self) -> str:
        """From the header or the cells, as headers.py spells it; empty where none is stated."""
        return self._parsed[1]

    def numbers(self) -> Floats:
        """Finite values, with NaN for gaps."""
        return self._parsed[0].copy()

    def converted(self, factors: Mapping[str, float], elsewhere: str = "") -> Floats:
        """The numbers times the factor, from units.py, of their unit or one stated `elsewhere`."""
        if (unit := self.unit or elsewhere) not in factors:
            stated = f"is in {unit}" if unit else "states no unit"
            raise EtcflowError(
                f"{self.table.name}: the column {self.header!r} {stated}; "
                f"its header should give one of {', '.join(filter(None, factors))}"
            )
        return self.numbers() * factors[unit]

    def meanings(self, known: Mapping[str, T]) -> list[T]:
        """What each cell stands for, whatever its case and punctuation."""
        keys = [name_key(cell) or cell for cell in self.cells]
        expected = some(filter(None, known), 8)
        self.refuse(np.array([key not in known for key in keys]), f"is none of {expected}")
        return [known[key] for key in keys]

    def where(self, i: int) -> str:
        return f"{self.table.where(i)}, {self.header!r}"

    def refuse(self, wrong: NDArray[np.bool_], reason: str) -> None:
        """Raise for the first cell that is marked, if any is."""
        if len(marked := np.flatnonzero(wrong)):
            more = f" (and {len(marked) - 1} more in this column)" if len(marked) > 1 else ""
            cell = self.cells[marked[0]][:40]
            raise EtcflowError(f"{self.where(marked[0])}: {cell!r} {reason}{more}")

    @cached_property
    def _parsed(self) -> tuple[Floats, str]:
        unit = split_header(self.header)[1]
        with suppress(ValueError):  # Plain numbers are read at once, and others one by one.
            values = np.array([cell or "nan" for cell in self.cells], float)
            odd = "_" in "".join(self.cells) or np.isinf(values).any()
            if not odd and self.table.marks != {","}:
                return values, unit
        values = np.empty(len(self.cells))
        for i, cell in enumerate(self.cells):
            try:
                values[i], typed = parse_number(cell, self.table.marks)
                if typed and unit and typed != unit:
                    raise ValueError(f"is in {typed}, but the column is in {unit}")
            except ValueError as error:
                raise EtcflowError(f"{self.where(i)}: {cell[:40]!r} {error}") from None
            unit = unit or typed
        return values, unit


class Table:
    """Columns of text, and `remarks` around them. Rows are numbered as a spreadsheet shows them."""

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        rows: Mapping[int, Sequence[str]],
        axis: str = "row",
        remarks: Mapping[int, str] | None = None,
        sheet: str = "",
        above: Iterable[str] = (),
    ) -> None:
        self.name, self.rows, self._axis = name, tuple(rows), axis
        self.remarks, self.sheet = dict(remarks or {}), sheet
        cells = zip_longest(header, *rows.values(), fillvalue="")
        columns = zip(cells, chain(above, repeat("")), strict=False)
        self.columns = tuple(Column(self, c[0], c[1:], over) for c, over in columns if any(c))

    @cached_property
    def marks(self) -> set[str]:
        return decimal_marks(chain.from_iterable(column.cells for column in self.columns))

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            for key in header_keys(column.header):
                found.setdefault(key, []).append(column)
        return found

    def where(self, i: int) -> str:
        return f"{self.name}, {self._axis} {self.rows[i]}"

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names, whatever its case, punctuation and unit."""
        for name in names:
            found = self._by_key.get(name_key(name), [])
            if found:
                return self._only(name, [c for c in found if c.header == name] or found)
        return None

    def find_symbol(self, capital: str, quantity: str) -> Column | None:
        """A column headed T or D. With no unit, t may as well be time and d days."""
        found = [c for c in self.columns if c.name == capital.lower() and c.unit not in HOURS]
        certain = [c for c in found if c.unit or capital in c.header]
        if found and not certain:
            raise EtcflowError(
                f"{self.name}: the column {found[0].header!r} may hold times. If it holds the "
                f"{quantity}, head it {quantity!r}"
            )
        return self._only(quantity, certain) if certain else None

    def require(self, *names: str) -> Column:
        if column := self.find(*names):
            return column
        raise self.lacks(names[0])

    def lacks(self, *names: str) -> EtcflowError:
        wanted = " or ".join(map(repr, names))
        return EtcflowError(f"{self.name} has no column {wanted}; it has {self.listing()}")

    def _only(self, name: str, found: Sequence[Column]) -> Column:
        if len(found) > 1:
            headers = " and ".join(repr(column.header) for column in found[:3])
            raise EtcflowError(f"{self.name}: the column {name} is repeated, as {headers}")
        return found[0]

    def select(self, keep: Sequence[bool], columns: Sequence[Column]) -> "Table":
        """A table of these rows and columns."""
        rows = dict.fromkeys(compress(self.rows, keep), ())
        new = Table(self.name, (), rows, self._axis, self.remarks, self.sheet)
        new.columns = tuple(
            Column(new, c.header, tuple(compress(c.cells, keep)), c.above) for c in columns
        )
        return new

    def listing(self) -> str:
        return some([repr(column.title[:40]) for column in self.columns], 12)


def frame_rows(frame: pd.DataFrame) -> list[list[str]]:
    return frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    """A table that a program made, so that its header and rows are not in doubt."""
    return Table(name, list(map(str, frame.columns)), dict(enumerate(frame_rows(frame), 2)))
