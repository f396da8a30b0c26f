"""Columns of temperatures."""

import numpy as np

from catalog.tables.headers import fold
from catalog.tables.table import Column, Table
from catalog.tables.units import DEGREES
from etcmodel.thermal import ZERO_CELSIUS
from solvers.program import Floats

COLDEST, HOTTEST = -50.0, 170.0  # °C; no culture or protein lies outside, so no scale fits twice
_KINDS = ("", "growth ", "incubation ", "culture ", "assay ")
NAMES = (*(kind + word for kind in _KINDS for word in ("temperature", "temp")), "celsius", "kelvin")


def find_temperature(table: Table) -> Column | None:
    signs = (c for c in table.columns if c.name in ("c", "f") and "°" in fold(c.header))
    return table.find(*NAMES) or next(signs, None) or table.find_symbol("T", "temperature")


def celsius(column: Column, elsewhere: str = "") -> Floats:
    """Rounded, so that one temperature written in two scales is one condition."""
    return np.round(_to_celsius(column, elsewhere or evident_unit(column) or "°C"), 6)


def kelvin(column: Column, bare_celsius: bool = False) -> Floats:
    """With `bare_celsius`, a column that states no unit may be in either scale."""
    unit = column.unit or (evident_unit(column) or "°C" if bare_celsius else "K")
    degrees = _to_celsius(column, unit)
    return column.numbers() if unit == "K" else degrees + ZERO_CELSIUS


def evident_unit(column: Column) -> str:
    return "K" if np.fmin.reduce(column.numbers()) > HOTTEST else ""


def _to_celsius(column: Column, default: str) -> Floats:
    values, unit = column.converted(DEGREES, default), column.unit or default
    degrees = values - {"°C": 0.0, "K": ZERO_CELSIUS, "°F": 32 * 5 / 9}[unit]
    wrong = (degrees < COLDEST) | (degrees > HOTTEST)
    other = values if unit == "K" else values - ZERO_CELSIUS
    column.refuse(
        wrong & (other > COLDEST) & (other < HOTTEST),
        f"looks like {'Celsius' if unit == 'K' else 'kelvin'}, but the column is read in {unit}: "
        "use one scale, and state it in the header as (K) or (°C)",
    )
    column.refuse(wrong, f"is not a plausible temperature in {unit}")
    return degrees
