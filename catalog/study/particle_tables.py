"""A user's file of particles."""

from pathlib import Path

import pandas as pd

from catalog.storage.files import read_parquet
from catalog.tables import Column, read_table
from catalog.tables.layout import PARQUET
from catalog.tables.temperatures import kelvin
from catalog.tables.units import HEAT_CAPACITY
from etcmodel.particles import particle_array
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.errors import EtcflowError
from solvers.program import Floats

LABELS = ("particle", "name", "id", "label")
MAX_PARQUET_CELLS = 300_000_000  # twice all the particles of a run of the paper's size


def read_particles(path: str | Path, study: Study) -> pd.DataFrame:
    """The prior's columns, indexed by the particles' names if the file has any."""
    path, names = Path(path), study.prior.names
    frame = _parquet(path) if path.suffix.lower() in PARQUET else _text(path, study.prior)
    try:
        values = particle_array(frame, study.space)
    except EtcflowError as error:
        raise EtcflowError(f"{path}: {error}") from None
    if frame.empty:
        raise EtcflowError(f"{path} has no particles")
    if frame.index.has_duplicates:
        name = frame.index[frame.index.duplicated()][0]
        raise EtcflowError(f"{path} has more than one particle named '{name}'")
    return pd.DataFrame(values, frame.index, list(names))


def _parquet(path: Path) -> pd.DataFrame:
    frame = read_parquet(path, MAX_PARQUET_CELLS)
    label = next((label for label in LABELS if label in frame.columns), None)
    return frame.set_index(label) if label and frame.index.names == [None] else frame


def _values(column: Column, kind: str) -> Floats:
    """By kind, not by name: shift_Tm is a difference, and no temperature in kelvin."""
    if kind in ("Tm", "Topt"):
        return kelvin(column)
    return column.converted(HEAT_CAPACITY) if kind == "dCpt" else column.numbers()


def _text(path: Path, prior: Prior) -> pd.DataFrame:
    table, kinds = read_table(path, prior.names), dict(zip(prior.names, prior.kinds, strict=True))
    columns = {name: column for name in prior.names if (column := table.find(name))}
    values = {name: _values(column, kinds[name]) for name, column in columns.items()}
    first = table.columns[0]
    label = table.find(*LABELS) or (None if first in columns.values() else first)
    if label is None:
        return pd.DataFrame(values)
    index = pd.Index(label.cells, name=label.header or None)
    whole = all(
        cell.isascii() and cell.isdigit() and cell == str(int(cell)) for cell in label.cells
    )
    return pd.DataFrame(values, index.map(int) if whole else index)
